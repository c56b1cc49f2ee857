//! Bedrock's Converse API, whose blocks have one key and no `type`.

use serde::Deserialize;

use super::fact::{Fact, set_keys};
use super::message::{self, Message, Role};
use crate::json::{Text, Value};
use crate::model::{Call, ToolStep, Usage};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    tool_use: Option<ToolUse>,
    tool_result: Option<ToolResult>,
    reasoning_content: Option<Reasoning>,
    citations_content: Option<Cited>,
    guard_content: Option<Guarded>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolUse {
    tool_use_id: Option<Text>,
    name: Option<Text>,
    input: Option<Value>,
    r#type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    tool_use_id: Option<Text>,
    #[serde(default)]
    content: Vec<Value>,
    status: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reasoning {
    reasoning_text: Option<Written>,
}

#[derive(Deserialize)]
struct Cited {
    content: Vec<Written>,
}

#[derive(Deserialize)]
struct Guarded {
    text: Option<Written>,
}

#[derive(Deserialize)]
struct Written {
    text: Text,
}

#[derive(Deserialize)]
struct Output {
    #[serde(alias = "json")]
    text: Value,
}

/// `None` for `{"text": …}` too, which is read as Gemini's.
pub(super) fn block(block: &Value) -> Option<Fact> {
    let parsed = || block.parse::<Block>();
    Some(match set_keys(block).next()? {
        "toolUse" => {
            let ToolUse { tool_use_id, name, input, r#type } = parsed()?.tool_use?;
            let call = Call::new(name, tool_use_id, input);
            let is_run_by_server = r#type.as_deref() == Some("server_tool_use");
            if is_run_by_server { Fact::ServerCall(call) } else { Fact::Call(call) }
        }
        "toolResult" => {
            let ToolResult { tool_use_id, content, status } = parsed()?.tool_result?;
            let step = ToolStep::answering(tool_use_id, Some(result_in(content)), false);
            step.with_error_flag(status.map(|status| status == "error")).into()
        }
        "reasoningContent" => {
            let written = parsed()?.reasoning_content?.reasoning_text;
            written.map_or(Fact::NOTHING, |it| Fact::Thought(it.text))
        }
        "citationsContent" => {
            let texts = parsed()?.citations_content?.content.into_iter();
            Fact::Several(texts.map(|it| Fact::Fragment(it.text)).collect())
        }
        "guardContent" => {
            let written = parsed()?.guard_content?.text;
            written.map_or(Fact::Attachment("image"), |it| Fact::Text(it.text))
        }
        "image" => Fact::Attachment("image"),
        "document" | "searchResult" => Fact::Attachment("document"),
        "audio" => Fact::Attachment("audio"),
        "video" => Fact::Attachment("video"),
        "cachePoint" | "toolAddition" | "toolRemoval" => Fact::NOTHING,
        _ => return None,
    })
}

/// A lone block of JSON stays a value. Several blocks get a line each.
fn result_in(content: Vec<Value>) -> Value {
    let shown = |block: Value| match block.parse::<Output>() {
        Some(output) => output.text,
        None => format!("[{}]", set_keys(&block).next().unwrap_or("unknown")).into(),
    };
    match <[Value; 1]>::try_from(content) {
        Ok([only]) => shown(only),
        Err(all) => Text::join(all.into_iter().map(|it| shown(it).into_text()), "\n").into(),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response {
    output: ResponseOutput,
    stop_reason: Option<Text>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct ResponseOutput {
    message: message::Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
}

impl From<Response> for Message {
    fn from(Response { output, stop_reason, usage }: Response) -> Self {
        let usage = usage.map(|tokens| {
            Usage::of_tokens(tokens.input_tokens, tokens.output_tokens)
                .with_cache(tokens.cache_read_input_tokens, tokens.cache_write_input_tokens)
                .with_cache_apart()
        });
        let about = Fact::all([stop_reason.map(Fact::StopReason), usage.map(Fact::usage)]);
        Role::Assistant.says(output.message.into_facts().into_iter().chain([about]))
    }
}
