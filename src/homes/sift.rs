//! Leaves out what is no session, where an input holds an agent's home folder or a copy of one.
//!
//! A folder is a home if it has sessions where the agent puts them, and either the home's name or
//! some of its own files. Those are never opened. Any other file in it is kept only if its content
//! shows a recording, so that a folder which merely looks like a home loses none.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

use super::pattern::{below, matches, may_lie_below, split_first};
use super::{HOMES, Home, Parts};
use crate::dialect::{self, CHAT, LOG};
use crate::error::Refusal;
use crate::frame::{Settings, Source};
use crate::input::{self, Opened};
use crate::log::Log;
use crate::place::folders_above;
use crate::words::counted;

/// How many sessions of a folder are asked for their dialect, in case the first are damaged.
const ASKED: usize = 8;

/// What an entry of an archive was seen to hold.
#[derive(Clone, Copy)]
pub(crate) struct Glance {
    pub dialect: Option<&'static str>,
    pub is_empty: bool,
}

/// A file, which is opened only if need be, or an entry of an archive.
enum Entry<'a> {
    File(&'a Path),
    Seen(Glance),
}

/// As [`input::list`], and how many files were left out as no sessions.
pub(crate) fn list(input: &Path, output: Option<&Path>) -> (input::Listing, usize) {
    let mut listing = input::list(input, output);
    let paths: Vec<_> = listing.files.iter().map(|file| input::shown(file)).collect();
    let entries = paths.iter().zip(&listing.files).map(|(path, file)| (&**path, Entry::File(file)));
    let kept = sift(&input::shown(input), entries.collect());
    let others = retain(&mut listing.files, kept);
    (listing, others)
}

/// The same for the entries of the archive at `path`.
pub(crate) fn sift_archive<T>(path: &str, opened: &mut Opened<T>, glance: impl Fn(&T) -> Glance) {
    let entries = opened.streams.iter().map(|(path, it)| (&**path, Entry::Seen(glance(it))));
    let kept = sift(path, entries.collect());
    note_others(path, retain(&mut opened.streams, kept), &mut opened.log);
}

/// Counts the items that it removes.
fn retain<T>(items: &mut Vec<T>, kept: Vec<bool>) -> usize {
    let (all, mut kept) = (items.len(), kept.into_iter());
    items.retain(|_| kept.next().unwrap_or(true));
    all - items.len()
}

/// Whether to keep each entry of the folder or archive `input`.
fn sift(input: &str, entries: Vec<(&str, Entry)>) -> Vec<bool> {
    if entries.iter().all(|(path, _)| *path == input) {
        return vec![true; entries.len()];
    }
    let homes = homes_among(input, &entries);
    let is_kept = |(path, entry): &(&str, Entry)| {
        let roles = folders_above(path).flat_map(|folder| {
            homes.get(folder).into_iter().flatten().map(|home| home.role(&path[folder.len()..]))
        });
        match roles.max() {
            None => true,
            Some(Role::Own) => false,
            // Some agents make the file as they start, and leave it so if nothing is said.
            Some(Role::Session) => !entry.is_empty(),
            Some(Role::AboveSessions) if entry.is_unlisted() => true,
            Some(Role::AboveSessions | Role::Other) => entry.dialect().is_some_and(is_distinctive),
        }
    };
    entries.par_iter().map(is_kept).collect()
}

/// Caches and logs often pass for chat messages, or for the log of an agent that died.
fn is_distinctive(dialect: &str) -> bool {
    dialect != CHAT && dialect != LOG
}

/// Says that so many files of `input` were left out.
pub(crate) fn note_others(input: &str, others: usize, log: &mut Log) {
    if others > 0 {
        let files = counted(others, "file");
        log.note(input, format!("passed over {files} that an agent keeps beside its sessions"));
    }
}

/// Why nothing is left of a home.
pub(crate) fn no_session() -> Refusal {
    Refusal::new("it holds no session", "`turnscribe list` shows where this machine has some")
}

/// What a file is to a home. Where homes share a folder, the later one of these holds.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Other,
    /// If it is a link or a folder that cannot be listed, it may hide sessions.
    AboveSessions,
    Session,
    Own,
}

