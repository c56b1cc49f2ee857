//! One tool failed three times with the same error, whatever the arguments and whatever came between.

use std::collections::BTreeMap;

use crate::analysis::draft::{Draft, tool_name};
use crate::analysis::rule::{Rule, Scope};
use crate::analysis::tool_results::{Failed, Recoveries, failed_calls, has_own_fault};
use crate::model::{Conversation, RuleId, Severity, Side, ToolKind, ToolStep};

pub(super) const RULE: Rule = Rule {
    explained_by: &[RuleId::ToolLoop, RuleId::UnknownTool],
    scope: Scope::Conversation(check),
};

const REPEATS: usize = 3;
const ADVICE: &str = "The model is not learning from this error. Have the error or the tool's description say what to change.";

fn check<'a>(conversation: &'a Conversation) -> Vec<(usize, Draft)> {
    let recoveries = Recoveries::of(conversation);
    // For each tool and error, how often it came and where it came last.
    let mut errors = BTreeMap::new();
    for (position, turn) in conversation.turns.iter().enumerate() {
        let stayed_failed =
            |it: &Failed<'a>| !recoveries.worked_later(it.tool, (position, it.step));
        for Failed { step, tool, .. } in failed_calls(turn).filter(is_counted).filter(stayed_failed)
        {
            let key = (tool.call.name.as_str(), without_numbers(tool.output()));
            let (times, last) = errors.entry(key).or_insert((0, (position, step, tool)));
            (*times, *last) = (*times + 1, (position, step, tool));
        }
    }
    let repeated = errors.into_values().filter(|&(times, _)| times >= REPEATS);
    let drafts = repeated.map(|(times, (position, step, tool))| {
        let lead = format!("{} failed {times} times with the same error", tool_name(&tool.call));
        (position, draft(&lead, step, tool))
    });
    drafts.collect()
}

pub(super) fn draft(lead: &str, step: usize, last: &ToolStep) -> Draft {
    Draft::new(Severity::Warning, lead, (Side::Agent, ADVICE)).with_result(step, last)
}

/// It is routine for commands to fail, often with no output by which to tell them apart.
fn is_counted(&Failed { tool, is_denied, .. }: &Failed) -> bool {
    !is_denied && has_own_fault(tool) && tool.call.kind() != ToolKind::Shell
}

fn without_numbers(error: &str) -> String {
    error.chars().filter(|char| !char.is_ascii_digit()).collect()
}
