//! The same tool was called with the same arguments three times running.

use foldhash::HashMap;

use super::{Scene, Severity, Side, Sighting, TurnRule, quote};
use crate::model::Call;

pub(super) const RULE: TurnRule = TurnRule { id: "tool-loop", explained_by: &[], check };

const REPEATS: usize = 3;
const ADVICE: &str = "Read what the tool returned: the model is not getting what it needs from it.";

fn check(scene: &Scene) -> Vec<Sighting> {
    let steps = scene.turn.steps.iter().enumerate();
    let finished =
        steps.filter_map(|(at, step)| Some((Some(at), &step.branch, &step.tool()?.call)));
    let unfinished =
        scene.turn.unfinished_calls.iter().map(|call| (None, &scene.turn.branch, call));
    // Parallel agents each have a sequence of their own.
    let mut sequences: Vec<Vec<_>> = Vec::new();
    let mut by_branch = HashMap::default();
    for (step, branch, call) in finished.chain(unfinished) {
        let position = *by_branch.entry(branch).or_insert(sequences.len());
        sequences.resize_with(by_branch.len(), Vec::new);
        sequences[position].push((step, call));
    }
    let streaks =
        sequences.iter().flat_map(|calls| calls.chunk_by(|(_, a), (_, b)| is_repeat(a, b)));
    let sighting = |streak: &[(Option<usize>, &Call)]| {
        let (step, call) = *streak.get(REPEATS - 1)?;
        let (name, times) = (quote(&call.name), streak.len());
        let message = format!("{name} was called {times} times running with the same arguments");
        Some(Sighting::new(Severity::Warning, message, (Side::Agent, ADVICE)).about(call, step))
    };
    streaks.filter_map(sighting).collect()
}

/// Arguments that were not recorded, or only as a marker such as `[REDACTED]`, prove nothing.
fn is_repeat(a: &Call, b: &Call) -> bool {
    let is_known = a.args.as_ref().is_some_and(|args| {
        !args.as_text().is_some_and(|text| text.starts_with('[') || text.contains("REDACTED"))
    });
    is_known && a.name == b.name && a.args == b.args
}
