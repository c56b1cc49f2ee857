//! Reads what a span did from its attributes. Where it has several families, the current
//! conventions come first, then OpenInference, the indexed form and the AI SDK's own.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::ai_sdk::{self, Prompt};
use super::any_value::KeyValues;
use super::attributes::Attributes;
use super::history::History;
use super::message::{Flattened, INDEXED, Message, OPEN_INFERENCE, Role};
use super::model::Model;
use super::operation::{Agent, Facts, Library, Operation, Tool};
use super::{output, usage};
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Peek, Text, Value};
use crate::model::Call;

const MODEL_NAMES: &[&str] =
    &["gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id"];
const SESSIONS: &[&str] =
    &["gen_ai.conversation.id", "session.id", "ai.telemetry.metadata.sessionId"];

/// LangChain's message around a result, which OpenInference records whole.
#[derive(Deserialize)]
struct ToolMessage {
    content: Value,
    tool_call_id: Text,
    status: Option<String>,
}

impl Facts {
    pub(super) fn of_span(attributes: Attributes) -> Self {
        Self::read(attributes, Reader::operation)
    }

    /// An event with a call's details need not say that it is about a model.
    pub(super) fn of_details(attributes: Attributes) -> Self {
        Self::read(attributes, |reader| match reader.attributes.str(&["gen_ai.operation.name"]) {
            Some(_) => reader.operation(),
            None => Operation::Model(reader.model().into()),
        })
    }

    fn read<'a>(attributes: Attributes<'a>, read: impl Fn(&mut Reader<'a>) -> Operation) -> Self {
        let mut reader = Reader { attributes, ..Reader::default() };
        let operation = read(&mut reader);
        let Reader { attributes, is_failed, is_garbled, unknown_parts } = reader;
        let marks = [
            ("openinference.span.kind", Library::OpenInference),
            ("ai.operationId", Library::AiSdk),
            ("logfire.json_schema", Library::PydanticAi),
        ];
        let kind = attributes.str(&["gen_ai.operation.name", "openinference.span.kind"]);
        Self {
            operation,
            session: attributes.value(SESSIONS).map(Value::into_text).filter(|id| !id.is_empty()),
            error_type: attributes.text(&["error.type"]),
            is_failed,
            library: marks.into_iter().find_map(|(key, it)| attributes.get(&[key]).map(|_| it)),
            is_workflow: matches!(kind, Some("invoke_workflow" | "CHAIN")),
            is_garbled,
            unknown_parts,
            hidden_keys: attributes.hidden_content(),
        }
    }
}

impl<'de> Deserialize<'de> for Facts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of_span(KeyValues::deserialize(deserializer)?.view()))
    }
}

#[derive(Default)]
struct Reader<'a> {
    attributes: Attributes<'a>,
    is_failed: bool,
    is_garbled: bool,
    unknown_parts: Vec<UnknownKind>,
}

