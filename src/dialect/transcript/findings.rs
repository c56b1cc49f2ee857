//! Sorts a report's findings by conversation, and takes the failures outside any turn from them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};

use super::stamp;
use crate::build::ConversationBuilder;
use crate::json::Text;
use crate::model::{
    Basis, Finding, Outcome, RuleId, Severity, Status, StoredFinding, StoredFindings, Termination,
};
use crate::wire::analysis::FindingV1;

/// The findings of one conversation.
#[derive(Default)]
pub(super) struct Findings<'a> {
    pub of_turns: Vec<FindingV1<'a>>,
    pub failures: VecDeque<Failure<'a>>,
    /// The failures of the runs in which nothing was said, between this conversation and the next.
    pub later: Option<Box<Self>>,
}

/// A failure outside any turn. A report has it only as a finding.
pub(super) struct Failure<'a> {
    finding: FindingV1<'a>,
    /// Enough turns to keep it in its place among the findings.
    pub after_turns: usize,
}

impl<'a> Findings<'a> {
    /// The findings of each of `ids`, and the failures that come before them all.
    pub(super) fn by_conversation(
        all: Vec<FindingV1<'a>>,
        ids: &HashSet<&str>,
    ) -> (HashMap<String, Self>, Option<Box<Self>>) {
        let (mut by_id, mut first) = (HashMap::<String, Self>::new(), None);
        let mut latest = None;
        for finding in all {
            let id = finding.conversation.as_deref().and_then(|id| ids.get(id).copied());
            latest = id.or(latest);
            let of_latest = latest.map(|id| by_id.entry(id.to_owned()).or_default());
            let is_failure = finding.rule == RuleId::RunFailed.as_str();
            match (of_latest, id.is_some(), is_failure) {
                (Some(own), true, true) => own.add_failure(finding),
                (Some(own), true, false) => own.of_turns.push(finding),
                (earlier, _, true) => {
                    let silent = earlier.map_or(&mut first, |earlier| &mut earlier.later);
                    silent.get_or_insert_default().add_failure(finding);
                }
                (_, _, false) => {}
            }
        }
        (by_id, first)
    }

    fn add_failure(&mut self, finding: FindingV1<'a>) {
        let last_turn = self.of_turns.last().and_then(|earlier| earlier.turn);
        let after_turns = last_turn.map_or(0, |turn| turn.saturating_add(1));
        self.failures.push_back(Failure { finding, after_turns });
    }

    pub(super) fn stored(&self, are_final: bool) -> StoredFindings {
        let mut stored = StoredFindings { are_final, ..StoredFindings::default() };
        for finding in self.of_turns.iter().chain(self.failures.iter().map(|it| &it.finding)) {
            if let Some(rule) = RuleId::named(&finding.rule) {
                let fingerprint = Some(&*finding.fingerprint).filter(|it| is_fingerprint(it));
                let severities = [Severity::Info, Severity::Warning, Severity::Error];
                let alike = stored.by_key.entry((rule, finding.turn, finding.step));
                alike.or_default().push_back(StoredFinding {
                    fingerprint: fingerprint.map(str::to_owned),
                    severity: severities.into_iter().find(|it| it.as_str() == finding.severity),
                    lead: Finding::lead_and_quote(&finding.message).0.to_owned(),
                    origin: finding.origin.as_ref().map(Into::into),
                    origin_left_out: finding.origin_left_out.as_deref().map(str::to_owned),
                });
            }
        }
        stored
    }
}

impl Failure<'_> {
    pub(super) fn add_to(self, builder: &mut ConversationBuilder) {
        let FindingV1 { message, category, time, version, .. } = self.finding;
        let outcome = Outcome {
            error: Finding::quoted_in(&message).map(Text::from),
            termination: category.map(|category| Termination::new(category, Basis::Error)),
            ..Status::Failed.into()
        };
        builder.meta.version = version.map(Cow::into_owned);
        builder.at(stamp(&builder.source, time)).fail_run(outcome);
    }
}

/// Views print a fingerprint unmasked, so no other text may pass for one.
fn is_fingerprint(text: &str) -> bool {
    let hash = text.strip_prefix("v1-").or(text.strip_prefix("v2-")).unwrap_or_default();
    hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}
