//! LangChain's messages, as `dumps`, `messages_to_dict` and `model_dump` write them.

use serde::Deserialize;

use super::block::facts_in;
use super::fact::{Fact, peek, tool_output};
use super::members;
use super::message::{self, Message, Role};
use crate::dialect::pieces::Object;
use crate::dialect::provider::{LangChainMetadata, LangChainUsage, ToolCall};
use crate::json::{self, Peek, Text, Value};
use crate::model::{Call, ToolStep};

#[derive(Clone, Copy)]
enum Class {
    Human,
    Ai,
    Tool,
    /// It has a `role` of its own.
    Chat,
    PassedOver,
}

impl Class {
    /// By its name in code, its `type`, or the role of a `ChatMessage`.
    fn named(name: &str) -> Option<Self> {
        Some(match name.trim_end_matches("Chunk") {
            "HumanMessage" | "human" | "user" => Self::Human,
            "AIMessage" | "ai" | "assistant" => Self::Ai,
            "ToolMessage" | "tool" | "FunctionMessage" | "function" => Self::Tool,
            "ChatMessage" | "chat" | "generic" => Self::Chat,
            "SystemMessage" | "system" | "developer" | "RemoveMessage" | "remove" => {
                Self::PassedOver
            }
            _ => return None,
        })
    }
}

/// The class of a message, and the member that holds its fields if it does not hold them itself.
fn class_of<'a>(get: impl Object<'a>) -> Option<(Class, Option<Peek<'a>>)> {
    let is_serialised = get("lc").exists();
    let name = if is_serialised { get("id").items().last()? } else { get("type") }.str()?;
    let fields = get(if is_serialised { "kwargs" } else { "data" });
    Some((Class::named(name)?, fields.is_object().then_some(fields)))
}

pub(super) fn is_message<'a>(get: impl Object<'a>) -> bool {
    let Some((_, fields)) = class_of(get) else { return false };
    let has = |key| fields.map_or_else(|| get(key), |fields| fields.get(key)).exists();
    // Other formats have records of the type `user`, `system` or `tool` too.
    let is_own = matches!(get("type").str(), Some("human" | "ai")) || has("additional_kwargs");
    get("lc").exists() || (is_own && has("content"))
}

/// As [`is_message`], for one that stands among others.
pub(super) fn has_class<'a>(get: impl Object<'a>) -> bool {
    class_of(get).is_some()
}

#[derive(Deserialize)]
struct Fields {
    content: Option<Value>,
    name: Option<Text>,
    tool_call_id: Option<Text>,
    status: Option<String>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
    /// Those whose arguments are no JSON.
    #[serde(default)]
    invalid_tool_calls: Vec<ToolCall>,
    /// What the provider's message had besides its content.
    additional_kwargs: Option<message::Response>,
    response_metadata: Option<LangChainMetadata>,
    usage_metadata: Option<LangChainUsage>,
}

pub(super) fn message(message: &Value) -> Option<Message> {
    let (mut class, fields) = class_of(members(peek(message)))?;
    let fields = fields.unwrap_or(peek(message));
    if let Class::Chat = class {
        class = Class::named(fields.get("role").str()?)?;
    }
    let fields = || fields.has("content").then(|| json::parse::<Fields>(fields.bytes()).ok())?;
    Some(match class {
        Class::Human => Role::User.says(facts_in(fields()?.content?)),
        Class::Ai => Role::Assistant.says(fields()?.into_response()),
        Class::Tool => Role::User.says([fields()?.into_result().into()]),
        Class::Chat => return None,
        Class::PassedOver => Role::Aside.says([]),
    })
}

impl Fields {
    fn into_response(self) -> Vec<Fact> {
        let blocks = self.content.map(facts_in).unwrap_or_default();
        let extras = self.additional_kwargs.map(message::Response::into_facts).unwrap_or_default();
        let mut facts: Vec<_> = blocks.into_iter().map(Fact::into_fragment).chain(extras).collect();
        // The provider's own form of each call is kept as well.
        if !self.tool_calls.is_empty() || !self.invalid_tool_calls.is_empty() {
            drop_calls(&mut facts);
        }
        let calls = self.tool_calls.into_iter().chain(self.invalid_tool_calls);
        facts.extend(calls.map(|call| Fact::Call(call.into())));
        let (model, stop_reason) = self.response_metadata.unwrap_or_default().into_model_and_stop();
        facts.push(Fact::all([
            model.map(Fact::Model),
            stop_reason.map(Fact::StopReason),
            self.usage_metadata.map(Fact::usage),
        ]));
        facts
    }

    fn into_result(self) -> ToolStep {
        let call = Call::new(self.name, self.tool_call_id.filter(|id| !id.is_empty()), None);
        ToolStep { call, result: self.content.map(tool_output), ..ToolStep::default() }
            .with_error_flag(self.status.map(|status| status == "error"))
    }
}

fn drop_calls(facts: &mut Vec<Fact>) {
    facts.retain_mut(|fact| {
        if let Fact::Several(inner) = fact {
            drop_calls(inner);
        }
        !matches!(fact, Fact::Call(_))
    });
}

#[derive(Deserialize)]
struct Block {
    tool_call_id: Option<Text>,
    status: Option<String>,
    output: Option<Value>,
    /// A provider's block, wrapped.
    value: Option<Value>,
    reasoning_content: Option<Reasoning>,
}

#[derive(Deserialize)]
struct Reasoning {
    text: Text,
}

/// LangChain's own kinds of block. Its `reasoning` is read with the Responses API's.
pub(super) fn block(kind: &str, block: &Value) -> Option<Fact> {
    let call = || block.parse::<ToolCall>().map(Call::from);
    Some(match kind {
        "tool_call" | "tool_call_chunk" | "invalid_tool_call" => Fact::Call(call()?),
        "server_tool_call" | "server_tool_call_chunk" => Fact::ServerCall(call()?),
        "server_tool_result" | "server_tool_call_result" => {
            let Block { tool_call_id, status, output, .. } = block.parse()?;
            let is_error = status.as_deref() == Some("error");
            ToolStep::answering(Some(tool_call_id?), output.map(tool_output), is_error).into()
        }
        "reasoning_content" => block
            .parse::<Block>()?
            .reasoning_content
            .map_or(Fact::NOTHING, |it| Fact::Thought(it.text)),
        "non_standard" => Fact::Several(facts_in(block.parse::<Block>()?.value?)),
        "input_json_delta" => Fact::NOTHING,
        _ => return None,
    })
}
