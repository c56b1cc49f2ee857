//! A policy, a sandbox or the system did not let a call run.

use crate::analysis::draft::{Draft, tool_name};
use crate::analysis::rule::{Rule, Scope};
use crate::analysis::tool_results::{Successes, error_start};
use crate::model::{Severity, Side, ToolFault, ToolStep, Turn};

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Turn(check) };

const ADVICE: &str = "Allow the call if the task needs it, or tell the agent not to try.";

fn check(turn: &Turn) -> Vec<Draft> {
    let successes = Successes::of(turn);
    let is_denied = |&(at, tool): &(usize, &ToolStep)| match tool.fault {
        Some(fault) if fault != ToolFault::Failed => fault == ToolFault::Denied,
        // The format does not mark a denial, so the error's text is the only evidence. That is
        // weak, and does not count if the same tool succeeded later.
        _ => {
            tool.is_error
                && error_start(tool).contains("permission denied")
                && !successes.after(at, tool)
        }
    };
    let drafts = turn.tool_steps().filter(is_denied).map(|(at, tool)| {
        let lead = format!("{} was denied", tool_name(&tool.call));
        Draft::new(Severity::Warning, lead, (Side::Setup, ADVICE)).with_result(at, tool)
    });
    drafts.collect()
}
