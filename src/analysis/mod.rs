//! Explains conversations: why each turn ended, what the rules find, and the verdict.
//!
//! `classify` gives each ending a category. Then `check` runs the `rules` and turns their drafts
//! into findings, and `known` labels the findings that the user already tracks.

mod advice;
mod check;
mod classify;
mod coverage;
mod draft;
mod error_catalogue;
mod fingerprint;
mod known;
mod rule;
mod rules;
mod tool_results;
mod verdict;

pub(crate) use classify::classify;
pub(crate) use coverage::ToolCoverage;
pub(crate) use fingerprint::{BLANK, pattern, stable_hash};
pub use known::KnownIssues;
use rayon::prelude::*;
pub(crate) use verdict::cause;

use crate::model::{Conversation, Finding};

/// Gives each turn its termination reason, and returns the findings of all the conversations.
///
/// Pass every conversation of the report, after linking, and include those that have no turns: they
/// can hold a failure. Findings are ordered by conversation, and within one by event.
pub(crate) fn analyse(conversations: &mut [Conversation], known: &KnownIssues) -> Vec<Finding> {
    conversations.par_iter_mut().for_each(classify);
    let mut findings = check::run_rules(conversations);
    findings.par_iter_mut().zip(conversations).for_each(|(findings, conversation)| {
        conversation.stored_findings.take().into_iter().for_each(|stored| stored.apply(findings));
        known.label(findings);
    });
    findings.into_iter().flatten().collect()
}
