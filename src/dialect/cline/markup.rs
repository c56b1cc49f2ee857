//! The tags in a message's text. They only look like XML: nothing in them is escaped.

use crate::json::{Text, Value, print};
use crate::model::Call;

/// The tools that a response can call with tags. Any other tag is plain text.
#[rustfmt::skip]
pub(super) const TOOLS: [&str; 36] = [
    "access_mcp_resource", "act_mode_respond", "apply_diff", "apply_patch", "ask_followup_question",
    "attempt_completion", "browser_action", "codebase_search", "condense", "execute_command",
    "fetch_instructions", "generate_explanation", "generate_image", "insert_content",
    "list_code_definition_names", "list_files", "load_mcp_documentation", "new_rule", "new_task",
    "plan_mode_respond", "plan_mode_response", "read_file", "replace_in_file", "report_bug",
    "run_slash_command", "search_and_replace", "search_files", "summarize_task", "switch_mode",
    "update_todo_list", "use_mcp_tool", "use_skill", "use_subagents", "web_fetch", "web_search",
    "write_to_file",
];

/// Arguments that hold free text, in which their own closing tag may stand.
const FREE_TEXT: [&str; 4] = ["content", "diff", "result", "response"];

const PROMPT_TAGS: [&str; 4] = ["task", "user_message", "feedback", "answer"];

/// A response's text, taken apart.
#[derive(Default)]
pub(super) struct Marked {
    pub prose: String,
    pub thoughts: Vec<Text>,
    pub calls: Vec<Call>,
}

impl From<&str> for Marked {
    fn from(mut rest: &str) -> Self {
        // Remembering the tags that never close keeps the search linear.
        let (mut marked, mut unclosed) = (Self::default(), Vec::new());
        while let Some((before, name, after)) = next_tag(rest) {
            let is_known = name == "thinking" || TOOLS.contains(&name);
            let is_open = is_known && !unclosed.contains(&name);
            match is_open.then(|| after.split_once(&format!("</{name}>"))).flatten() {
                Some((inner, after)) => {
                    marked.prose.push_str(before);
                    match name {
                        "thinking" => marked.thoughts.push(inner.trim().into()),
                        _ => {
                            marked.calls.push(Call::new(Some(name.into()), None, arguments(inner)))
                        }
                    }
                    rest = after;
                }
                None => {
                    unclosed.extend(is_open.then_some(name));
                    marked.prose.push_str(&rest[..rest.len() - after.len()]);
                    rest = after;
                }
            }
        }
        marked.prose.push_str(rest);
        marked
    }
}

/// An object of the tags in a call, each with its trimmed text.
fn arguments(mut rest: &str) -> Option<Value> {
    let mut json = String::from("{");
    while let Some((_, name, after)) = next_tag(rest) {
        // The response named the tool's tag before it began the call.
        if TOOLS.contains(&name) {
            rest = after;
            continue;
        }
        let closing = format!("</{name}>");
        let split = match FREE_TEXT.contains(&name) {
            true => after.rsplit_once(&closing),
            false => after.split_once(&closing),
        };
        let value;
        (value, rest) = split.unwrap_or((after, ""));
        json.extend((json.len() > 1).then_some(','));
        print::string(&mut json, name);
        json.push(':');
        print::string(&mut json, value.trim());
    }
    Some(Value::from_json_text((json + "}").into()))
}

/// The trimmed text of the first prompt in `text`. Files that a prompt mentions come after it.
pub(super) fn prompt_in(text: &str) -> Option<&str> {
    // A slash command or a workflow puts its instructions first.
    let mut rest = text.split_once("</explicit_instructions>").map_or(text, |(_, after)| after);
    loop {
        let (_, name, after) = next_tag(rest)?;
        if PROMPT_TAGS.contains(&name) {
            // The real closing tag has a line of its own, unlike one that the prompt quotes.
            let closing = format!("\n</{name}>");
            let split = after.split_once(&closing).or_else(|| after.split_once(&closing[1..]));
            return Some(split?.0.trim());
        }
        rest = after;
    }
}

/// The text before, inside and after the element of this name, which may have attributes.
pub(super) fn split_element<'a>(text: &'a str, name: &str) -> Option<[&'a str; 3]> {
    let (before, rest) = text.split_once(&format!("<{name}"))?;
    let (_attributes, rest) = rest.split_once('>').filter(|_| rest.starts_with([' ', '>']))?;
    let (inner, after) = rest.rsplit_once(&format!("</{name}>"))?;
    Some([before, inner, after])
}

/// The text before the next opening tag, the tag's name, and the text after it.
fn next_tag(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('<').find_map(|(at, _)| {
        let (name, rest) = split_name(&text[at + 1..])?;
        Some((&text[..at], name, rest.strip_prefix('>')?))
    })
}

/// The name of a tool or tag that `text` starts with, and the rest.
pub(super) fn split_name(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '_');
    (rest.len() < text.len()).then(|| text.split_at(text.len() - rest.len()))
}
