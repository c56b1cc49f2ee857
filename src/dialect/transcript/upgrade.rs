//! The migration for reports of version 0.1.0, whose turns lack facts that the rules need.
//!
//! Where such a fact mattered, it led to a finding, and is worked out again from that. The wording
//! that this matches is that version's, so it does not follow the rules' own.

use std::iter::repeat_with;

use crate::json::Text;
use crate::model::{Finding, RuleId};
use crate::wire::analysis::{FaultV1, FindingV1, StepV1, TurnV1};
use crate::wire::conversation::{self, StepV1::Tool};

/// Fills in the details of one conversation's turns. Returns whether they needed it.
pub(super) fn upgrade(
    details: &mut [TurnV1],
    turns: &[conversation::TurnV1],
    findings: &[FindingV1],
) -> bool {
    if details.is_empty() || details.iter().any(|turn| turn.steps.is_some()) {
        return false;
    }
    for (details, turn) in details.iter_mut().zip(turns) {
        details.steps = Some(repeat_with(StepV1::default).take(turn.steps.len()).collect());
        details.normal_end = Some(true);
    }
    for finding in findings {
        if let Some(position) = finding.turn.filter(|&position| position < details.len()) {
            recover(finding, &mut details[position], &turns[position]);
        }
    }
    true
}

fn recover(finding: &FindingV1, details: &mut TurnV1, turn: &conversation::TurnV1) {
    let message = &*finding.message;
    let step = finding.step.and_then(|at| turn.steps.get(at));
    let fault = match RuleId::named(&finding.rule) {
        Some(RuleId::PermissionDenied) => Some(FaultV1::Denied),
        Some(RuleId::ToolError) if finding.side == "user" => Some(FaultV1::RefusedByUser),
        Some(RuleId::ToolError) if matches!(step, Some(Tool { error: false, .. })) => {
            Some(FaultV1::Failed)
        }
        Some(RuleId::CutOff) if finding.severity != "info" => {
            details.normal_end = None;
            details.awaits_model = Some(message.ends_with("during a model call"));
            None
        }
        Some(RuleId::TurnTimedOut) => {
            details.awaits_model = Some(message.starts_with("The turn timed out waiting for"));
            None
        }
        Some(RuleId::RetryStorm) => {
            details.retries = message.split(' ').find_map(|word| word.parse().ok());
            details.last_retry_error = Finding::quoted_in(message).map(|it| Text::from(it).into());
            None
        }
        _ => None,
    };
    if let Some(step) = finding.step.and_then(|at| details.steps.as_mut()?.get_mut(at)) {
        step.fault = fault.or(step.fault);
    }
}
