//! The findings that a report had when it was written, for when it is read back.

use std::collections::{HashMap, VecDeque};

use super::{Finding, RuleId, Severity};

/// What a finding is about: its rule, and the positions of its turn and its step.
pub(crate) type FindingKey = (RuleId, Option<usize>, Option<usize>);

/// Those of one conversation.
#[derive(Clone, Debug, Default)]
pub(crate) struct StoredFindings {
    /// Those with one key are in the report's order.
    pub by_key: HashMap<FindingKey, VecDeque<StoredFinding>>,
    /// The report lacks facts that the rules need, so to judge it otherwise would be a guess.
    pub are_final: bool,
}

/// The fingerprint or the severity is `None` if the report's value is not well formed.
#[derive(Clone, Debug)]
pub(crate) struct StoredFinding {
    pub fingerprint: Option<String>,
    pub severity: Option<Severity>,
    /// What its message says before the quote.
    pub lead: String,
    pub origin: Option<StoredOrigin>,
    pub origin_left_out: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct StoredOrigin {
    pub turn: usize,
    pub step: Option<usize>,
    pub description: String,
}

impl StoredFindings {
    /// Gives each finding the fingerprint that it had, which scrubbed or shortened text may not give
    /// again. If the stored ones are final, they also decide which findings stay, and how grave they are.
    pub(crate) fn apply(mut self, findings: &mut Vec<Finding>) {
        findings.retain_mut(|finding| {
            // A comparison with good runs is asked for now, and is no judgement of that time.
            if finding.rule_id == RuleId::DiffersFromGood {
                return true;
            }
            let key = (finding.rule_id, finding.turn, finding.step);
            let Some(stored) = self.by_key.get_mut(&key).and_then(VecDeque::pop_front) else {
                return !self.are_final;
            };
            if let Some(fingerprint) = stored.fingerprint {
                finding.fingerprint = fingerprint;
            }
            finding.severity =
                stored.severity.filter(|_| self.are_final).unwrap_or(finding.severity);
            true
        });
    }
}
