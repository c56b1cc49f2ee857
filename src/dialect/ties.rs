//! The keys by which `batch` finds the files of one recording, from their names and first records.

use serde::{Deserialize, Serialize};

use crate::place::split_path;

/// A file joins the first that offers a key which it wants. Two that offer the same stay apart, so
/// copies of one session are not mistaken for one recording.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ties {
    offers: Vec<String>,
    wants: Vec<String>,
    /// Wanted if nothing else was found, and only if one file offers it and one wants it.
    last_resort: Option<String>,
    /// Its recording goes by the name of its folder.
    pub names_folder: bool,
    /// It holds no record, only an error.
    #[serde(default)]
    pub is_log: bool,
    /// It is the manifest of a report of the files at these paths.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<String>,
    /// The name of its format, which a stored survey does not keep.
    #[serde(skip)]
    pub dialect: &'static str,
}

impl Ties {
    pub(super) fn offer(&mut self, key: String) {
        self.offers.push(key);
    }

    pub(super) fn want(&mut self, key: String) {
        self.wants.push(key);
    }

    /// Joins all the files that have this key.
    pub(super) fn share(&mut self, key: String) {
        self.want(key.clone());
        self.offer(key);
    }

    pub(super) fn settle_for(&mut self, key: String) {
        self.last_resort = Some(key);
    }

    /// Makes the files of these names, in the folder of `path`, part of its recording. A name that
    /// ends in `/` is a whole folder.
    pub(super) fn own<'a>(&mut self, path: &str, names: impl IntoIterator<Item = &'a str>) {
        self.offers
            .extend(names.into_iter().map(|name| format!("owned {}{name}", split_path(path).0)));
    }

    /// Joins the file at `path`.
    pub(super) fn join(&mut self, path: &str) {
        self.wants.push(format!("file {path}"));
    }

    pub(crate) fn offers(&self, path: &str) -> impl Iterator<Item = String> {
        self.offers.iter().cloned().chain([format!("file {path}")])
    }

    pub(crate) fn wants(&self, path: &str) -> impl Iterator<Item = String> {
        self.wants
            .iter()
            .cloned()
            .chain([format!("owned {path}"), format!("owned {}", split_path(path).0)])
    }

    /// Whether it has nothing to do with any other file.
    pub(crate) fn is_empty(&self) -> bool {
        self.offers.is_empty() && self.wants.is_empty() && self.last_resort.is_none()
    }

    pub(crate) fn last_resort(&self) -> Option<&str> {
        self.last_resort.as_deref()
    }
}

/// The string values of `key` anywhere in `text`, as they are spelled.
pub(super) fn values_of<'a>(text: &'a [u8], key: &'static str) -> impl Iterator<Item = &'a str> {
    memchr::memmem::find_iter(text, key).filter_map(move |at| {
        let after =
            text[at + key.len()..].strip_prefix(b"\"")?.trim_ascii_start().strip_prefix(b":")?;
        crate::json::Peek::new(after).str()
    })
}
