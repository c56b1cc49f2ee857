//! A dump's `model-messages.json`: the serialised LangChain messages of the last model call.

use serde::Deserialize;

use super::fields::{Loose, each};
use super::notices;
use crate::build::ConversationBuilder;
use crate::dialect::content::Block;
use crate::dialect::provider::{LangChainMetadata, LangChainUsage};
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::json::{Peek, Text, Value};
use crate::model::{AssistantStep, Call, ToolStep, Usage};
use crate::place::Place;

/// The types of content block in LangChain and its providers. Those that hold a call only repeat the
/// message's `tool_calls`, or tell of a tool that the provider ran itself.
#[rustfmt::skip]
const BLOCK_TYPES: [&str; 29] = [
    "text", "text-plain", "text_delta", "thinking", "redacted_thinking", "reasoning",
    "reasoning_content", "image", "image_url", "audio", "video", "file", "document", "media",
    "inlineData", "tool_use", "tool_call", "tool_call_chunk", "input_json_delta", "functionCall",
    "server_tool_use", "server_tool_call", "server_tool_call_result", "web_search_tool_result",
    "web_fetch_tool_result", "code_execution_tool_result", "executableCode", "codeExecutionResult",
    "non_standard",
];

#[derive(Deserialize)]
pub(in crate::dialect) struct Message {
    /// A path that ends in the class.
    id: Vec<String>,
    kwargs: Fields,
}

#[derive(Deserialize)]
struct Fields {
    content: Option<Value>,
    name: Option<Text>,
    tool_call_id: Option<Text>,
    status: Option<String>,
    tool_calls: Loose<ToolCall>,
    usage_metadata: Option<LangChainUsage>,
    response_metadata: Option<LangChainMetadata>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: Option<Text>,
    name: Text,
    args: Option<Value>,
}

/// The visible text and the reasoning of a message's content, where it has them.
fn texts(content: Option<&Value>) -> (Option<Text>, Option<Text>) {
    if let Some(text) = content.and_then(Value::as_text) {
        return (Some(text.clone()), None);
    }
    let (mut visible, mut reasoning) = (None::<Text>, None::<Text>);
    for block in each::<Block>(content.and_then(Value::parse)) {
        let (target, text) = match block {
            Block::Text { text, thought: false } => (&mut visible, text),
            Block::Text { text, .. } | Block::Thinking { thinking: text } => (&mut reasoning, text),
            _ => continue,
        };
        text.iter().for_each(|text| target.get_or_insert_default().push(text));
    }
    (visible, reasoning)
}

fn unknown_blocks(content: &Value) -> Vec<UnknownKind> {
    UnknownKind::among(Peek::new(content.as_str().as_bytes()), &BLOCK_TYPES)
}

/// Returns the messages and blocks that are of an unknown kind.
pub(super) fn add_messages(
    messages: Vec<(Place, Message)>,
    builder: &mut ConversationBuilder,
) -> UnknownKinds {
    let mut unknown = UnknownKinds::default();
    for (place, Message { id, kwargs }) in messages {
        builder.at(place);
        let class = id.last().map_or("no class", |class| class.trim_end_matches("Chunk"));
        // A tool's blocks are its own data.
        if matches!(class, "HumanMessage" | "AIMessage") {
            let blocks = kwargs.content.iter().filter(|content| content.as_text().is_none());
            unknown.extend(blocks.flat_map(unknown_blocks));
        }
        match class {
            "HumanMessage" => builder.prompt(texts(kwargs.content.as_ref()).0.unwrap_or_default()),
            "AIMessage" => add_response(kwargs, builder),
            "ToolMessage" => add_result(kwargs, builder),
            "SystemMessage" | "RemoveMessage" => {}
            _ => unknown.add(UnknownKind::new(class, Peek::default())),
        }
    }
    unknown
}

fn add_response(message: Fields, builder: &mut ConversationBuilder) {
    let (content, reasoning) = texts(message.content.as_ref());
    let (model, stop_reason) = message.response_metadata.unwrap_or_default().into_model_and_stop();
    let notice = content.clone().filter(|text| notices::reason_in(text).is_some());
    builder.response(AssistantStep {
        content: content.unwrap_or_default(),
        reasoning,
        stop_reason,
        model,
        usage: message.usage_metadata.map(Usage::from),
        tool_call_count: None,
        ..AssistantStep::default()
    });
    if notice.is_some() {
        builder.turn().may_end(notices::ending_at(notice));
    }
    for ToolCall { id, name, args } in each(message.tool_calls) {
        builder.call(Call { name, id, args });
    }
}

fn add_result(message: Fields, builder: &mut ConversationBuilder) {
    let step = ToolStep {
        call: Call { name: message.name.unwrap_or_default(), id: message.tool_call_id, args: None },
        result: texts(message.content.as_ref()).0.map(Value::from).or(message.content),
        ..ToolStep::default()
    };
    builder.result(step.with_error_flag(message.status.as_deref().map(|it| it == "error")));
}
