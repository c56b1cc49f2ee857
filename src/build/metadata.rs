//! What is known of a conversation besides its turns.

use std::sync::Arc;

use super::stamp::Time;
use crate::json::Text;
use crate::model::{Excerpt, StoredFindings};

#[derive(Clone, Default)]
pub(crate) struct Metadata {
    pub session_id: Option<Text>,
    pub own_id: Option<OwnId>,
    /// It comes from a bundle that `pack` made, so it is no copy of the recordings beside it.
    pub is_packed: bool,
    /// For the manifest's counts: the runs and records that it was made of.
    pub runs: u64,
    pub records: u64,
    /// The position of the conversation that started this one, among those that are linked together.
    pub parent: Option<usize>,
    /// Sub-agents of one parent are put in order by this time, and otherwise stay as they are.
    pub started: Option<Time>,
    /// The rest become the [`Conversation`](crate::model::Conversation)'s fields of the same names.
    pub parent_call: Option<Text>,
    pub agent: Option<String>,
    /// A turn takes the version that stands here when its last record is added, so set it again
    /// where another version resumes the session.
    pub version: Option<String>,
    pub is_content_withheld: bool,
    pub unpriced_models: Vec<Option<String>>,
    pub stored_findings: Option<Box<StoredFindings>>,
    pub excerpt: Option<Excerpt>,
}

impl Metadata {
    /// Sets each of these that is still unknown.
    pub(crate) fn fill(
        &mut self,
        session_id: Option<Text>,
        agent: Option<String>,
        version: Option<String>,
    ) {
        self.session_id = self.session_id.take().or(session_id);
        self.agent = self.agent.take().or(agent);
        self.version = self.version.take().or(version);
    }

    /// Counts one more run, of this many records.
    pub(crate) fn count_run(&mut self, records: u64) {
        self.runs += 1;
        self.records += records;
    }
}

/// The id that a bundle or transcript gave a conversation. The report keeps it if all conversations
/// come from that one source.
#[derive(Clone, Debug)]
pub(crate) struct OwnId {
    pub id: String,
    /// The bundle's manifest or the transcript's file.
    pub given_by: Arc<str>,
}
