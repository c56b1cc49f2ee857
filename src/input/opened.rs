//! What came out of an input file.

use std::io::Read;
use std::sync::Arc;

use crate::error::Refusal;
use crate::log::Log;

/// Reads one stream of text. The reader never fails: it ends early, and the reason is logged.
pub(crate) type Visit<'a, T> = &'a (dyn Fn(&Arc<str>, &mut dyn Read) -> T + Sync);

/// What came out of one input file.
pub(crate) struct Opened<T> {
    /// The containers around the first stream, outermost first.
    pub containers: Vec<&'static str>,
    /// One for each stream, sorted by path as the files of a folder are.
    pub streams: Vec<(Arc<str>, T)>,
    pub log: Log,
}

impl<T> Default for Opened<T> {
    fn default() -> Self {
        Self { containers: Vec::new(), streams: Vec::new(), log: Log::default() }
    }
}

impl<T> Opened<T> {
    /// Nothing but a warning.
    pub(super) fn damaged(path: &str, fact: impl std::fmt::Display) -> Self {
        let mut opened = Self::default();
        opened.log.damage(path, fact);
        opened
    }

    /// An entry that was not read, and what to do about it.
    pub(super) fn unreadable(path: &str, Refusal { problem, advice, .. }: &Refusal) -> Self {
        Self::damaged(path, format!("{problem}; {advice}"))
    }

    pub(super) fn append(&mut self, mut later: Self) {
        if self.streams.is_empty() {
            self.containers = later.containers;
        }
        self.streams.append(&mut later.streams);
        self.log.append(later.log);
    }

    /// As unpacking would, when `tar -r` has added a newer copy. The streams must be sorted.
    pub(super) fn keep_last_of_each_path(&mut self) {
        for copies in self.streams.chunk_by(|a, b| a.0 == b.0).filter(|copies| copies.len() > 1) {
            self.log.damage(&copies[0].0, "its archive holds it more than once; the last was read");
        }
        self.streams.reverse();
        self.streams.dedup_by(|a, b| a.0 == b.0);
        self.streams.reverse();
    }

    pub(super) fn inside(mut self, container: &'static str) -> Self {
        self.containers.insert(0, container);
        self
    }
}
