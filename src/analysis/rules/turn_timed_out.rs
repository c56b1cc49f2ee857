//! A time limit ended the turn.

use super::{Scene, Side, Sighting, TurnRule, quote};
use crate::analysis::blame::blame;
use crate::model::{Category, Status};

pub(super) const RULE: TurnRule =
    TurnRule { id: "turn-timed-out", explained_by: &["tool-loop"], check };

fn check(scene: &Scene) -> Vec<Sighting> {
    let turn = scene.turn;
    if turn.outcome.status != Status::TimedOut {
        return Vec::new();
    }
    let (what, blamed) = match turn.unfinished_calls.first() {
        Some(call) => (
            format!("The turn timed out while {} was running", quote(&call.name)),
            (Side::Tool, "Find out why the call is slow, or give the turn longer."),
        ),
        None if turn.open_requests > 0 => (
            "The turn timed out waiting for the model".to_owned(),
            (Side::Provider, "Retry, or give the turn longer."),
        ),
        None => ("The turn timed out".to_owned(), blame(Some(Category::Timeout))),
    };
    let tool = turn.unfinished_calls.first().map(|call| call.name.to_string());
    vec![Sighting { tool, ..Sighting::of_failure(&what, &turn.outcome, blamed) }]
}
