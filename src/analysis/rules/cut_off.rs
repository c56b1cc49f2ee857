//! The recording of a turn just stops, with no call open.

use super::{Scene, Severity, Side, Sighting, TurnRule};
use crate::model::Status;

pub(super) const RULE: TurnRule = TurnRule { id: "cut-off", explained_by: &[], check };

fn check(&Scene { turn, is_last, .. }: &Scene) -> Vec<Sighting> {
    // Parallel agents share the open turn, so one's end lands in another's turn.
    let is_displaced = turn.branch.is_some() && !is_last;
    if turn.outcome.status != Status::Incomplete
        || !turn.unfinished_calls.is_empty()
        || is_displaced
    {
        return Vec::new();
    }
    if turn.outcome.is_normal_end || (turn.is_derived && turn.open_requests == 0) {
        let message = "The turn has no recorded end, which is normal for such a recording";
        return vec![Sighting::new(
            Severity::Info,
            message.into(),
            (Side::Unknown, "Nothing to do."),
        )];
    }
    let when = match turn.steps.last() {
        _ if turn.open_requests > 0 || turn.partial_reply.is_some() => "during a model call",
        Some(step) if step.tool().is_some() => "after a tool's result",
        Some(_) => "after a response",
        None => "before any response",
    };
    let advice = "Check whether the process was killed, or the recording was saved too early.";
    let message = format!("The turn's recording stops {when}");
    vec![Sighting::new(Severity::Warning, message, (Side::Unknown, advice))]
}
