//! The one value that every output formats, and the writers. They decide nothing.

mod analysis;
mod atif;
mod conversation;
mod github;
mod html;
mod junit;
mod manifest;
mod markdown;
pub(crate) mod phrases;
mod safe;
mod scrub;
mod story;
mod summary;
mod terminal;

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

pub(crate) use self::analysis::AnalysisV1;
pub(crate) use self::analysis::TerminationV1;
pub(crate) use self::atif::Trajectory;
pub(crate) use self::html::page::page;
pub(crate) use self::manifest::ManifestV1;
pub(crate) use self::safe::visible;
pub use self::safe::{SafeJson, safe_line};
pub use self::terminal::Show;
pub(crate) use self::terminal::screen;
use crate::analysis::{Finding, Severity, Verdict};
use crate::manifest::Manifest;
use crate::model::Conversation;
use crate::output::{self, Destination, Given, OutputError, names};
use crate::privacy::Secrets;

/// Everything that was learnt from some inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// In input order, each sub-agent after its parent.
    pub conversations: Vec<Conversation>,
    /// In the order of the events that they rest on.
    pub findings: Vec<Finding>,
    /// What was read, and what is missing.
    pub manifest: Manifest,
    /// The secrets that the views must hide. `None` if they are to show all, or all is hidden.
    pub(crate) to_mask: Option<Secrets>,
    pub(crate) has_failures_first: bool,
    /// The files and folders that it was read from.
    pub(crate) given: Given,
}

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

impl Report {
    pub(crate) fn new(
        conversations: Vec<Conversation>,
        findings: Vec<Finding>,
        manifest: Manifest,
    ) -> Self {
        let given = Given::default();
        Self { conversations, findings, manifest, to_mask: None, has_failures_first: false, given }
    }

    /// The report in one word.
    pub fn verdict(&self) -> Verdict {
        crate::analysis::verdict(self.findings.iter(), !self.conversations.is_empty())
    }

    /// The verdict as it would be without the known issues.
    pub fn new_verdict(&self) -> Verdict {
        let new = self.findings.iter().filter(|finding| finding.known.is_none());
        crate::analysis::verdict(new, !self.conversations.is_empty() || !self.findings.is_empty())
    }

    /// The error or warning that best explains the run.
    pub fn cause(&self) -> Option<&Finding> {
        crate::analysis::cause(self.findings.iter())
    }

    /// False if no input held anything in a known format.
    pub fn is_anything_read(&self) -> bool {
        self.manifest.inputs.iter().any(|input| input.dialect.is_some())
    }

    /// Writes `conversation.json`, or nothing if there is no conversation.
    pub fn write_conversations(&self, mut out: impl Write) -> io::Result<()> {
        conversation::write(&self.conversations, &mut out)
    }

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
            files.extend(masked.conversations.iter().map(|conversation| {
                let name = View::Atif.file_name(&conversation.id);
                output::file(name, move |out| atif::write(conversation, out))
            }));
        }
        files.extend(
            extra.iter().map(|(name, bytes)| output::file(*name, |out| out.write_all(bytes))),
        );
        let is_scrubbed = self.manifest.scrubbed.is_some();
        Destination { folder, given: &self.given, is_scrubbed }
            .write(files, |names, kept, out| manifest::write(&self.manifest, names, kept, out))
    }

    /// The report as Markdown, cause first, in at most 65,000 bytes or `limit` if that is less.
    pub fn markdown(&self, limit: usize) -> String {
        markdown::markdown(&self.for_sharing(), limit.min(markdown::COMMENT_BYTES))
    }

    /// Has the views show conversations with an error or warning before the others.
    pub fn put_failures_first(&mut self) {
        self.has_failures_first = true;
    }

    fn in_view_order(&self) -> impl Iterator<Item = &Conversation> {
        let faults = self
            .findings
            .iter()
            .filter(|it| self.has_failures_first && it.severity > Severity::Info);
        let faulty: HashSet<_> =
            faults.filter_map(|finding| finding.conversation.as_ref()).collect();
        let (first, rest): (Vec<_>, Vec<_>) =
            self.conversations.iter().partition(|it| faulty.contains(&it.id));
        first.into_iter().chain(rest)
    }

    /// A few lines for a terminal or a job log: what was read, the verdict, and its cause.
    pub fn summary(&self) -> String {
        summary::summary(self)
    }
}

pub(crate) fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}
