//! The words in which a task's history gives a tool's result, and says that the tool failed.

use super::markup::split_name;
use crate::json::Text;
use crate::matching::starts_with_any;
use crate::model::{ToolFault, ToolStep};

/// The tool that a leading `[tool …] Result:` names, and the text after that header.
pub(super) fn split_header(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_name(text.strip_prefix('[')?)?;
    let (subject, result) = rest.split_once("] Result:")?;
    let result = result.strip_prefix(['\n', ' ']).unwrap_or(result);
    (subject.is_empty() || subject.starts_with(' ')).then_some((name, result))
}

/// The step for what the tool of this name returned. `flag` is a native result's `is_error`.
pub(super) fn tool_step(tool: &str, text: Text, flag: Option<bool>) -> ToolStep {
    const ERRORS: [&str; 3] =
        ["The tool execution failed", "Command failed with exit code", r#"{"status":"error""#];
    const REFUSALS: [&str; 2] = ["The user denied", r#"{"status":"denied""#];
    const BLOCKS: [&str; 3] =
        ["by the .clineignore file", "by the .rooignore file", "by .rooignore"];

    let exit_code = (tool == "execute_command").then(|| exit_code(&text)).flatten();
    let is_error = starts_with_any(&text, &ERRORS);
    let says_blocked = |line: &str| BLOCKS.iter().any(|words| line.contains(words));
    let fault = if starts_with_any(&text, &REFUSALS) {
        Some(ToolFault::RefusedByUser)
    } else {
        (is_error && text.lines().take(3).any(says_blocked)).then_some(ToolFault::Denied)
    };
    let has_failed = is_error || fault.is_some() || exit_code.is_some_and(|code| code != 0);
    ToolStep { result: Some(text.into()), exit_code, fault, ..ToolStep::default() }
        .with_error_flag(has_failed.then_some(true).or(flag))
}

/// Only what stands above the command's own output counts.
fn exit_code(result: &str) -> Option<i64> {
    const CLINE: [&str; 2] =
        ["Command failed with exit code ", "Command executed successfully (exit code "];
    let of_roo = || Some(result.split_once("\nOutput")?.0.split_once("Exit code: ")?.1);
    let rest = CLINE.iter().find_map(|lead| result.strip_prefix(lead)).or_else(of_roo)?;
    rest.split(|it: char| !it.is_ascii_digit() && it != '-').next()?.parse().ok()
}
