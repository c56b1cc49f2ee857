//! A location in the input.

use std::fmt;
use std::num::NonZeroU64;
use std::sync::Arc;

/// A file, and the line or event in it, that a step or finding came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub(crate) path: Arc<str>,
    pub(crate) line: Option<NonZeroU64>,
    pub(crate) event: Option<NonZeroU64>,
}

impl Place {
    /// A whole file.
    pub(crate) fn file(path: &Arc<str>) -> Self {
        Self::at(path, 0, 0)
    }

    /// Both numbers count from 1, and 0 stands for none.
    pub(crate) fn at(path: &Arc<str>, line: u64, event: u64) -> Self {
        Self { path: path.clone(), line: NonZeroU64::new(line), event: NonZeroU64::new(event) }
    }

    /// The path as the user gave it. An archive entry follows its archive: `bug.zip/envelope.json`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The line on which the record starts, from 1.
    pub fn line(&self) -> Option<u64> {
        self.line.map(NonZeroU64::get)
    }

    /// The record's position in the list that holds it, from 1, when the file is one document.
    pub fn event(&self) -> Option<u64> {
        self.event.map(NonZeroU64::get)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(event) = self.event {
            write!(f, " (event {event})")?;
        }
        Ok(())
    }
}

/// Splits a path of the input into its folder (with the final `/`, or empty) and its name.
pub(crate) fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The nearest first, each with its final `/`, and last of all the empty path.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

/// The folders and the name in a path, as it is written on any system.
pub(crate) fn path_parts(path: &str) -> Vec<&str> {
    path.trim().split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part)).collect()
}
