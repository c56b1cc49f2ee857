//! A call failed. That is a warning, unless the user refused it, the tool succeeded later in the turn,
//! or it ran a command: a failing test or a search with no match is what the agent wanted to learn.

use crate::analysis::draft::{Draft, tool_name};
use crate::analysis::rule::{Rule, Scope};
use crate::analysis::tool_results::Successes;
use crate::model::{RuleId, Severity, Side, ToolFault, ToolKind, Turn};

pub(super) const RULE: Rule = Rule {
    explained_by: &[RuleId::UnknownTool, RuleId::PermissionDenied],
    scope: Scope::Turn(check),
};

const ADVICE: &str = "Run the tool by hand with the same arguments.";

fn check(turn: &Turn) -> Vec<Draft> {
    let successes = Successes::of(turn);
    let failed = turn
        .tool_steps()
        .filter(|(_, tool)| tool.is_error || tool.fault == Some(ToolFault::Failed));
    let drafts = failed.map(|(at, tool)| {
        let name = tool_name(&tool.call);
        let (severity, lead, advice) = if tool.fault == Some(ToolFault::RefusedByUser) {
            (Severity::Info, format!("The user refused {name}"), (Side::User, "Nothing to do."))
        } else if successes.after(at, tool) {
            (Severity::Info, format!("{name} failed, and worked later"), (Side::Tool, ADVICE))
        } else if tool.call.kind() == ToolKind::Shell {
            (Severity::Info, format!("{name} failed"), (Side::Tool, ADVICE))
        } else {
            (Severity::Warning, format!("{name} failed"), (Side::Tool, ADVICE))
        };
        Draft::new(severity, lead, advice).with_result(at, tool)
    });
    drafts.collect()
}
