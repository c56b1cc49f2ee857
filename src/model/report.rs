//! The one value that reading produces and every output is made from.
//!
//! Its other methods are defined where their work is done: in `analysis`, `privacy`, `wire`, `view`
//! and `write`.

use super::{Conversation, Finding, InputPaths, Manifest, SecretList};

/// Everything that was learnt from some inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// In input order, each sub-agent after its parent.
    pub conversations: Vec<Conversation>,
    /// In the order of the events that they are about.
    pub findings: Vec<Finding>,
    /// What was read, and what is missing.
    pub manifest: Manifest,
    /// The secrets that the views must hide. `None` if masking is off, or the report is already
    /// scrubbed.
    pub(crate) to_mask: Option<SecretList>,
    pub(crate) has_failures_first: bool,
    /// The files and folders that it was read from.
    pub(crate) given: InputPaths,
    /// The relative URL of the index of the batch that writes it. No JSON file keeps it, so a report
    /// that is read back has none.
    pub(crate) index_link: Option<String>,
}

impl Report {
    pub(crate) fn new(
        conversations: Vec<Conversation>,
        findings: Vec<Finding>,
        manifest: Manifest,
    ) -> Self {
        Self {
            conversations,
            findings,
            manifest,
            to_mask: None,
            has_failures_first: false,
            given: InputPaths::default(),
            index_link: None,
        }
    }

    /// False if no input held anything in a known format.
    pub fn is_anything_read(&self) -> bool {
        self.manifest.inputs.iter().any(|input| input.dialect.is_some())
    }
}
