//! A dump's `model-messages.json`: the serialised LangChain messages of the last model call.

use serde::Deserialize;

use super::fields::{Loose, each};
use crate::build::ConversationBuilder;
use crate::dialect::content::Block;
use crate::json::{Text, Value};
use crate::model::{AssistantStep, Call, ToolStep, Usage};
use crate::place::Place;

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
    usage_metadata: Option<Tokens>,
    response_metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: Option<Text>,
    name: Text,
    args: Option<Value>,
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_token_details: Option<CachedTokens>,
}

#[derive(Default, Deserialize)]
struct CachedTokens {
    cache_read: Option<u64>,
    cache_creation: Option<u64>,
}

/// Each provider has its own spelling.
#[derive(Default, Deserialize)]
struct Metadata {
    finish_reason: Option<Text>,
    stop_reason: Option<Text>,
    done_reason: Option<Text>,
    #[serde(rename = "finishReason")]
    finish_reason_camel: Option<Text>,
    #[serde(rename = "stopReason")]
    stop_reason_camel: Option<Text>,
    model_name: Option<String>,
    model: Option<String>,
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

pub(super) fn add_messages(messages: Vec<(Place, Message)>, builder: &mut ConversationBuilder) {
    for (place, Message { id, kwargs }) in messages {
        builder.at(place);
        match id.last().map(|class| class.trim_end_matches("Chunk")) {
            Some("HumanMessage") => {
                builder.prompt(texts(kwargs.content.as_ref()).0.unwrap_or_default())
            }
            Some("AIMessage") => add_response(kwargs, builder),
            Some("ToolMessage") => add_result(kwargs, builder),
            _ => {}
        }
    }
}

fn add_response(message: Fields, builder: &mut ConversationBuilder) {
    let (content, reasoning) = texts(message.content.as_ref());
    let metadata = message.response_metadata.unwrap_or_default();
    builder.response(AssistantStep {
        content: content.unwrap_or_default(),
        reasoning,
        stop_reason: (metadata.finish_reason.or(metadata.finish_reason_camel))
            .or(metadata.stop_reason.or(metadata.stop_reason_camel))
            .or(metadata.done_reason),
        model: metadata.model_name.or(metadata.model),
        usage: message.usage_metadata.map(Usage::from),
        tool_call_count: None,
    });
    for ToolCall { id, name, args } in each(message.tool_calls) {
        builder.call(Call { name, id, args });
    }
}

fn add_result(message: Fields, builder: &mut ConversationBuilder) {
    builder.result(ToolStep {
        call: Call { name: message.name.unwrap_or_default(), id: message.tool_call_id, args: None },
        result: texts(message.content.as_ref()).0.map(Value::from).or(message.content),
        is_error: message.status.as_deref() == Some("error"),
        ..ToolStep::default()
    });
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let cached = tokens.input_token_details.unwrap_or_default();
        Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(cached.cache_read, cached.cache_creation)
    }
}
