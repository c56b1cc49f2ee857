//! A policy, a sandbox or the system did not let a call run.

use super::{Scene, Severity, Side, Sighting, TurnRule, error_head, quote};
use crate::model::{ToolFault, ToolStep};

pub(super) const RULE: TurnRule = TurnRule { id: "permission-denied", explained_by: &[], check };

const ADVICE: &str = "Allow the call if the task needs it, or tell the agent not to try.";

fn check(scene: &Scene) -> Vec<Sighting> {
    let is_denied = |(at, tool): &(usize, &ToolStep)| match tool.fault {
        Some(fault) if fault != ToolFault::Failed => fault == ToolFault::Denied,
        // Only the error's words say so, so a tool that worked later gets the benefit of the doubt.
        _ => {
            tool.is_error
                && error_head(tool).contains("permission denied")
                && !scene.recovers(*at, tool)
        }
    };
    let sightings = scene.tool_steps().filter(is_denied).map(|(at, tool)| {
        let message = format!("{} was denied", quote(&tool.call.name));
        Sighting::new(Severity::Warning, message, (Side::Setup, ADVICE)).with_result(at, tool)
    });
    sightings.collect()
}
