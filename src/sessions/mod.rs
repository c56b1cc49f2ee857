//! The sessions that agents keep on this machine, newest first.
//!
//! [`search`] finds their files by name, [`order`] sorts those by the times at their ends, and only a
//! session that is asked for is read.

mod ends;
mod order;
mod project;
mod search;
mod session;
mod table;
mod time;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use self::order::{Dated, Order};
use self::search::Search;
pub use self::session::Session;
pub use self::table::SessionTable;
use crate::error::InputError;
use crate::read::{Reader, SubAgentIndex};

/// The sessions in the home folders of all agents, newest first. They are read as they are asked for.
///
/// The environment says where those folders are, as it does for the agents. Nothing is written.
///
/// ```no_run
/// for session in turnscribe::Sessions::find(turnscribe::Reader::new()).take(5) {
///     println!("{} {}", session.verdict.as_str(), session.path.display());
/// }
/// ```
pub struct Sessions {
    reader: Reader,
    sub_agents: SubAgentIndex,
    order: Order,
    ready: VecDeque<Result<Session, InputError>>,
    /// How many sessions the iterator has read.
    batched: usize,
    searched: Vec<String>,
    databases: Vec<InputError>,
    errors: Vec<InputError>,
}

impl Sessions {
    /// Looks for the sessions' files. `reader` will read them.
    pub fn find(reader: Reader) -> Self {
        let Search { found, searched, databases, errors } = Search::run();
        let (order, ready) = (Order::new(found, Timestamp::now()), VecDeque::new());
        Self {
            reader,
            sub_agents: <_>::default(),
            order,
            ready,
            batched: 0,
            searched,
            databases,
            errors,
        }
    }

    /// The folders that were looked for, with `~` for the user's home.
    pub fn searched(&self) -> &[String] {
        &self.searched
    }

    /// The stores that were met and whose sessions cannot be listed, such as SQLite databases.
    pub fn databases(&self) -> &[InputError] {
        &self.databases
    }

    /// The folders and sessions that could not be read so far.
    pub fn errors(&self) -> &[InputError] {
        &self.errors
    }

    /// The paths of the sessions whose names hold `id`, which may be a [`Session::id`].
    pub fn with_id(&self, id: &str) -> Vec<PathBuf> {
        self.order.with_id(id)
    }

    /// The newest session that worked in `folder`, or else in the nearest folder above it that has one,
    /// or else anywhere. The user's home, which is above all projects, counts only from within itself.
    pub fn newest_for(&mut self, folder: &Path) -> Option<Session> {
        let home = std::env::home_dir().unwrap_or_default();
        let above = folder.ancestors().skip(1).take_while(|above| !home.starts_with(above));
        let folders: Vec<_> = [folder].into_iter().chain(above).collect();
        let mut elsewhere = Vec::new();
        while let Some(batch) = self.order.next_batch(batch_size() + elsewhere.len()) {
            let nearness = |it: Dated| (project::position_among(&it.found, &folders), it);
            for (position, dated) in batch.into_par_iter().map(nearness).collect::<Vec<_>>() {
                if position != Some(0) {
                    elsewhere.push((position, dated));
                } else if let Some(session) = self.read(&dated) {
                    return Some(session);
                }
            }
        }
        elsewhere.sort_by_key(|(position, _)| position.unwrap_or(usize::MAX));
        elsewhere.iter().find_map(|(_, dated)| self.read(dated))
    }

    fn read(&mut self, dated: &Dated) -> Option<Session> {
        let session = Session::read(dated, &self.reader, &self.sub_agents)?;
        session.map_err(|error| self.errors.push(error)).ok()
    }
}

impl Iterator for Sessions {
    type Item = Session;

    fn next(&mut self) -> Option<Session> {
        loop {
            match self.ready.pop_front() {
                Some(Ok(session)) => return Some(session),
                Some(Err(error)) => self.errors.push(error),
                None => {
                    // A batch waits for its slowest session, so they grow once many are wanted.
                    let size = batch_size().max((self.batched / 8).min(8 * batch_size()));
                    let batch = self.order.next_batch(size)?;
                    self.batched += batch.len();
                    let read = |dated| Session::read(dated, &self.reader, &self.sub_agents);
                    self.ready = batch.par_iter().with_max_len(1).filter_map(read).collect();
                }
            }
        }
    }
}

/// Enough to keep the threads busy, and few enough that little is read in vain.
fn batch_size() -> usize {
    (2 * rayon::current_num_threads()).clamp(8, 32)
}
