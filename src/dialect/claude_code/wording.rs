//! The fixed phrases that Claude Code puts in user messages and tool results.

use super::line::Entry;
use crate::dialect::content::Sorted;
use crate::json::Text;
use crate::model::{ToolFault, ToolStep};

const INTERRUPT: &str = "[Request interrupted by user";

/// A message's text, less the context that the editor and the program put beside it.
pub(super) fn prompt_text(mut blocks: Sorted) -> Option<Text> {
    const INJECTED: &[&str] = &["<ide_opened_file>", "<ide_selection>", "<system-reminder>"];
    blocks.texts.retain(|text| !starts_with_any(text, INJECTED));
    blocks.into_prompt()
}

/// What a message in the user's role is.
pub(super) fn classify(text: Text) -> Entry {
    if text.starts_with(INTERRUPT) {
        Entry::Interrupt
    } else if starts_with_any(&text, &["<local-command-", "<bash-stdout>", "<bash-stderr>"]) {
        // The output of a command that the person ran.
        Entry::Other
    } else if starts_with_any(&text, &["<command-name>", "<command-message>"]) {
        Entry::Tentative(slash_command(&text).unwrap_or(text))
    } else if starts_with_any(&text, &["<bash-input>", "<task-notification>"]) {
        Entry::Tentative(text)
    } else {
        Entry::Prompt(text)
    }
}

/// Claude Code reports a call that it did not run in fixed words.
pub(super) fn fault(step: &ToolStep) -> Option<ToolFault> {
    const REFUSED: &[&str] = &["The user doesn't want to ", INTERRUPT];
    const DENIED: &[&str] = &["Claude requested permissions to ", "Permission to use "];
    let text = step.result.as_ref().filter(|_| step.is_error)?.as_str();
    // An interrupted command keeps its output so far, and the marker follows.
    let is_cut_short = text.lines().next_back().is_some_and(|last| last.starts_with(INTERRUPT));
    if starts_with_any(text, REFUSED) || is_cut_short {
        Some(ToolFault::RefusedByUser)
    } else {
        starts_with_any(text, DENIED).then_some(ToolFault::Denied)
    }
}

/// The result of a failed command begins with its exit code.
pub(super) fn exit_code(step: &ToolStep) -> Option<i64> {
    let text = step.result.as_ref().filter(|_| step.is_error)?.as_str();
    text.strip_prefix("Exit code ")?.lines().next()?.trim().parse().ok()
}

/// The command as it was typed: `/name args`.
fn slash_command(text: &str) -> Option<Text> {
    let between = |open, close| Some(text.split_once(open)?.1.rsplit_once(close)?.0.trim());
    let name = between("<command-name>", "</command-name>")?.trim_start_matches('/');
    let args = between("<command-args>", "</command-args>").unwrap_or_default();
    Some(format!("/{name} {args}").trim_end().into())
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}
