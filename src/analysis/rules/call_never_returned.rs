//! The recording of a turn stops while a call is open.

use super::{Scene, Severity, Side, Sighting, TurnRule, quote};
use crate::model::Status;
use crate::words::counted;

pub(super) const RULE: TurnRule = TurnRule { id: "call-never-returned", explained_by: &[], check };

const ADVICE: &str =
    "Run the tool by hand with the same arguments, and check whether the process was killed.";

fn check(scene: &Scene) -> Vec<Sighting> {
    let (Status::Incomplete, [first, others @ ..]) =
        (scene.turn.outcome.status, &scene.turn.unfinished_calls[..])
    else {
        return Vec::new();
    };
    let mut message = format!("The call to {} never returned", quote(&first.name));
    if !others.is_empty() {
        message += &format!(", nor did {}", counted(others.len(), "other call"));
    }
    vec![Sighting::new(Severity::Error, message, (Side::Tool, ADVICE)).about(first, None)]
}
