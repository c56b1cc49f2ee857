//! The same tool was called with the same arguments three times in a row.

use foldhash::HashMap;

use crate::analysis::draft::{Draft, tool_name};
use crate::analysis::rule::{Rule, Scope};
use crate::model::{Call, Severity, Side, Turn};

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Turn(check) };

const REPEATS: usize = 3;
const ADVICE: &str = "Read what the tool returned: the model is not getting what it needs from it.";

fn check(turn: &Turn) -> Vec<Draft> {
    let steps = turn.steps.iter().enumerate();
    let finished =
        steps.filter_map(|(at, step)| Some((Some(at), &step.branch, &step.tool()?.call)));
    let unfinished = turn.unfinished_calls.iter().map(|call| (None, &turn.branch, call));
    // The calls of parallel agents are mixed in the turn, so each agent's are checked separately.
    let mut sequences: Vec<Vec<_>> = Vec::new();
    let mut by_branch = HashMap::default();
    // A script's calls stand between the model's own, and a script may repeat one on purpose.
    for (step, branch, call) in finished.chain(unfinished).filter(|it| !it.2.is_from_script()) {
        let position = *by_branch.entry(branch).or_insert(sequences.len());
        sequences.resize_with(by_branch.len(), Vec::new);
        sequences[position].push((step, call));
    }
    let streaks =
        sequences.iter().flat_map(|calls| calls.chunk_by(|(_, a), (_, b)| is_repeat(a, b)));
    let describe = |streak: &[(Option<usize>, &Call)]| {
        let (step, call) = *streak.get(REPEATS - 1)?;
        let (name, times) = (tool_name(call), streak.len());
        let lead = format!("{name} was called {times} times running with the same arguments");
        Some(Draft::new(Severity::Warning, lead, (Side::Agent, ADVICE)).about(call, step))
    };
    streaks.filter_map(describe).collect()
}

/// Calls whose arguments are missing, or were replaced by a marker such as `[REDACTED]`, may have
/// differed. They never count as repeats.
fn is_repeat(a: &Call, b: &Call) -> bool {
    let is_known = a.args.as_ref().is_some_and(|args| {
        !args.as_text().is_some_and(|text| text.starts_with('[') || text.contains("REDACTED"))
    });
    is_known && a.name == b.name && a.args == b.args
}
