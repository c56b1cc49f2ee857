//! What a format implements.

use std::sync::Arc;

use super::sub_agent_files::SubAgentFiles;
use super::ties::Ties;
use crate::build::{ConversationBuilder, Family, SelfContained};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::log::{Log, counted_at};
use crate::model::Bundle;

/// One format. Files are read alone and in parallel, and then assembled together.
///
/// A format of one record a line, whose files stand alone, can implement the smaller
/// [`LineFormat`](super::line_format::LineFormat) instead.
pub(super) trait Dialect: 'static {
    const NAME: &'static str;
    /// Which of the format's kinds of file this is. Where a file goes on in another layout, that
    /// part is read as a file of its own.
    type Layout: PartialEq + Send;
    /// What is kept of one file until all are read.
    type File: Send;

    /// Asked about each of a file's first records in turn, until some dialect claims one. Also asked
    /// about later records, in case two recordings were joined.
    fn recognise(probe: &Probe) -> Option<Self::Layout>;

    /// Asked about the start of a file in which no dialect has claimed a record.
    fn recognise_text(_head: &[u8]) -> Option<Self::Layout> {
        None
    }

    /// Reads the file from its start.
    fn read(layout: Self::Layout, source: &mut Source) -> Result<Self::File, Refusal>;

    /// Files that belong to this one, as paths from its folder. They are not reported as unknown or
    /// read as another format.
    fn companions(_file: &Self::File) -> Vec<String> {
        Vec::new()
    }

    /// Whether the file shows that an agent was started, so that it should hold a turn. One that may
    /// only add to others, or belong to a sub-agent, does not.
    fn is_run(_file: &Self::File) -> bool {
        false
    }

    /// Where the sub-agents of the file at `path` are, if they have files of their own.
    fn sub_agent_files(_file: &Self::File, _path: &str) -> Vec<SubAgentFiles> {
        Vec::new()
    }

    /// All of the file's conversations, if they are such that their turns can be written out at once.
    /// Those of other formats are held until every file is read.
    fn self_contained(_file: &mut Self::File) -> Vec<SelfContained<'_>> {
        Vec::new()
    }

    /// Tells `batch` which other files make one recording with the one at `path`.
    fn ties(_probe: &Probe, _path: &str, _ties: &mut Ties) {}

    /// Joins all the files of this dialect into conversations.
    fn assemble(files: Files<Self::File>, assembly: &mut Assembly);
}

/// The path of each file and what was kept of it, in input order.
pub(super) type Files<File> = Vec<(Arc<str>, File)>;

/// What a dialect makes of its files.
#[derive(Default)]
pub(crate) struct Assembly {
    /// In the order in which they are to be numbered.
    pub families: Vec<Family>,
    pub bundles: Vec<Bundle>,
    /// Records that count in the manifest, though no conversation counts them.
    pub loose_records: u64,
    pub log: Log,
}

impl Assembly {
    /// Adds conversations that have no sub-agents.
    pub(super) fn add(&mut self, conversations: impl IntoIterator<Item = ConversationBuilder>) {
        self.families.extend(conversations.into_iter().map(Family::from));
    }
}

/// Warns once of all the results in one file's conversations that answer no recorded call.
pub(super) fn warn_of_strays<'a>(
    conversations: impl IntoIterator<Item = &'a ConversationBuilder>,
    log: &mut Log,
) {
    let strays: Vec<_> = conversations.into_iter().flat_map(|it| it.strays()).collect();
    let Some(first) = strays.first() else { return };
    let results = counted_at(&strays, "tool result");
    log.warn(first.path(), format!("no call was recorded for {results}"));
}
