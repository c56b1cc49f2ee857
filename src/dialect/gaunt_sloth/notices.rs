//! The notices that the runtime gives in place of an answer.
//!
//! Such a turn counts as `ok`, and most files keep no `terminationReason`. The notice is then the only
//! sign that the model did not finish.

use crate::build::Ending;
use crate::json::Text;
use crate::model::{Basis, Category, Outcome, Status, Termination};

const REFUSAL: &str = "The model declined to respond";
const TOOL_EXCEPTION: &str = "Tool execution failed: ";
const INTERRUPTION: &str = "Interrupted by user.";
const GUARD: &str = "Stopped after ";

/// The reason that a notice in this answer stands for.
pub(super) fn reason_in(answer: &str) -> Option<Termination> {
    if tool_exception_in(answer).is_some() {
        Some(Termination::new(Category::ToolError, Basis::Error).with_detail("ToolException"))
    } else if answer == INTERRUPTION {
        Some(Termination::new(Category::Cancelled, Basis::Control))
    } else if answer.contains(REFUSAL) {
        Some(Termination::new(Category::ContentRefusal, Basis::FinishReason))
    } else {
        // A streamed answer has all of the turn's earlier text before the notice.
        answer.match_indices(GUARD).find_map(|(at, _)| guard(&answer[at + GUARD.len()..]))
    }
}

pub(super) fn tool_exception_in(answer: &str) -> Option<Text> {
    answer.strip_prefix(TOOL_EXCEPTION).map(Text::from)
}

/// The detail is worded as in a recorded reason, so that both give one fingerprint.
fn guard(notice: &str) -> Option<Termination> {
    let rest = notice.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let count = Some(&notice[..notice.len() - rest.len()]).filter(|count| !count.is_empty())?;
    let (category, detail) = if rest.starts_with(" consecutive failed tool calls to avoid") {
        (Category::ToolErrorBudget, format!("{count} consecutive tool errors"))
    } else {
        let (tool, rest) = rest.strip_prefix(" identical calls to the `")?.split_once('`')?;
        rest.strip_prefix(" tool with the same arguments")?;
        (Category::ToolLoopGuard, format!("{count} identical calls to {tool}"))
    };
    Some(Termination::new(category, Basis::Control).with_detail(detail))
}

/// The ending of a turn of a dump that stops at this reply.
pub(super) fn ending_at(reply: Option<Text>) -> Ending {
    let termination = reply.as_deref().and_then(reason_in);
    let error = reply.as_deref().and_then(tool_exception_in);
    Ending::new(Outcome { termination, error, ..Status::Completed.into() }, reply)
}
