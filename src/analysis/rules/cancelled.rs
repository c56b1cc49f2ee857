//! Someone stopped the turn. Its open calls are no fault.

use super::{Scene, Sighting, TurnRule, on_status};
use crate::model::Status;

pub(super) const RULE: TurnRule = TurnRule { id: "cancelled", explained_by: &[], check };

fn check(scene: &Scene) -> Vec<Sighting> {
    on_status(scene, Status::Cancelled, "The turn was cancelled")
}
