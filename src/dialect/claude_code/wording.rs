//! The fixed phrases and tags that Claude Code puts in messages, tool results and notices.

use super::line::Entry;
use crate::dialect::content::Sorted;
use crate::json::Text;
use crate::matching::starts_with_any;
use crate::model::ToolFault;

const INTERRUPT: &str = "[Request interrupted by user";

/// The tags of the context that the editor and the program put beside a prompt.
const CONTEXT: &[&str] = &[
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "local-command-caveat",
];
/// The tags of a command that the person ran.
const COMMAND: &[&str] = &["command-name", "command-message", "command-args", "bash-input"];
/// The tags of what it printed.
const OUTPUT: &[&str] =
    &["local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"];

/// A message's text, less the context that stands before it or in blocks of its own.
pub(super) fn prompt_text(mut blocks: Sorted) -> Option<Text> {
    blocks.texts.retain_mut(|text| {
        if opening_tag(text, &[CONTEXT]).is_some() {
            *text = less_trailing_context(after_elements(text, &[CONTEXT])).into();
        }
        !text.is_empty()
    });
    blocks.into_prompt()
}

/// What a message in the user's role is.
pub(super) fn classify(text: Text) -> Entry {
    if let Some(rest) = text.strip_prefix(INTERRUPT) {
        let prompt = rest.split_once(']').map(|(_, rest)| rest.trim());
        return Entry::Interrupt(prompt.filter(|it| !it.is_empty()).map(Text::from));
    }
    let after_command = after_elements(&text, &[COMMAND]);
    if opening_tag(after_command, &[OUTPUT]).is_some() {
        let prompt = after_elements(after_command, &[OUTPUT, COMMAND, CONTEXT]);
        if !prompt.is_empty() {
            return Entry::Prompt(prompt.into());
        }
    }
    if text.starts_with("<local-command-") {
        Entry::CommandOutput { error: command_error(&text), is_headless: false }
    } else if opening_tag(&text, &[OUTPUT]).is_some() {
        Entry::Other
    } else if starts_with_any(&text, &["<command-name>", "<command-message>"]) {
        Entry::Tentative(slash_command(&text).unwrap_or(text))
    } else if starts_with_any(&text, &["<bash-input>", "<task-notification>"]) {
        Entry::Tentative(text)
    } else {
        Entry::Prompt(text)
    }
}

/// The error in a slash command's output.
pub(super) fn command_error(output: &str) -> Option<Text> {
    let error = output.strip_prefix("<local-command-stderr>")?.trim_end();
    let error = error.trim_end_matches("</local-command-stderr>").trim();
    (!error.is_empty()).then(|| error.into())
}

/// Whether Claude Code's own message asks again because the model said nothing.
pub(super) fn is_nudge(text: &str) -> bool {
    text.starts_with("[Your previous response had no visible output")
}

pub(super) fn is_full_window(error: &str) -> bool {
    ["reached its context window limit", "Autocompact is thrashing"]
        .iter()
        .any(|phrase| error.contains(phrase))
}

pub(super) fn is_blocked_prompt(notice: &str) -> bool {
    notice.starts_with("UserPromptSubmit operation blocked by hook")
}

/// A hook's notice, and the prompt that it quotes.
pub(super) fn split_blocked_prompt(notice: &str) -> (Text, Option<Text>) {
    match notice.split_once("\n\nOriginal prompt: ") {
        Some((notice, prompt)) => (notice.trim_end().into(), Some(prompt.into())),
        None => (notice.into(), None),
    }
}

/// Whether a call's result says only that a sub-agent has begun.
pub(super) fn is_background_launch(result: &str) -> bool {
    result.starts_with("Async agent launched")
}

/// A sub-agent's error without its lead-in, whose "terminated" would pass for a lost connection.
pub(super) fn sub_agent_error(error: Text) -> Text {
    let own = error.strip_prefix("Agent terminated early due to an API error: ");
    own.map(Text::from).unwrap_or(error)
}

/// Claude Code reports a call that it did not run in fixed words.
pub(super) fn fault(error: &str) -> Option<ToolFault> {
    const REFUSED: &[&str] = &["The user doesn't want to ", INTERRUPT];
    const DENIED: &[&str] = &[
        "Claude requested permissions to ",
        "Permission to use ",
        "Qwen Code requires permission to use ",
        "This command requires approval",
        "PreToolUse:",
        "Hook PreToolUse:",
    ];
    // An interrupted command keeps its output so far, and the marker follows.
    let is_cut_short = error.lines().next_back().is_some_and(|last| last.starts_with(INTERRUPT));
    if starts_with_any(error, REFUSED) || is_cut_short {
        Some(ToolFault::RefusedByUser)
    } else {
        starts_with_any(error, DENIED).then_some(ToolFault::Denied)
    }
}

/// The result of a failed command begins with its exit code.
pub(super) fn exit_code(error: &str) -> Option<i64> {
    error.strip_prefix("Exit code ")?.lines().next()?.trim().parse().ok()
}

/// The command as it was typed: `/name args`.
fn slash_command(text: &str) -> Option<Text> {
    let between = |open, close| Some(text.split_once(open)?.1.rsplit_once(close)?.0.trim());
    let name = between("<command-name>", "</command-name>")?.trim_start_matches('/');
    let args = between("<command-args>", "</command-args>").unwrap_or_default();
    Some(format!("/{name} {args}").trim_end().into())
}

/// The one of these tags that `text` opens with.
fn opening_tag(text: &str, tags: &[&[&'static str]]) -> Option<&'static str> {
    let name = text.trim_start().strip_prefix('<')?;
    let opens = |tag: &&str| name.strip_prefix(tag).is_some_and(|rest| rest.starts_with('>'));
    tags.iter().copied().flatten().copied().find(opens)
}

/// What follows the elements with these tags that `text` opens with.
fn after_elements<'a>(mut text: &'a str, tags: &[&[&'static str]]) -> &'a str {
    while let Some(tag) = opening_tag(text, tags) {
        text = after_element(text, tag).trim_start();
    }
    text
}

/// An element can quote another of its kind. One that is never closed takes all the text.
fn after_element<'a>(text: &'a str, tag: &str) -> &'a str {
    let (mut depth, mut rest) = (0_usize, "");
    for (at, name) in text.match_indices(tag) {
        let Some(after) = text[at + name.len()..].strip_prefix('>') else { continue };
        if text[..at].ends_with('<') {
            depth += 1;
        } else if text[..at].ends_with("</") {
            (depth, rest) = (depth - 1, after);
            if depth == 0 {
                break;
            }
        }
    }
    rest
}

fn less_trailing_context(text: &str) -> &str {
    let mut text = text.trim_end();
    while let Some((rest, tag)) = text.strip_suffix('>').and_then(|it| it.rsplit_once("</"))
        && CONTEXT.contains(&tag)
        && let Some((before, _)) = rest.rsplit_once(&format!("<{tag}>"))
    {
        text = before.trim_end();
    }
    text
}
