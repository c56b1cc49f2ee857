//! The model or a filter declined to answer.

use super::{Scene, Severity, Sighting, TurnRule};
use crate::analysis::blame::blame;
use crate::model::Category;

pub(super) const RULE: TurnRule = TurnRule { id: "refusal", explained_by: &[], check };

fn check(&Scene { turn, .. }: &Scene) -> Vec<Sighting> {
    let category = turn.outcome.category();
    if category != Some(Category::ContentRefusal) {
        return Vec::new();
    }
    let message = "The model or a content filter declined to answer".to_owned();
    vec![Sighting::new(Severity::Warning, message, blame(category)).at_last_response(turn)]
}
