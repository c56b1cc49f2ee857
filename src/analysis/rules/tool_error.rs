//! A call failed. That is a fault only if its tool never succeeded later in the turn.

use super::{Scene, Severity, Side, Sighting, TurnRule, quote};
use crate::model::ToolFault;

pub(super) const RULE: TurnRule =
    TurnRule { id: "tool-error", explained_by: &["unknown-tool", "permission-denied"], check };

const ADVICE: &str = "Run the tool by hand with the same arguments.";

fn check(scene: &Scene) -> Vec<Sighting> {
    let failed = scene
        .tool_steps()
        .filter(|(_, tool)| tool.is_error || tool.fault == Some(ToolFault::Failed));
    let sightings = failed.map(|(at, tool)| {
        let name = quote(&tool.call.name);
        let (severity, what, blamed) = if tool.fault == Some(ToolFault::RefusedByUser) {
            (Severity::Info, format!("The user refused {name}"), (Side::User, "Nothing to do."))
        } else if scene.recovers(at, tool) {
            (Severity::Info, format!("{name} failed, and worked later"), (Side::Tool, ADVICE))
        } else {
            (Severity::Warning, format!("{name} failed"), (Side::Tool, ADVICE))
        };
        Sighting::new(severity, what, blamed).with_result(at, tool)
    });
    sightings.collect()
}
