//! Explains conversations: why each turn ended, what the rules find, and the verdict.
//!
//! `classify` gives each ending a category. Then `check` runs the `rules` and turns their drafts
//! into findings, and `known` labels the findings that the user already tracks. `cost` prices the
//! tokens, and `grouping` finds the failures of several runs that are alike.

mod check;
mod classify;
mod cost;
mod coverage;
mod draft;
mod errors;
mod excerpt;
mod fingerprint;
mod good_runs;
pub(crate) mod grouping;
mod known;
mod poison;
mod prose;
mod rule;
mod rules;
mod sameness;
mod tool_results;
mod verdict;

pub(crate) use classify::classify;
pub use cost::Prices;
pub(crate) use coverage::ToolCoverage;
pub use errors::Diagnosis;
pub(crate) use fingerprint::{BLANK, is_v1, leading_status, pattern, stable_hash};
pub(crate) use good_runs::{GoodRuns, NewIds};
pub use known::KnownIssues;
use rayon::prelude::*;
pub(crate) use sameness::{is_prose, is_same_text, is_same_value, without_uuids};
pub(crate) use verdict::{cause, verdict};

use crate::model::{Conversation, Finding, SpooledTurns};

/// What the user knows beyond the recording.
#[derive(Clone, Debug, Default)]
pub(crate) struct Knowledge {
    pub issues: KnownIssues,
    pub good_runs: GoodRuns,
    pub prices: Option<Prices>,
}

impl Knowledge {
    /// Whether a conversation can be analysed without the others. Costs and writes go by family.
    pub(crate) fn applies_to_each_alone(&self) -> bool {
        self.prices.is_none() && self.good_runs.count() == 0
    }
}

/// Gives each turn its termination reason and its estimate, and returns all the findings.
///
/// Pass every conversation of the report, after linking, and include those that have no turns: they
/// can hold a failure. Findings are ordered by conversation, and within one by event.
pub(crate) fn analyse(conversations: &mut [Conversation], knowledge: &Knowledge) -> Vec<Finding> {
    conversations.par_iter_mut().for_each(classify);
    knowledge.prices.iter().for_each(|prices| cost::estimate(conversations, prices));
    let mut findings = check::run_rules(conversations, &knowledge.good_runs);
    findings.par_iter_mut().zip(conversations).for_each(|(findings, conversation)| {
        match &mut conversation.spooled {
            Some(spooled) => *findings = with_id(&conversation.id, spooled),
            None => label(findings, conversation, knowledge),
        }
    });
    let mut all = Vec::with_capacity(findings.iter().map(Vec::len).sum());
    findings.into_iter().for_each(|findings| all.extend(findings));
    all
}

fn label(findings: &mut Vec<Finding>, conversation: &mut Conversation, knowledge: &Knowledge) {
    conversation.stored_findings.take().into_iter().for_each(|stored| stored.apply(findings));
    knowledge.issues.label(findings);
}

/// The findings that a conversation got before it had its id.
fn with_id(id: &str, spooled: &mut SpooledTurns) -> Vec<Finding> {
    let mut findings = std::mem::take(&mut spooled.findings);
    for Finding { conversation, origin, .. } in &mut findings {
        *conversation = Some(id.to_owned());
        origin.iter_mut().for_each(|origin| origin.conversation = id.to_owned());
    }
    findings
}
