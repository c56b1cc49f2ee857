//! The model called a tool that does not exist.

use super::{Scene, Severity, Side, Sighting, TurnRule, error_head, quote};
use crate::model::ToolStep;

pub(super) const RULE: TurnRule = TurnRule { id: "unknown-tool", explained_by: &[], check };

const PHRASES: [&str; 6] = [
    "unknown tool",
    "no such tool",
    "tool not found",
    "not a valid tool",
    "unsupported call",
    "unknown function",
];
/// What dialects call a tool whose call was not recorded.
const NAMELESS: [&str; 2] = ["unknown", "unknown-tool"];
const ADVICE: &str = "Check that the prompt names only tools that are on offer.";

fn check(scene: &Scene) -> Vec<Sighting> {
    let is_unknown = |tool: &ToolStep| {
        let name = tool.call.name.as_str();
        let is_unlisted = scene.offered.is_some_and(|offered| !offered.contains(name));
        let head = error_head(tool);
        PHRASES.iter().any(|phrase| head.contains(phrase))
            || (is_unlisted
                && !NAMELESS.contains(&name)
                && tool.fault.is_none()
                && !scene.ever_works(tool))
    };
    let unknown = scene.tool_steps().filter(|(_, tool)| tool.is_error && is_unknown(tool));
    let sightings = unknown.map(|(at, tool)| {
        let message =
            format!("The model called {}, which is not a known tool", quote(&tool.call.name));
        Sighting::new(Severity::Warning, message, (Side::Agent, ADVICE)).about(&tool.call, Some(at))
    });
    sightings.collect()
}
