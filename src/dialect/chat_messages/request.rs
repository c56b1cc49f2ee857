//! An object that holds a conversation: the body of a request, or a framework's state.

use serde::Deserialize;

use super::chat::{Chat, new_builder};
use super::fact::{Fact, peek};
use super::message::{Message, Role, holds_messages};
use crate::build::ConversationBuilder;
use crate::dialect::pieces::Object;
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::{Record, Source};
use crate::json::{Flaw, Peek, TextOr, Value};
use crate::place::Place;

/// The keys of a request to the Responses API or to Gemini that may stand beside a plain prompt.
#[rustfmt::skip]
const SETTINGS: [&str; 24] = [
    "input", "contents", "model", "instructions", "tools", "tool_choice", "parallel_tool_calls",
    "reasoning", "text", "temperature", "top_p", "max_output_tokens", "max_tool_calls", "stream",
    "store", "background", "include", "metadata", "previous_response_id", "conversation",
    "truncation", "service_tier", "prompt_cache_key", "config",
];

/// `get` looks up the members of `object`.
pub(super) fn is_request<'a>(get: impl Object<'a>, object: Peek) -> bool {
    let (input, contents) = (get("input"), get("contents"));
    let is_setting = |key: &[u8]| SETTINGS.iter().any(|it| it.as_bytes() == key);
    let has_only_settings = || object.members().all(|(key, _)| is_setting(key));
    // Requests for embeddings and for moderation have the same two keys.
    let asks_chat_model =
        || get("model").str().is_some_and(|it| !it.contains("embed") && !it.contains("moderation"));
    holds_messages(get("messages"))
        || holds_messages(contents)
        || contents.first().get("parts").first().is_object()
        // Traces and data sets have an `input` too, and their `output` would be lost.
        || (!get("output").exists()
            && holds_messages(input)
            && (get("model").exists() || has_only_settings()))
        || ((input.is_string() || contents.is_string()) && asks_chat_model() && has_only_settings())
}

#[derive(Default)]
pub(super) struct Request {
    pub messages: Vec<(Message, Place)>,
    /// How many messages were of no known shape.
    pub unread: usize,
    tools: Option<Vec<ToolDefinition>>,
    model: Option<String>,
}

/// A request that is read in one piece.
#[derive(Deserialize)]
pub(super) struct Body {
    messages: Option<Vec<Option<Message>>>,
    /// These are not parsed unless there are no `messages`, beside which they can be anything.
    contents: Option<Value>,
    input: Option<Value>,
    tools: Option<Vec<ToolDefinition>>,
    functions: Option<Vec<ToolDefinition>>,
    #[serde(rename = "toolConfig")]
    tool_config: Option<Config>,
    config: Option<Config>,
    model: Option<String>,
    #[serde(rename = "modelId")]
    model_id: Option<String>,
}

#[derive(Deserialize)]
struct Config {
    tools: Option<Vec<ToolDefinition>>,
}

impl Body {
    pub(super) fn into_request(self, place: &Place) -> Result<Request, Flaw> {
        let messages = self.messages.or_else(|| messages_in(self.contents.or(self.input)?));
        let config = self.tool_config.into_iter().chain(self.config).find_map(|it| it.tools);
        Ok(Request {
            tools: self.tools.or(self.functions).or(config),
            model: self.model.or(self.model_id),
            ..Request::of_list(messages.ok_or(Flaw::Shape)?, place)
        })
    }
}

/// A string is the one prompt.
fn messages_in(input: Value) -> Option<Vec<Option<Message>>> {
    Some(match input.parse()? {
        TextOr::Text(text) => vec![Some(Role::User.says([Fact::Text(text)]))],
        TextOr::Parts(messages) => messages,
    })
}

impl Request {
    pub(super) fn of_list(messages: Vec<Option<Message>>, place: &Place) -> Self {
        let unread = messages.iter().filter(|message| message.is_none()).count();
        let placed = |(message, number): (Option<_>, _)| {
            Some((message?, Place::at(&place.path, place.line().unwrap_or(0), number)))
        };
        let messages = messages.into_iter().zip(1..).filter_map(placed).collect();
        Self { messages, unread, ..Self::default() }
    }

    /// Reads the next value a message at a time, so that a cut-off one gives those before the cut.
    /// `None` if it has no place for messages.
    pub(super) fn stream(source: &mut Source) -> Option<Self> {
        let (mut request, mut messages, mut prompt) = (Self::default(), None, None);
        let placed = |record: Record| Ok(Some((record.parse()?, record.place())));
        source.members(|source, key| match key {
            "messages" if source.peek().is_array() => messages = Some(source.map_items(placed)),
            "contents" | "input" if messages.is_none() => {
                if source.peek().first().is_object() || holds_messages(source.peek()) {
                    messages = Some(source.map_items(placed));
                } else {
                    let place = source.place();
                    let text = source.parse::<Value>().filter(|it| !peek(it).exists());
                    prompt =
                        text.and_then(messages_in).map(|it| Self::of_list(it, &place).messages);
                }
            }
            "tools" | "functions" => request.tools = request.tools.take().or(source.parse()),
            "toolConfig" | "config" => {
                let tools = source.parse().and_then(|config: Config| config.tools);
                request.tools = request.tools.take().or(tools);
            }
            "model" | "modelId" => request.model = source.parse(),
            _ => {}
        });
        Some(Self { messages: messages.or(prompt)?, ..request })
    }

    pub(super) fn into_conversation(
        self,
        file: Place,
        unknown: &mut UnknownKinds,
    ) -> ConversationBuilder {
        let mut builder = new_builder(file);
        let tools = self.tools.map(|tools| ToolDefinition::names(tools).collect());
        Chat::new(&mut builder, unknown).asking(self.model, tools).add_all(self.messages);
        builder
    }
}
