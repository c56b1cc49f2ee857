//! The answer stopped at the model's output limit.

use super::{Scene, Severity, Sighting, TurnRule};
use crate::analysis::blame::blame;
use crate::model::Category;

pub(super) const RULE: TurnRule = TurnRule { id: "answer-truncated", explained_by: &[], check };

fn check(&Scene { turn, .. }: &Scene) -> Vec<Sighting> {
    let category = turn.outcome.category();
    if category != Some(Category::OutputTruncated) {
        return Vec::new();
    }
    // A bare model call gave nobody an answer, and its caller may have capped it on purpose.
    let is_bare_call = turn.is_derived && turn.final_answer.is_none();
    let severity = if is_bare_call { Severity::Info } else { Severity::Warning };
    let message = "The response was cut short at the output limit".to_owned();
    vec![Sighting::new(severity, message, blame(category)).at_last_response(turn)]
}
