//! Saves a report as a folder: chooses its files, and gives each the right degree of masking.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use crate::limits::HELD_INPUT_BYTES;
use crate::model::{Conversation, Manifest, Report, Verdict};
use crate::output::{self, Destination, OutputError, names};
use crate::read::{Reader, SpoolSettings};
use crate::view::{html, junit, markdown};
use crate::wire::{analysis, atif, manifest};

/// A file that a report can be written as, besides the three JSON files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum View {
    /// report.html, one page that works offline
    Html,
    /// report.md, which fits an issue comment
    #[value(name = "md", alias = "markdown")]
    Markdown,
    /// junit.xml, with a test case for each turn
    Junit,
    /// atif/ID.json, an ATIF trajectory for each conversation
    Atif,
}

impl View {
    /// The name of its file. `conversation` is an id, which only ATIF has a file for each of.
    pub(crate) fn file_name(self, conversation: &str) -> String {
        match self {
            Self::Html => names::HTML.to_owned(),
            Self::Markdown => names::MARKDOWN.to_owned(),
            Self::Junit => names::JUNIT.to_owned(),
            Self::Atif => format!("{}{conversation}.json", names::ATIF),
        }
    }
}

/// A report whose turns wait in temporary files, so that it can be larger than memory.
#[derive(Debug)]
pub struct SpooledReport(Report);

impl Reader {
    /// As [`Self::read`], for a report that is only to be written into `folder` as its JSON files.
    ///
    /// If the inputs have more than 128 MiB, sessions of Claude Code and pi are written to unnamed
    /// files near `folder` as they are read, and little of each stays in memory. The files come out
    /// the same.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// let report = turnscribe::Reader::new().read_spooled(["samples/claude-code"], folder.path());
    /// println!("{}", report.summary());
    /// assert!(report.write_to(folder.path())?.contains(&"conversation.json".to_owned()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_spooled(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        folder: impl AsRef<Path>,
    ) -> SpooledReport {
        let spool = SpoolSettings { folder: folder.as_ref(), held_bytes: HELD_INPUT_BYTES };
        SpooledReport(self.read_inputs(inputs, &<_>::default(), Some(spool)))
    }
}

impl SpooledReport {
    /// As [`Report::manifest`].
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// As [`Report::is_anything_read`].
    pub fn is_anything_read(&self) -> bool {
        self.0.is_anything_read()
    }

    /// As [`Report::new_verdict`].
    pub fn new_verdict(&self) -> Verdict {
        self.0.new_verdict()
    }

    /// As [`Report::summary`].
    pub fn summary(&self) -> String {
        self.0.summary()
    }

    /// As [`Report::write_to`], with no views.
    pub fn write_to(&self, folder: impl AsRef<Path>) -> Result<Vec<String>, OutputError> {
        self.0.write_to(folder, &[])
    }
}

impl Report {
    /// Writes the report's files into `folder`, each whole or not at all, and returns their names.
    ///
    /// Files of an earlier report there are replaced or removed, unless this report was read from
    /// them, which is an error. No other file is touched. If another run is writing into the
    /// folder, this waits for it.
    pub fn write_to(
        &self,
        folder: impl AsRef<Path>,
        views: &[View],
    ) -> Result<Vec<String>, OutputError> {
        self.write_with(folder.as_ref(), views, &[])
    }

    /// As [`Self::write_to`], with further files, by name, that count as the report's own.
    pub(crate) fn write_with(
        &self,
        folder: &Path,
        views: &[View],
        extra: &[(&str, &[u8])],
    ) -> Result<Vec<String>, OutputError> {
        let is_shared = views.iter().any(|view| *view != View::Atif);
        let shared = if is_shared { self.for_sharing() } else { Cow::Borrowed(self) };
        let masked = if views.contains(&View::Atif) { self.masked() } else { Cow::Borrowed(self) };
        let shared = &*shared;
        let mut files = Vec::new();
        if !self.conversations.is_empty() {
            files.push(output::file(names::CONVERSATION, |out| self.write_conversations(out)));
        }
        files.push(output::file(names::ANALYSIS, |out| analysis::write(self, out)));
        if views.contains(&View::Html) {
            files.push(output::file(names::HTML, |out| html::write(shared, out)));
        }
        if views.contains(&View::Markdown) {
            let text = || markdown::markdown(shared, markdown::COMMENT_BYTES);
            files.push(output::file(names::MARKDOWN, move |out| out.write_all(text().as_bytes())));
        }
        if views.contains(&View::Junit) {
            files.push(output::file(names::JUNIT, |out| junit::write(shared, out)));
        }
        if views.contains(&View::Atif) {
            let named = atif_names(&masked.conversations).zip(&masked.conversations);
            files.extend(named.map(|(name, it)| output::file(name, |out| atif::write(it, out))));
        }
        files.extend(
            extra.iter().map(|(name, bytes)| output::file(*name, |out| out.write_all(bytes))),
        );
        let is_scrubbed = self.manifest.scrubbed.is_some();
        Destination { folder, given: &self.given, is_scrubbed }
            .write(files, |names, kept, out| manifest::write(&self.manifest, names, kept, out))
    }
}

/// A file is named by its conversation's id. Where some system would refuse that name, or take it
/// for an earlier one because it ignores case, the conversation's position is added.
fn atif_names(conversations: &[Conversation]) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    conversations.iter().zip(1..).map(move |(Conversation { id, .. }, position)| {
        match output::portable_name(id) {
            stem if stem == *id && taken.insert(stem.to_lowercase()) => View::Atif.file_name(&stem),
            stem => View::Atif.file_name(&format!("{stem}~{position}")),
        }
    })
}
