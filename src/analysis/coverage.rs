//! Which of the tools on offer were used.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Conversation;

/// The tools on offer, set against those that were called.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolCoverage<'a> {
    /// On offer and called, even if the call failed.
    pub covered: Vec<&'a str>,
    /// On offer and never called.
    pub uncovered: Vec<&'a str>,
    /// Called and never on offer.
    pub not_offered: Vec<&'a str>,
}

impl<'a> ToolCoverage<'a> {
    /// `None` if the recording does not list the tools on offer.
    pub(crate) fn of(conversation: &'a Conversation) -> Option<Self> {
        let spooled = conversation.spooled.iter().flat_map(|spooled| &spooled.called);
        let called = conversation.turns.iter().flat_map(|turn| &turn.tools).chain(spooled);
        Some(Self::new(conversation.advertised_tools.as_ref()?, called))
    }

    /// `offered` must not name a tool twice.
    pub(crate) fn new(
        offered: impl IntoIterator<Item = &'a String>,
        called: impl Iterator<Item = &'a String> + Clone,
    ) -> Self {
        let mut unmatched: HashSet<_> = called.clone().map(String::as_str).collect();
        let (covered, uncovered) =
            offered.into_iter().map(String::as_str).partition(|tool| unmatched.remove(tool));
        let not_offered =
            called.map(String::as_str).filter(|tool| unmatched.remove(tool)).collect();
        Self { covered, uncovered, not_offered }
    }
}