impl Reader<'_> {
    fn operation(&mut self) -> Operation {
        let keys = ["gen_ai.operation.name", "openinference.span.kind", "llm.request.type"];
        let [current, open_inference, indexed] = keys.map(|key| self.attributes.str(&[key]));
        let ai_sdk = self.attributes.str(&["ai.operationId"]).map(ai_sdk::operation_name);
        let names = [current, open_inference, indexed, ai_sdk];
        let known = names.into_iter().flatten().find_map(|name| match name {
            "chat" | "generate_content" | "text_completion" | "completion" | "LLM" => {
                Some(Operation::Model(self.model().into()))
            }
            "execute_tool" | "TOOL" => Some(Operation::Tool(self.tool().into())),
            "invoke_agent" | "AGENT" => Some(Operation::Agent(self.agent().into())),
            _ => None,
        });
        // An embedding has indexed prompts too, but says what it is.
        let is_unnamed = names.iter().flatten().all(|name| name.eq_ignore_ascii_case("unknown"));
        match known {
            None if is_unnamed && self.attributes.list(INDEXED.input).next().is_some() => {
                Operation::Model(self.model().into())
            }
            _ => known.unwrap_or_default(),
        }
    }

    fn model(&mut self) -> Model {
        let history = History::new(self.input());
        let (output, stop_reason) = self.output();
        // An error in the middle of a stream leaves the AI SDK's span without a status.
        self.is_failed = self.attributes.str(&["ai.response.finishReason"]) == Some("error");
        Model {
            name: self.attributes.str(MODEL_NAMES).map(String::from),
            history,
            is_history_from_events: false,
            offer: self.offer(),
            response: output.map(Into::into).unwrap_or_default(),
            stop_reason,
            usage: usage::of(&self.attributes).recorded(),
        }
    }

    fn tool(&mut self) -> Tool {
        let attributes = &self.attributes;
        let arguments = ["gen_ai.tool.call.arguments", "input.value", "ai.toolCall.args"];
        let mut call = Call {
            name: (attributes.text(&["gen_ai.tool.name", "tool.name", "ai.toolCall.name"]))
                .unwrap_or_default(),
            id: attributes.text(&["gen_ai.tool.call.id", "tool.id", "ai.toolCall.id"]),
            args: attributes.value(&arguments).map(Value::decoded),
        };
        let mut result = (attributes.value(&["gen_ai.tool.call.result", "output.value"]))
            .or_else(|| attributes.value(&["ai.toolCall.result"]).map(Value::decoded));
        let output = Peek::new(attributes.str(&["output.value"]).unwrap_or_default().as_bytes());
        if output.get("type").str() == Some("tool")
            && let Ok(message) = json::parse::<ToolMessage>(output.get("data").bytes())
        {
            call.id.get_or_insert(message.tool_call_id);
            result = Some(message.content);
            self.is_failed = message.status.as_deref() == Some("error");
        }
        let is_deferred = attributes.get(&["pydantic_ai.tool.deferral.name"]).is_some();
        Tool { call, result, is_deferred }
    }

    fn agent(&mut self) -> Agent {
        let input = Some(self.input()).filter(|input| !input.is_empty());
        // These only repeat the model spans, so nothing is lost if they cannot be read.
        let input = input.or_else(|| {
            let passed =
                parse(&self.attributes, "ai.prompt", &mut false).map(Prompt::into_messages);
            passed.or_else(|| parse(&self.attributes, "pydantic_ai.all_messages", &mut false))
        });
        let prompt = input.into_iter().flatten().rfind(Message::is_prompt).and_then(|it| it.text());
        let answer = self.output().0.and_then(|message| message.text());
        let metadata = Peek::new(self.attributes.str(&["metadata"]).unwrap_or_default().as_bytes());
        Agent {
            prompt: prompt.or_else(|| self.plain_text("input.value", "input.mime_type")),
            answer: answer.or_else(|| self.plain_text("output.value", "output.mime_type")),
            structured_answer: self.attributes.value(&["final_result"]).map(Value::into_text),
            graph_node: metadata.get("langgraph_node").str().map(Text::from),
            offer: self.offer(),
            totals: usage::of(&self.attributes),
        }
    }

    fn plain_text(&self, key: &str, type_key: &str) -> Option<Text> {
        let text = self.attributes.str(&[key])?;
        let is_plain = match self.attributes.str(&[type_key]) {
            Some(media_type) => !media_type.contains("json"),
            None => !text.starts_with(['{', '[']) || json::check(text.as_bytes()).is_err(),
        };
        is_plain.then(|| text.into())
    }

    fn input(&mut self) -> Vec<Message> {
        let input = (self.messages("gen_ai.input.messages", |it| it.input))
            .or_else(|| self.json("ai.prompt.messages").map(ai_sdk::messages))
            .unwrap_or_default();
        // What precedes the last response was counted with an earlier call.
        let new = input.iter().rev().take_while(|message| message.role != Role::Assistant);
        self.unknown_parts.extend(new.flat_map(Message::unknown_parts));
        input
    }

    /// The response if it was recorded, and why it ended.
    fn output(&mut self) -> (Option<Message>, Option<Text>) {
        let messages = self.messages("gen_ai.output.messages", |it| it.output).or_else(|| {
            let calls = self.json("ai.response.toolCalls").unwrap_or_default();
            ai_sdk::output(&self.attributes, calls).map(|message| vec![message])
        });
        let is_recorded = messages.is_some();
        let mut response = output::response(messages.unwrap_or_default(), &self.attributes);
        self.unknown_parts.extend(response.unknown_parts());
        let stop_reason = response.finish_reason.take();
        (is_recorded.then_some(response), stop_reason)
    }

    fn messages(&mut self, key: &str, prefix: fn(&Flattened) -> &str) -> Option<Vec<Message>> {
        self.json(key).or_else(|| {
            let families = [OPEN_INFERENCE, INDEXED];
            families.iter().find_map(|family| family.messages(&self.attributes, prefix(family)))
        })
    }

    fn offer(&mut self) -> Option<Arc<[String]>> {
        if let Some(definitions) = self.json::<Vec<ToolDefinition>>("gen_ai.tool.definitions") {
            return Some(ToolDefinition::names(definitions).collect());
        }
        let schemas = self.attributes.list("llm.tools.");
        let mut names: Vec<_> = schemas
            .filter_map(|tool| parse(&tool, "tool.json_schema", &mut self.is_garbled))
            .filter_map(ToolDefinition::into_name)
            .collect();
        if names.is_empty() {
            let functions = self.attributes.list("llm.request.functions.");
            names.extend(functions.filter_map(|it| it.str(&["name"]).map(String::from)));
        }
        if names.is_empty() {
            let tools = self.attributes.get(&["ai.prompt.tools"]).map(|it| it.strings());
            let name = |tool: Text| Peek::new(tool.as_bytes()).get("name").str().map(String::from);
            names.extend(tools.into_iter().flatten().filter_map(name));
        }
        (!names.is_empty()).then(|| names.into())
    }

    fn json<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        parse(&self.attributes, key, &mut self.is_garbled)
    }
}

fn parse<T: DeserializeOwned>(from: &Attributes, key: &str, is_garbled: &mut bool) -> Option<T> {
    let parsed = json::parse(from.get(&[key])?.json().as_bytes());
    *is_garbled |= parsed.is_err();
    parsed.ok()
}
