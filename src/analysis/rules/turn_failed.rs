//! An error ended the turn.

use crate::analysis::advice::advice_for_ending;
use crate::analysis::draft::Draft;
use crate::analysis::rule::{Rule, Scope};
use crate::model::{Phase, RuleId, Status, Turn};

pub(super) const RULE: Rule = Rule { explained_by: &[RuleId::ToolLoop], scope: Scope::Turn(check) };

fn check(turn: &Turn) -> Vec<Draft> {
    let outcome = &turn.outcome;
    let lead = match (outcome.status, outcome.phase) {
        (Status::Failed, Some(Phase::PrepareTurn)) => "The turn failed before the model was asked",
        (Status::Failed, _) => "The turn failed",
        _ => return Vec::new(),
    };
    vec![Draft::of_failure(lead, outcome, advice_for_ending(outcome))]
}
