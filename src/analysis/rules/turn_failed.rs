//! An error ended the turn.

use super::{Scene, Sighting, TurnRule};
use crate::analysis::blame::blame;
use crate::model::{Phase, Status};

pub(super) const RULE: TurnRule =
    TurnRule { id: "turn-failed", explained_by: &["tool-loop"], check };

fn check(scene: &Scene) -> Vec<Sighting> {
    let outcome = &scene.turn.outcome;
    let what = match (outcome.status, outcome.phase) {
        (Status::Failed, Some(Phase::PrepareTurn)) => "The turn failed before the model was asked",
        (Status::Failed, _) => "The turn failed",
        _ => return Vec::new(),
    };
    vec![Sighting::of_failure(what, outcome, blame(outcome.category()))]
}
