//! The turn waits for a person. Its open calls are no fault.

use super::{Scene, Sighting, TurnRule, on_status};
use crate::model::Status;

pub(super) const RULE: TurnRule = TurnRule { id: "paused", explained_by: &[], check };

fn check(scene: &Scene) -> Vec<Sighting> {
    on_status(scene, Status::Paused, "The turn is paused, waiting for an answer")
}
