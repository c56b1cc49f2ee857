//! The `ai.*` attributes that Vercel's AI SDK writes up to version 6, in the shape of the current
//! conventions.

use std::collections::HashSet;

use serde::Deserialize;

use super::attributes::Attributes;
use super::message::{Message, Part, Request, Role, ToolResult};
use super::model::Detail;
use super::operation::{Library, Operation};
use super::span::Span;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Text, TextOr, Value};

/// What the conventions call the operation that has this `ai.operationId`.
pub(super) fn operation_name(id: &str) -> &str {
    match id {
        "ai.generateText" | "ai.streamText" | "ai.generateObject" | "ai.streamObject" => {
            "invoke_agent"
        }
        "ai.toolCall" => "execute_tool",
        _ if id.ends_with(".doGenerate") || id.ends_with(".doStream") => "chat",
        _ => id,
    }
}

/// `ai.prompt`: what the program passed to the SDK.
#[derive(Deserialize)]
pub(super) struct Prompt {
    prompt: Option<TextOr<SdkMessage>>,
    messages: Option<Vec<SdkMessage>>,
}

#[derive(Deserialize)]
pub(super) struct SdkMessage {
    role: Role,
    content: Option<TextOr<SdkPart>>,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "kebab-case")]
enum SdkPart {
    Text {
        text: Option<Text>,
    },
    #[serde(alias = "redacted-reasoning")]
    Reasoning {
        text: Option<Text>,
    },
    ToolCall(SdkCall),
    ToolResult(SdkResult),
    #[serde(rename = "file", alias = "image")]
    #[serde(alias = "tool-approval-request", alias = "tool-approval-response")]
    NoText,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SdkCall {
    tool_call_id: Option<Text>,
    tool_name: Option<Text>,
    #[serde(alias = "args")]
    input: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SdkResult {
    tool_call_id: Option<Text>,
    output: Option<SdkOutput>,
    /// Up to version 4.
    result: Option<Value>,
}

#[derive(Deserialize)]
struct SdkOutput {
    r#type: String,
    #[serde(default, deserialize_with = "json::present", alias = "reason")]
    value: Option<Value>,
}

impl Prompt {
    pub(super) fn into_messages(self) -> Vec<Message> {
        match self.prompt.or(self.messages.map(TextOr::Parts)) {
            Some(TextOr::Parts(list)) => messages(list),
            Some(TextOr::Text(text)) => {
                messages(vec![SdkMessage { role: Role::User, content: Some(TextOr::Text(text)) }])
            }
            None => Vec::new(),
        }
    }
}

pub(super) fn messages(list: Vec<SdkMessage>) -> Vec<Message> {
    let message = |SdkMessage { role, content }| {
        let parts = match content {
            Some(TextOr::Parts(parts)) => parts.into_iter().map(Part::from).collect(),
            Some(TextOr::Text(text)) => vec![Part::Text { content: Some(text) }],
            None => Vec::new(),
        };
        Message { role, parts, finish_reason: None }
    };
    list.into_iter().map(message).collect()
}

/// `None` if the span has no part of a response.
pub(super) fn output(attributes: &Attributes, calls: Vec<SdkCall>) -> Option<Message> {
    let reasoning = attributes.text(&["ai.response.reasoning"]);
    let text = attributes.value(&["ai.response.text", "ai.response.object"]);
    let mut parts = Vec::from_iter(reasoning.map(|it| Part::Reasoning { content: Some(it) }));
    parts.extend(text.map(|it| Part::Text { content: Some(it.into_text()) }));
    parts.extend(calls.into_iter().map(|call| Part::from(SdkPart::ToolCall(call))));
    (!parts.is_empty()).then(|| Message { parts, ..Message::default() })
}

/// The SDK leaves out an empty response just as it does one that it may not record. It was empty if
/// it took no tokens, or if its trace has other responses.
pub(super) fn mark_empty_responses(spans: &mut [Span]) {
    let is_ours = |span: &Span| span.facts.library == Some(Library::AiSdk);
    let has_output = |span: &&Span| is_ours(span) && span.model().is_some_and(|it| it.has_output());
    let recording: HashSet<_> = spans.iter().filter(has_output).map(|span| span.trace).collect();
    for span in spans.iter_mut().filter(|it| is_ours(it) && !it.is_error && !it.facts.is_garbled) {
        if let Operation::Model(model) = &mut span.facts.operation
            && model.response.detail == Detail::Unrecorded
            && (recording.contains(&span.trace)
                || model.usage.is_some_and(|usage| usage.output_tokens == Some(0)))
        {
            model.response.detail = Detail::NoParts;
        }
    }
}

impl From<SdkPart> for Part {
    fn from(part: SdkPart) -> Self {
        match part {
            SdkPart::Text { text } => Self::Text { content: text },
            SdkPart::Reasoning { text } => Self::Reasoning { content: text },
            SdkPart::ToolCall(call) => {
                Self::ToolCall(Request::new(call.tool_call_id, call.tool_name, call.input))
            }
            SdkPart::ToolResult(SdkResult { tool_call_id, output, result }) => {
                let is_error = output.as_ref().map(|it| it.r#type.starts_with("error-"));
                let value = output.map(|it| it.value.unwrap_or_else(|| it.r#type.into()));
                let mut result = ToolResult::new(tool_call_id, value.or(result));
                result.is_error = is_error.filter(|&is_error| is_error);
                Self::ToolCallResponse(result)
            }
            SdkPart::NoText => Self::Media,
            SdkPart::Unknown(kind) => Self::Unknown(kind),
        }
    }
}
