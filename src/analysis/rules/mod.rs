//! The rules, one file each, named after the rule's id.
//!
//! A rule only reports what it sees. `check` gives each draft its place, order and fingerprint.

mod answer_truncated;
mod call_never_returned;
mod cancelled;
mod cut_off;
mod empty_answer;
mod limit_reached;
mod paused;
mod permission_denied;
mod refusal;
mod retry_storm;
mod run_failed;
mod tool_error;
mod tool_loop;
mod turn_failed;
mod turn_stopped;
mod turn_timed_out;
mod unknown_tool;

use super::rule::Rule;
use crate::model::RuleId;

/// The registry. An id that has no line here does not compile.
pub(super) fn rule(id: RuleId) -> Rule {
    match id {
        RuleId::AnswerTruncated => answer_truncated::RULE,
        RuleId::CallNeverReturned => call_never_returned::RULE,
        RuleId::Cancelled => cancelled::RULE,
        RuleId::CutOff => cut_off::RULE,
        RuleId::EmptyAnswer => empty_answer::RULE,
        RuleId::LimitReached => limit_reached::RULE,
        RuleId::Paused => paused::RULE,
        RuleId::PermissionDenied => permission_denied::RULE,
        RuleId::Refusal => refusal::RULE,
        RuleId::RetryStorm => retry_storm::RULE,
        RuleId::RunFailed => run_failed::RULE,
        RuleId::ToolError => tool_error::RULE,
        RuleId::ToolLoop => tool_loop::RULE,
        RuleId::TurnFailed => turn_failed::RULE,
        RuleId::TurnStopped => turn_stopped::RULE,
        RuleId::TurnTimedOut => turn_timed_out::RULE,
        RuleId::UnknownTool => unknown_tool::RULE,
    }
}