/// The homes by their folders.
fn homes_among(input: &str, entries: &[(&str, Entry)]) -> HashMap<String, Vec<&'static Home>> {
    let mut by_first_name: HashMap<_, Vec<_>> = HashMap::new();
    for home in HOMES {
        let names = split_first(home.sessions).0.split('|');
        names.for_each(|name| by_first_name.entry(name).or_default().push(home));
    }
    let input = format!("{}/", input.trim_end_matches('/'));
    let mut candidates: HashMap<&str, Vec<_>> = HashMap::from([(&*input, Vec::new())]);
    for (path, entry) in entries {
        for folder in folders_above(path) {
            let rest = &path[folder.len()..];
            let mut homes = by_first_name.get(split_first(rest).0).into_iter().flatten();
            if homes.any(|home| home.role(rest) == Role::Session) {
                candidates.entry(folder).or_default().push((rest, entry));
            }
        }
    }

    let mut sorted: Vec<_> = entries.iter().map(|(path, _)| *path).collect();
    sorted.sort_unstable();
    let homes = candidates.into_par_iter().map(|(folder, sessions)| {
        let from = &sorted[sorted.partition_point(|path| *path < folder)..];
        let inside = || from.iter().map_while(|path| path.strip_prefix(folder));
        let is_home = |home: &&Home| {
            let sessions = sessions.iter().filter(|(path, _)| home.role(path) == Role::Session);
            let mut sessions = sessions.map(|(_, entry)| entry).peekable();
            let has_own_files = || inside().any(|path| home.owns(path));
            if home.is_named_like(folder) {
                return sessions.peek().is_some() || (folder == input && has_own_files());
            }
            let mut asked = sessions.filter(|it| !it.is_empty()).take(ASKED).peekable();
            asked.peek().is_some()
                && has_own_files()
                && asked.any(|it| it.dialect() == Some(home.dialect))
        };
        (folder.to_owned(), HOMES.iter().filter(is_home).collect())
    });
    homes.collect()
}

impl Home {
    fn role(&self, path: &str) -> Role {
        let is_part = |rest: &str| match self.parts {
            Parts::One => rest.is_empty(),
            _ => self.parts.patterns().iter().any(|part| matches(part, rest)),
        };
        let is_sub_agent = || self.sub_agents.patterns().iter().any(|it| matches(it, path));
        if self.owns(path) {
            Role::Own
        } else if below(self.sessions, path).is_some_and(is_part) || is_sub_agent() {
            Role::Session
        } else if may_lie_below(self.sessions, path) {
            Role::AboveSessions
        } else {
            Role::Other
        }
    }

    /// Whether this path from the home is one of [`Self::own`], or below one.
    pub(crate) fn owns(&self, path: &str) -> bool {
        self.own.iter().any(|own| below(own, path).is_some())
    }

    fn is_named_like(&self, folder: &str) -> bool {
        let usual = self.folders.last().expect("a home has a folder");
        let name = usual.rsplit_once("/globalStorage/").unwrap_or(split_first(usual)).1;
        Path::new(folder).ends_with(name)
    }
}

impl Entry<'_> {
    fn dialect(&self) -> Option<&'static str> {
        let file = match self {
            Self::File(file) => file,
            Self::Seen(glance) => return glance.dialect,
        };
        let settings = Settings::default();
        let visit = |path: &_, text: &mut dyn Read| {
            dialect::ties(Source::of_file(path, text, settings), None).map(|ties| ties.dialect)
        };
        let opened = input::open(file, &input::shown(file), settings.max_bytes, &visit).1.ok()?;
        let dialects = opened.streams.into_iter().filter_map(|(_, dialect)| dialect);
        dialects.max_by_key(|name| is_distinctive(name))
    }

    fn is_unlisted(&self) -> bool {
        matches!(self, Self::File(file) if input::unlisted(file).is_some())
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::File(file) => file.metadata().is_ok_and(|it| it.is_file() && it.len() == 0),
            Self::Seen(glance) => glance.is_empty,
        }
    }
}
