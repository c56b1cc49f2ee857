//! The messages that pydantic-ai's `all_messages_json()` writes.

use serde::Deserialize;

use super::fact::{Fact, peek};
use super::message::{Message, Role};
use crate::build::Time;
use crate::dialect::pieces::Object;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::model::{Call, Outcome, Status, ToolStep, Usage};

/// What the tool that takes a run's structured output returns.
const OUTPUT_TAKEN: &str = "Final result processed.";

pub(super) fn is_message<'a>(get: impl Object<'a>) -> bool {
    let (parts, kind) = (get("parts"), get("kind").str());
    parts.first().has("part_kind")
        || (parts.onwards().starts_with(b"[]") && matches!(kind, Some("request" | "response")))
}

#[derive(Deserialize)]
pub(super) struct ModelMessage {
    kind: Kind,
    parts: Vec<Part>,
    timestamp: Option<Time>,
    state: Option<String>,
    model_name: Option<String>,
    finish_reason: Option<Text>,
    usage: Option<Tokens>,
    #[serde(default)]
    failed_attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Request,
    Response,
}

#[derive(Deserialize)]
struct Attempt {
    error: Option<Text>,
}

#[derive(Deserialize)]
struct Tokens {
    #[serde(alias = "request_tokens")]
    input_tokens: Option<u64>,
    #[serde(alias = "response_tokens")]
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Part {
    part_kind: String,
    content: Option<Value>,
    transcript: Option<Text>,
    tool_name: Option<Text>,
    tool_call_id: Option<Text>,
    args: Option<Value>,
    outcome: Option<String>,
    timestamp: Option<Time>,
}

/// An item of a prompt that is no plain string.
#[derive(Deserialize)]
struct Item {
    kind: String,
    content: Option<Text>,
    media_type: Option<String>,
}

impl From<ModelMessage> for Message {
    fn from(message: ModelMessage) -> Self {
        if let Kind::Request = message.kind {
            return request(message.parts);
        }
        let mut facts = Vec::from_iter(message.timestamp.map(Fact::Time));
        facts.extend(message.failed_attempts.into_iter().map(|it| Fact::Retry(it.error)));
        facts.extend(message.parts.into_iter().map(Part::into_fact));
        let ending: Option<Outcome> = match message.state.as_deref() {
            Some("incomplete") => Some(Status::Incomplete.into()),
            Some("suspended") => Some(Status::Paused.into()),
            Some("interrupted") => Some(Status::Cancelled.into()),
            _ if message.finish_reason.as_deref() == Some("error") => Some(Status::Failed.into()),
            _ => None,
        };
        let usage = message.usage.map(|tokens| {
            Usage::of_tokens(tokens.input_tokens, tokens.output_tokens)
                .with_cache(tokens.cache_read_tokens, tokens.cache_write_tokens)
        });
        facts.push(Fact::all([
            message.model_name.map(Fact::Model),
            message.finish_reason.map(Fact::StopReason),
            usage.map(Fact::usage),
            ending.map(Fact::from),
        ]));
        Role::Assistant.says(facts)
    }
}

fn request(parts: Vec<Part>) -> Message {
    let (results, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(Part::is_result);
    let takes_output =
        |part: &&Part| part.content.as_ref().is_some_and(|it| it.as_str() == OUTPUT_TAKEN);
    let answer = results.iter().find(takes_output).and_then(|part| part.tool_call_id.clone());
    // What a tool adds for the model to see comes as a prompt beside its result.
    let steering = (!results.is_empty()).then_some(Fact::Steering);
    let timed = |part: Part| Fact::all([part.timestamp.map(Fact::Time), Some(part.into_fact())]);
    let results = results.into_iter().map(timed).chain(answer.map(Fact::AnswerIn));
    Role::User.says(results.chain(steering).chain(others.into_iter().map(timed)))
}

impl Part {
    fn is_result(&self) -> bool {
        self.tool_name.is_some() && matches!(&*self.part_kind, "tool-return" | "retry-prompt")
    }

    fn into_fact(self) -> Fact {
        let Self { part_kind, content, transcript, tool_name, tool_call_id, args, outcome, .. } =
            self;
        let is_about_tool = tool_name.is_some();
        let call = Call::new(tool_name, tool_call_id, args.map(Value::decoded));
        let text = |content: Option<Value>| content.map(Value::into_text).unwrap_or_default();
        let step = |call, result| ToolStep { call, result, ..ToolStep::default() };
        match part_kind.as_str() {
            "user-prompt" | "file" => content.map_or(Fact::NOTHING, prompt),
            "text" => Fact::Fragment(text(content)),
            "thinking" => Fact::Thought(text(content)),
            "speech" => transcript.map_or(Fact::Attachment("audio"), Fact::Text),
            "tool-call" => Fact::Call(call),
            "builtin-tool-call" => Fact::ServerCall(call),
            "tool-return" | "builtin-tool-return" => match outcome.as_deref() {
                Some("denied") => Fact::refused(call, content),
                Some(why @ ("skipped" | "interrupted")) => {
                    ToolStep { not_dispatched: Some(why.into()), ..step(call, content) }.into()
                }
                outcome => {
                    step(call, content).with_error_flag(outcome.map(|it| it != "success")).into()
                }
            },
            "retry-prompt" if is_about_tool => {
                step(call, content).with_error_flag(Some(true)).into()
            }
            "retry-prompt" | "retry-feedback" => Fact::Retry(content.map(Value::into_text)),
            "system-prompt"
            | "instruction"
            | "instruction-baseline"
            | "instruction-delta"
            | "tool-availability-delta"
            | "capability"
            | "capability-load-delta"
            | "model-settings-delta"
            | "compaction" => Fact::NOTHING,
            kind => Fact::Unknown(UnknownKind::holding(kind, content.is_some() || is_about_tool)),
        }
    }
}

/// Reads a string, an item, or a list of either.
fn prompt(content: Value) -> Fact {
    if content.as_text().is_some() {
        return Fact::Text(content.into_text());
    } else if peek(&content).is_array() {
        let items = content.parse::<Vec<Value>>().unwrap_or_default();
        return Fact::Several(items.into_iter().map(prompt).collect());
    }
    let Some(Item { kind, content: text, media_type }) = content.parse() else {
        return Fact::Unknown(UnknownKind::new("prompt", peek(&content)));
    };
    match (kind.as_str(), text) {
        ("text-content" | "structured-content", Some(text)) => Fact::Text(text),
        ("image-url" | "audio-url" | "video-url" | "document-url", _) => Fact::file(&kind),
        ("binary" | "uploaded-file", _) => Fact::file(&media_type.unwrap_or_default()),
        ("cache-point", _) => Fact::NOTHING,
        _ => Fact::Unknown(UnknownKind::new(&kind, peek(&content))),
    }
}
