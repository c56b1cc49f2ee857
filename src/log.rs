//! The warnings and notes that are collected while reading.

use std::collections::{BTreeSet, HashMap};

use crate::place::Place;
use crate::words::{counted, numbered_lines};

/// How many sentences of one kind a manifest lists, and how many in all.
const ALIKE: usize = 100;
const SENTENCES: usize = 1000;

/// Collects the sentences and names that end up in the manifest.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    pub redacted_keys: BTreeSet<String>,
    pub skipped_records: u64,
    /// Bytes were lost or changed, which `--strict` does not let pass.
    pub damaged: bool,
}

impl Log {
    /// Adds a fact that needs no action. `place` is a path or a [`Place`].
    pub(crate) fn note(&mut self, place: impl std::fmt::Display, fact: impl std::fmt::Display) {
        self.notes.push(format!("{place}: {fact}."));
    }

    /// Something is missing or doubtful, though the file is sound.
    pub(crate) fn warn(&mut self, place: impl std::fmt::Display, fact: impl std::fmt::Display) {
        self.warnings.push(format!("{place}: {fact}."));
    }

    /// Adds a warning that the bug bundle at `path` came with.
    pub(crate) fn repeat_from_bundle(&mut self, path: &str, warning: &str) {
        self.warn(path, format!("the bundle warns: {}", warning.trim_end_matches('.')));
    }

    /// Adds a warning, and marks the input as damaged.
    pub(crate) fn damage(&mut self, place: impl std::fmt::Display, fact: impl std::fmt::Display) {
        self.damaged = true;
        self.warn(place, fact);
    }

    /// As [`Self::damage`], for `count` records that could not be read.
    pub(crate) fn skipped(&mut self, place: impl std::fmt::Display, count: usize, fact: String) {
        self.skipped_records += count as u64;
        self.damage(place, fact);
    }

    pub(crate) fn append(&mut self, mut later: Self) {
        self.warnings.append(&mut later.warnings);
        self.notes.append(&mut later.notes);
        self.redacted_keys.extend(later.redacted_keys);
        self.skipped_records += later.skipped_records;
        self.damaged |= later.damaged;
    }
}

/// "2 tool results at lines 3, 8".
pub(crate) fn counted_at(places: &[&Place], noun: &str) -> String {
    let lines = numbered_lines(places.iter().filter_map(|place| place.line()), places.len());
    format!("{} at {lines}", counted(places.len(), noun))
}

/// Shortens a long list and says how many were dropped. Each kind of sentence has its own limit, so
/// that a common kind does not crowd out a rare one.
pub(crate) fn sum_up(sentences: &mut Vec<String>, noun: &str) {
    let (total, mut seen) = (sentences.len(), HashMap::<String, usize>::new());
    sentences.retain(|sentence| {
        let fact = sentence.split_once(": ").map_or(&**sentence, |(_, fact)| fact);
        let alike = seen.entry(fact.chars().filter(|c| c.is_alphabetic()).collect()).or_default();
        *alike += 1;
        *alike <= ALIKE
    });
    sentences.truncate(SENTENCES);
    if total > sentences.len() {
        let more = counted(total - sentences.len(), &format!("more {noun}"));
        sentences.push(format!("And {more}; `turnscribe batch` reports on each recording apart."));
    }
}
