//! The fixed words by which the program's own texts are told from a person's or a model's.

use crate::matching::starts_with_any;
use crate::model::{ToolFault, ToolStep};

pub(super) const CANCELLED: &str = "Request cancelled.";

/// What is saved in the model's role to keep the history in the order that the API demands.
pub(super) const FILLERS: [&str; 2] = [
    "[The previous response was interrupted before it completed.]",
    "Binary content received. Proceeding with analysis.",
];

/// What is saved, for the same reason, as the result of a call that never returned.
pub(super) const LOST_RESULT: &str = "Response was lost or interrupted.";

/// What a message in the user's role is.
pub(super) enum UserText {
    Prompt,
    /// The program may handle it without asking the model.
    Command,
    /// The program asks the model to go on.
    Nudge,
    Context,
}

impl UserText {
    pub(super) fn of(text: &str) -> Self {
        const CONTEXT: &[&str] =
            &["<session_context>", "<hook_context>", "I ran the following shell command:"];
        let text = text.trim();
        let is_last_warning = text.starts_with("You have ")
            && text.contains("You have one final chance to complete the task");
        if starts_with_any(text, CONTEXT) {
            Self::Context
        } else if text.starts_with("System: ") || text == "Please continue." || is_last_warning {
            Self::Nudge
        } else if text.starts_with(['/', '?']) {
            Self::Command
        } else {
            Self::Prompt
        }
    }
}

/// Adds what only the text says of a result of `tool`. A failed command counts as a success.
pub(super) fn explain(mut step: ToolStep, tool: &str) -> ToolStep {
    let text = step.result.as_ref().map_or("", |result| result.as_str());
    if tool == "run_shell_command" {
        step.exit_code = exit_code(text);
    }
    step.fault = step.fault.or(if step.is_error { refusal(text) } else { sub_agent_fault(text) });
    step.is_error |= step.exit_code.is_some_and(|code| code != 0);
    step
}

/// The command's own output comes first, and may hold such a line too.
fn exit_code(result: &str) -> Option<i64> {
    result.lines().rev().find_map(|line| line.strip_prefix("Exit Code: "))?.trim().parse().ok()
}

fn refusal(error: &str) -> Option<ToolFault> {
    const DENIED: [&str; 2] = ["denied by policy", "requires user confirmation"];
    let line = error.lines().next()?;
    if line.starts_with("[Operation Cancelled]") {
        return Some(ToolFault::RefusedByUser);
    }
    let is_denied =
        line.starts_with("Tool execution ") && DENIED.iter().any(|it| line.contains(it));
    is_denied.then_some(ToolFault::Denied)
}

fn sub_agent_fault(result: &str) -> Option<ToolFault> {
    let reason = result.strip_prefix("Subagent '")?.lines().nth(1)?;
    (reason.strip_prefix("Termination Reason: ")? != "GOAL").then_some(ToolFault::Failed)
}
