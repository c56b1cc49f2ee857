//! The rules, one file each, named after the rule's id.
//!
//! A rule only reports what it sees. `check` gives each draft its place, order and fingerprint.

mod answer_truncated;
mod call_as_text;
mod call_never_returned;
mod cancelled;
mod cut_off;
mod differs_from_good;
mod empty_answer;
mod gave_up;
mod history_poisoned;
mod limit_reached;
mod paused;
mod permission_denied;
mod refusal;
mod repeated_error;
mod retry_storm;
mod run_failed;
mod server_unavailable;
mod tool_error;
mod tool_loop;
mod turn_failed;
mod turn_stopped;
mod turn_timed_out;
mod unknown_tool;

use super::draft::Draft;
use super::rule::Rule;
use crate::model::{RuleId, Turn};

/// The registry. An id that has no line here does not compile.
pub(super) fn rule(id: RuleId) -> Rule {
    match id {
        RuleId::AnswerTruncated => answer_truncated::RULE,
        RuleId::CallAsText => call_as_text::RULE,
        RuleId::CallNeverReturned => call_never_returned::RULE,
        RuleId::Cancelled => cancelled::RULE,
        RuleId::CutOff => cut_off::RULE,
        RuleId::DiffersFromGood => differs_from_good::RULE,
        RuleId::EmptyAnswer => empty_answer::RULE,
        RuleId::GaveUp => gave_up::RULE,
        RuleId::HistoryPoisoned => history_poisoned::RULE,
        RuleId::LimitReached => limit_reached::RULE,
        RuleId::Paused => paused::RULE,
        RuleId::PermissionDenied => permission_denied::RULE,
        RuleId::Refusal => refusal::RULE,
        RuleId::RepeatedError => repeated_error::RULE,
        RuleId::RetryStorm => retry_storm::RULE,
        RuleId::RunFailed => run_failed::RULE,
        RuleId::ServerUnavailable => server_unavailable::RULE,
        RuleId::ToolError => tool_error::RULE,
        RuleId::ToolLoop => tool_loop::RULE,
        RuleId::TurnFailed => turn_failed::RULE,
        RuleId::TurnStopped => turn_stopped::RULE,
        RuleId::TurnTimedOut => turn_timed_out::RULE,
        RuleId::UnknownTool => unknown_tool::RULE,
    }
}

/// What a rule would report at this place, for the rules that need other turns to tell whether they
/// fire. A lead that counts those turns is left empty.
pub(super) fn draft_unchecked(id: RuleId, turn: &Turn, step: Option<usize>) -> Option<Draft> {
    match (id, step) {
        (RuleId::CallAsText, Some(step)) => Some(call_as_text::draft(step)),
        (RuleId::HistoryPoisoned, None) => Some(history_poisoned::draft("", &turn.outcome)),
        (RuleId::RepeatedError, Some(step)) => {
            Some(repeated_error::draft("", step, turn.steps[step].tool()?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::{Knowledge, analyse};
    use crate::build::{ConversationBuilder, Ending, Endings};
    use crate::model::Category::{self, *};
    use crate::model::{Basis, Outcome, Severity, Status, Termination};
    use crate::place::Place;

    /// The gravest finding on a turn that ends so, in a recording that excuses all that it can.
    fn gravest(status: Status, category: Category) -> Option<Severity> {
        let mut builder = ConversationBuilder::new(Place::file(&"a".into()), Endings::Recorded);
        builder.meta.is_content_withheld = true;
        builder.prompt(Some("Go".into()));
        let termination = Some(Termination::new(category, Basis::Control));
        let outcome = Outcome { termination, is_normal_end: true, ..status.into() };
        builder.end(Ending::new(outcome, Some("Done".into())));
        let conversation = builder.finish("conv-1".into(), "test");
        let findings = analyse(&mut [conversation], &Knowledge::default());
        findings.iter().map(|finding| finding.severity).max()
    }

    #[test]
    fn only_the_normal_ending_has_no_finding() {
        use Severity::{Error, Info, Warning};
        for category in Category::ALL {
            let (of_completed, of_incomplete) = match category {
                Completed => (None, Info),
                Cancelled | Suspended => (Some(Info), Warning),
                _ => (Some(Warning), Warning),
            };
            assert_eq!(gravest(Status::Completed, category), of_completed, "{category:?}");
            for (status, least) in [
                (Status::Incomplete, of_incomplete),
                (Status::Failed, Error),
                (Status::TimedOut, Error),
                (Status::Cancelled, Info),
                (Status::Paused, Info),
            ] {
                assert!(gravest(status, category) >= Some(least), "{status:?} {category:?}");
            }
        }
    }
}
