//! Puts sessions in the order of their last activity, and opens as few files for that as it can.
//!
//! Nothing in a file is later than the file's last change. So a file waits in the queue under that
//! time, and is opened for its recorded time only when it comes to the front.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

use super::search::{Found, short_id, short_ids};
use super::{ends, time};
use crate::homes::SubAgents;

/// A file that changed this recently is opened at once. It may have just been copied from a machine
/// whose clock is ahead.
const RECENT: SignedDuration = SignedDuration::from_hours(24);
/// How many waiting files are opened together.
const OPENED_TOGETHER: usize = 64;

/// A session, and when it or one of its sub-agents was last active.
pub(super) struct Dated {
    pub found: Found,
    pub time: Timestamp,
}

pub(super) struct Order {
    found: Vec<Found>,
    queue: BinaryHeap<Waiting>,
    /// The positions of the sessions, by their short ids.
    by_id: HashMap<String, Vec<usize>>,
    is_given: Vec<bool>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    time: Timestamp,
    /// The file has not been opened, and its time may turn out to be earlier.
    is_bound: bool,
    modified: Timestamp,
    position: Reverse<usize>,
}

impl Order {
    pub(super) fn new(found: Vec<Found>, now: Timestamp) -> Self {
        let waiting = |(position, found): (usize, &Found)| {
            let files = found.files();
            let time::Changes { modified, latest } = time::changes(&files)?;
            let is_bound = latest < now - RECENT;
            let time = if is_bound { latest } else { last_activity(found, &files, modified)? };
            Some(Waiting { time, is_bound, modified, position: Reverse(position) })
        };
        let queue = found.par_iter().enumerate().filter_map(waiting).collect();
        let mut by_id: HashMap<_, Vec<_>> = HashMap::new();
        for (position, session) in found.iter().enumerate().filter(|(_, it)| !it.is_sub_agent) {
            by_id.entry(short_id(&session.name()).to_owned()).or_default().push(position);
        }
        Self { is_given: vec![false; found.len()], found, queue, by_id }
    }

    /// Up to `most` of the next sessions, and maybe none. `None` at the end.
    pub(super) fn next_batch(&mut self, most: usize) -> Option<Vec<Dated>> {
        let files: Vec<_> = std::iter::from_fn(|| self.next_file()).take(most).collect();
        let session = |file: &Waiting| Some((self.session_of(file.position.0)?, file.time));
        let mut sessions: Vec<_> = files.par_iter().filter_map(session).collect();
        sessions.retain(|(position, _)| !std::mem::replace(&mut self.is_given[*position], true));
        let dated =
            |(position, time): (usize, _)| Dated { found: self.found[position].clone(), time };
        (!files.is_empty()).then(|| sessions.into_iter().map(dated).collect())
    }

    /// If some sessions have just this name or short id, those whose names only hold it are left out.
    pub(super) fn with_id(&self, id: &str) -> Vec<PathBuf> {
        let named = self.found.iter().enumerate().filter(|(position, found)| {
            found.name().contains(id) && self.session_of(*position) == Some(*position)
        });
        let (exact, others): (Vec<_>, Vec<_>) = named
            .map(|(_, found)| found)
            .partition(|found| found.name() == id || short_id(&found.name()) == id);
        let sessions = if exact.is_empty() { others } else { exact };
        sessions.into_iter().map(|found| found.path.clone()).collect()
    }

    fn next_file(&mut self) -> Option<Waiting> {
        while self.queue.peek()?.is_bound {
            let front = std::iter::from_fn(|| self.queue.pop()).take(OPENED_TOGETHER);
            let opened = front.collect::<Vec<_>>().into_par_iter().filter_map(|file| {
                if !file.is_bound {
                    return Some(file);
                }
                let found = &self.found[file.position.0];
                let time = last_activity(found, &found.files(), file.modified)?;
                // Only a wrong clock records a time after the file's last change.
                Some(Waiting { time: time.min(file.time), is_bound: false, ..file })
            });
            self.queue.par_extend(opened);
        }
        self.queue.pop()
    }

    /// The position of the session that a file belongs to. `None` if that session is gone.
    fn session_of(&self, mut position: usize) -> Option<usize> {
        let mut passed = Vec::new();
        while !passed.contains(&position) {
            passed.push(position);
            let found = &self.found[position];
            position = match found.home.sub_agents {
                SubAgents::Marked(key) => match ends::value_in_first_line(&found.path, key) {
                    Some(parent) => self.named(&parent, found)?,
                    None => break,
                },
                _ if found.is_sub_agent => self.parent_of(found)?,
                _ => break,
            };
        }
        Some(position)
    }

    fn parent_of(&self, sub_agent: &Found) -> Option<usize> {
        // Workflows nest their agents' files four folders deep.
        let mut folders = sub_agent.path.iter().rev().skip(1).take(4);
        let by_folder = folders.find_map(|folder| self.named(folder.to_str()?, sub_agent));
        by_folder
            .or_else(|| self.named(&ends::first_value(&sub_agent.path, "sessionId")?, sub_agent))
    }

    /// The session with this id. Of several copies, the one that lies nearest to `sub_agent`.
    fn named(&self, id: &str, sub_agent: &Found) -> Option<usize> {
        let named =
            short_ids(id).into_iter().filter_map(|id| self.by_id.get(id)).flatten().copied();
        let shared =
            |path: &PathBuf| path.iter().zip(&sub_agent.path).take_while(|(a, b)| a == b).count();
        named
            .filter(|&at| self.found[at].home.agent == sub_agent.home.agent)
            .max_by_key(|&at| shared(&self.found[at].path))
    }
}

/// The last recorded time. For want of one, a session goes by its files and a sub-agent does not count.
fn last_activity(found: &Found, files: &[PathBuf], modified: Timestamp) -> Option<Timestamp> {
    let recorded = files.iter().filter_map(|file| time::last_recorded(file)).max();
    recorded.or_else(|| time::in_name(&found.name())).or((!found.is_sub_agent).then_some(modified))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::homes::HOMES;

    #[test]
    fn files_that_wait_unopened_come_in_the_same_order() {
        let folder = tempfile::tempdir().unwrap();
        let seconds = (0..3 * OPENED_TOGETHER as i64).map(|number| number * 77 % 193);
        let session = |second| {
            let path = folder.path().join(format!("{second}.jsonl"));
            let time = Timestamp::from_second(second).unwrap();
            std::fs::write(&path, format!("{{\"timestamp\":\"{time}\"}}\n")).unwrap();
            Found::new(&HOMES[0], path, false)
        };
        let found: Vec<_> = seconds.clone().map(session).collect();
        let mut expected: Vec<_> = seconds.collect();
        expected.sort_by_key(|second| Reverse(*second));
        for (now, are_waiting) in [(Timestamp::now(), false), (Timestamp::MAX, true)] {
            let mut order = Order::new(found.clone(), now);
            assert!(order.queue.iter().all(|file| file.is_bound == are_waiting));
            let all = std::iter::from_fn(|| order.next_batch(5)).flatten();
            assert_eq!(all.map(|it| it.time.as_second()).collect::<Vec<_>>(), expected);
        }
    }
}
