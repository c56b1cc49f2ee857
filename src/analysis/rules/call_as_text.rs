//! The model wrote a call into its text, where nothing ran it.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::analysis::draft::Draft;
use crate::analysis::prose::outside_code;
use crate::analysis::rule::{Rule, Scope};
use crate::matching::starts_with_any;
use crate::model::{Conversation, Severity, Side, Turn};

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Conversation(check) };

/// The markup with which model families begin a call.
#[rustfmt::skip]
const MARKUP: [&str; 10] = [
    "<tool_call>", "<function_calls>", "<function=", "<invoke name=", "[TOOL_CALLS]", "<|python_tag|>",
    "<|tool_call", "<｜tool▁call", "<｜DSML｜", "to=functions.",
];
/// How a prompt begins if the host does read calls from text, and passes their results back like this.
const RESULTS: [&str; 4] = ["<tool_res", "<function_results", "[TOOL_RESULTS]", "Observation:"];
const ADVICE: &str = "Check that the server parses this model's calls, and that the tools are passed as tools and not in the prompt.";

fn check(conversation: &Conversation) -> Vec<(usize, Draft)> {
    let mut drafts = Vec::new();
    for (position, turn) in conversation.turns.iter().enumerate() {
        let next_prompt = conversation.turns.get(position + 1).and_then(|next| next.user.as_ref());
        let was_run = next_prompt.is_some_and(|it| starts_with_any(it.trim_start(), &RESULTS));
        for (step, text) in texts_without_calls(turn).filter(|_| !was_run) {
            if has_markup(text) || ends_in_json_call(text, conversation) {
                drafts.push((position, draft(step)));
            }
        }
    }
    drafts
}

pub(super) fn draft(step: usize) -> Draft {
    let lead = "The model wrote a call as text, so it never ran";
    Draft { step: Some(step), ..Draft::new(Severity::Warning, lead, (Side::Setup, ADVICE)) }
}

fn texts_without_calls(turn: &Turn) -> impl Iterator<Item = (usize, &str)> {
    turn.steps.iter().enumerate().filter_map(|(at, step)| {
        let response = step.assistant().filter(|response| response.call_count() == 0)?;
        let next = turn.steps.get(at + 1);
        let is_last_word = next.map_or(turn.unfinished_calls.is_empty(), |it| it.tool().is_none());
        is_last_word.then_some((at, response.content.as_str()))
    })
}

/// An answer that only names a tag has it in backticks, or goes on in words.
fn has_markup(text: &str) -> bool {
    let is_call = |piece: &str, markup: &str| {
        piece.split_once(markup).is_some_and(|(_, after)| {
            let is_whole = markup.ends_with(['>', ']']);
            !is_whole
                || after.is_empty()
                || !after.starts_with([' ', '.', ',', ')'])
                || after.trim_start().starts_with(['{', '[', '<'])
        })
    };
    // Nearly every answer ends here. All markup has a `<`, or else one of these.
    if !text.contains('<') && !text.contains("[TOOL") && !text.contains("to=") {
        return false;
    }
    let lines = outside_code(text).filter(|line| line.contains(['<', '[', '=']));
    let mut pieces = lines.flat_map(|line| line.split('`').step_by(2));
    pieces.any(|piece| MARKUP.iter().any(|markup| is_call(piece, markup)))
}

#[derive(Deserialize)]
struct JsonCall {
    name: String,
    #[serde(rename = "arguments", alias = "parameters")]
    _arguments: IgnoredAny,
    /// Only the definition of a tool has one.
    description: Option<IgnoredAny>,
}

/// An agent may be asked to answer in JSON, so this counts only if the object names one of its tools.
/// Where the recording lists none, the object must be all that it said.
fn ends_in_json_call(text: &str, conversation: &Conversation) -> bool {
    let text = text.trim().trim_end_matches("```").trim_end();
    if !text.ends_with('}') {
        return false;
    }
    let start = text.rfind("\n{").map(|at| at + 1).or_else(|| text.find('{')).unwrap_or(0);
    let (before, object) = text.split_at(start);
    let Ok(JsonCall { name, description: None, .. }) = serde_json::from_str(object) else {
        return false;
    };
    match &conversation.advertised_tools {
        Some(offered) => offered.contains(&name),
        None if matches!(before.trim(), "" | "```" | "```json") => true,
        None => conversation.turns.iter().any(|turn| turn.tools.contains(&name)),
    }
}
