//! A recording's path in the index, and its report's folder.

use std::collections::HashSet;

use crate::analysis::stable_hash;
use crate::output::names::{INDEX_PAGE, REPORTS};
use crate::output::portable_name;
use crate::place::split_path;
use crate::privacy::{Scrubber, Secrets};

const LONGEST_PART: usize = 150;
const DEEPEST: usize = 24;

pub(super) struct Namer<'a> {
    root: &'a str,
    scrubber: fn(Secrets) -> Scrubber,
    keys: &'a [String],
    taken: HashSet<String>,
}

impl<'a> Namer<'a> {
    /// A name never holds a secret. With `redacted_keys` it is scrubbed as a report is.
    pub(super) fn new(root: &'a str, redacted_keys: Option<&'a [String]>) -> Self {
        let scrubber = if redacted_keys.is_some() { Scrubber::for_sharing } else { Scrubber::new };
        Self { root, scrubber, keys: redacted_keys.unwrap_or_default(), taken: HashSet::new() }
    }

    /// The path from the input, and a folder for it that is its own and stays inside `reports`.
    pub(super) fn name(&mut self, full: &str) -> (String, String) {
        let relative = full.strip_prefix(self.root).unwrap_or_default().trim_end_matches('/');
        // The input itself is the recording.
        let own_name =
            || Some(split_path(full.trim_end_matches('/')).1).filter(|name| !name.is_empty());
        let original = if relative.is_empty() { own_name().unwrap_or(".") } else { relative };
        // Each path is scrubbed alone, so that it does not depend on the rest of the batch.
        let path = (self.scrubber)(Secrets::with_names(self.keys)).relative_path(original);
        let mut folder = folder_of(&path, original);
        // Some file systems ignore case.
        if !self.taken.insert(folder.to_lowercase()) {
            folder += &format!("-{}", self.taken.len());
            self.taken.insert(folder.to_lowercase());
        }
        (path, folder)
    }
}

/// The report's folder for `path`. If scrubbing or cleaning changed the name, a hash of `original`
/// keeps it distinct.
pub(super) fn folder_of(path: &str, original: &str) -> String {
    // An archive's entry can have any name, `../x` included.
    let parts = path.split('/').filter(|part| !part.is_empty()).take(DEEPEST);
    let parts = parts.map(|part| portable_name(&part[..part.floor_char_boundary(LONGEST_PART)]));
    match parts.collect::<Vec<_>>().join("/") {
        folder if folder == original => format!("{REPORTS}{folder}"),
        folder => format!("{REPORTS}{folder}-{:08x}", stable_hash(original) as u32),
    }
}

/// The URL of the index's page, from a report in `folder`.
pub(super) fn index_link(folder: &str) -> String {
    "../".repeat(folder.split('/').count()) + INDEX_PAGE
}
