//! What a conversation's endings mean: termination reasons, findings, and the verdict.

mod blame;
mod classify;
mod coverage;
mod finding;
mod fingerprint;
mod known;
mod rules;

pub(crate) use coverage::ToolCoverage;
pub use finding::{Finding, Severity, Side, Verdict};
pub(crate) use fingerprint::{BLANK, pattern, stable_hash};
pub use known::{Known, KnownIssues};

use crate::model::Conversation;

/// Gives each turn its termination reason, and returns the findings in the order of the events.
pub(crate) fn analyse(conversation: &mut Conversation, known: &KnownIssues) -> Vec<Finding> {
    conversation.turns.iter_mut().for_each(classify::turn);
    conversation
        .failures
        .iter_mut()
        .for_each(|failure| classify::outcome(&mut failure.outcome, None));
    let mut findings = rules::apply(conversation);
    known.label(&mut findings);
    findings
}

/// The finding that best explains the run: the gravest and latest, or what explains that one.
pub(crate) fn cause<'a>(
    findings: impl DoubleEndedIterator<Item = &'a Finding> + Clone,
) -> Option<&'a Finding> {
    let faults = || findings.clone().filter(|finding| finding.severity > Severity::Info);
    let mut cause = faults().max_by_key(|finding| finding.severity)?;
    while let Some(deeper) = faults().rfind(|other| cause.is_explained_by(other)) {
        cause = deeper;
    }
    Some(cause)
}

pub(crate) fn verdict<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    has_conversation: bool,
) -> Verdict {
    match findings.map(|finding| finding.severity).max() {
        Some(Severity::Error) => Verdict::Failed,
        Some(Severity::Warning) => Verdict::Suspect,
        _ if has_conversation => Verdict::Ok,
        _ => Verdict::Empty,
    }
}
