//! The findings that a report had when it was written, for when it is read back.

use std::collections::{HashMap, VecDeque};

use super::{Finding, RuleId};

/// What a finding is about: its rule, and the positions of its turn and its step.
pub(crate) type FindingKey = (RuleId, Option<usize>, Option<usize>);

/// Those of one conversation.
#[derive(Clone, Debug, Default)]
pub(crate) struct StoredFindings {
    /// In the order of the findings. `None` stands for one that is not well formed.
    pub fingerprints: HashMap<FindingKey, VecDeque<Option<String>>>,
    /// The report lacks facts that the rules need, so any other finding would be a guess.
    pub are_final: bool,
}

impl StoredFindings {
    /// Gives each finding the fingerprint that it had, which scrubbed or shortened text may not give
    /// again, and drops the guesses.
    pub(crate) fn apply(mut self, findings: &mut Vec<Finding>) {
        findings.retain_mut(|finding| {
            let key = (finding.rule_id, finding.turn, finding.step);
            let stored = self.fingerprints.get_mut(&key).and_then(VecDeque::pop_front);
            if let Some(Some(fingerprint)) = &stored {
                finding.fingerprint.clone_from(fingerprint);
            }
            stored.is_some() || !self.are_final
        });
    }
}
