//! One item of a list of messages. Those with a common `role` are read in one pass, and any other is
//! offered to each SDK's file.

use serde::Deserialize;

use super::block::{Content, facts_in};
use super::fact::{Fact, peek, tool_output};
use super::{ai_sdk, bedrock, gemini, langchain, members, openai, pydantic_ai, responses};
use crate::dialect::pieces::Object;
use crate::dialect::provider::{AnthropicUsage, Function, ToolCall};
use crate::json::{Flaw, Peek, Text, Value};
use crate::model::{Call, ToolStep};

#[derive(Deserialize)]
#[serde(try_from = "Recorded")]
pub(super) struct Message {
    pub role: Role,
    pub facts: Vec<Fact>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Prompts and the results of tools.
    User,
    /// A response.
    Assistant,
    /// An item of the Responses API, which makes one response with its neighbours.
    Item,
    /// Gemini keeps a streamed response as a run of these.
    Chunk,
    /// It neither begins a response nor ends one.
    Aside,
}

impl Role {
    pub(super) fn says(self, facts: impl IntoIterator<Item = Fact>) -> Message {
        Message { role: self, facts: facts.into_iter().collect() }
    }
}

/// Other data has a `role` too, so a message must also have content or calls.
pub(super) fn is_message<'a>(get: impl Object<'a>) -> bool {
    const ROLES: [&str; 9] =
        ["system", "developer", "user", "assistant", "tool", "function", "model", "human", "ai"];
    let Some(role) = get("role").str() else {
        return langchain::is_message(get)
            || pydantic_ai::is_message(get)
            || responses::is_item(get);
    };
    ROLES.contains(&role)
        && (["content", "tool_calls", "function_call"].iter().any(|key| get(key).exists())
            || get("parts").is_array())
}

pub(super) fn holds_messages(list: Peek) -> bool {
    list.items().take(4).any(|item| is_message(members(item)))
}

#[derive(Deserialize)]
#[serde(rename = "role", rename_all = "lowercase")]
enum Recorded {
    #[serde(alias = "developer")]
    System,
    #[serde(alias = "human")]
    User(Prompt),
    #[serde(alias = "ai")]
    Assistant(Response),
    Model(Response),
    #[serde(alias = "function")]
    Tool(ToolMessage),
    #[serde(rename = "$unknown")]
    Other(Value),
}

#[derive(Deserialize)]
struct Prompt {
    content: Option<Content>,
    parts: Option<Value>,
    /// The files of a prompt in version 4 of the AI SDK.
    experimental_attachments: Option<Vec<serde::de::IgnoredAny>>,
}

#[derive(Deserialize)]
pub(super) struct Response {
    content: Option<Content>,
    parts: Option<Value>,
    refusal: Option<Text>,
    reasoning_content: Option<Text>,
    reasoning: Option<Text>,
    audio: Option<Audio>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
    /// The older form: one call, with no id.
    function_call: Option<Function>,
    #[serde(rename = "toolInvocations")]
    tool_invocations: Option<Vec<ai_sdk::ToolPart>>,
    /// The rest are there if the provider's response was kept whole.
    status: Option<String>,
    stop_reason: Option<Text>,
    model: Option<String>,
    usage: Option<AnthropicUsage>,
}

#[derive(Deserialize)]
struct Audio {
    transcript: Option<Text>,
}

#[derive(Deserialize)]
struct ToolMessage {
    tool_call_id: Option<Text>,
    name: Option<Text>,
    content: Option<Value>,
    parts: Option<Value>,
    is_error: Option<bool>,
}

impl TryFrom<Recorded> for Message {
    type Error = Flaw;

    fn try_from(message: Recorded) -> Result<Self, Flaw> {
        let (role, facts) = match message {
            Recorded::System => (Role::Aside, Vec::new()),
            Recorded::User(prompt) => (Role::User, prompt.into_facts().ok_or(Flaw::Shape)?),
            Recorded::Assistant(response) => (Role::Assistant, response.into_facts()),
            Recorded::Model(response) => return Ok(gemini::chunk(response.into_facts())),
            Recorded::Tool(message) => (Role::User, message.into_facts()),
            Recorded::Other(message) => return of_one_sdk(&message).ok_or(Flaw::Shape),
        };
        Ok(Self { role, facts })
    }
}

fn of_one_sdk(message: &Value) -> Option<Message> {
    let get = members(peek(message));
    if pydantic_ai::is_message(get) {
        message.parse::<pydantic_ai::ModelMessage>().map(Message::from)
    } else if langchain::has_class(get) {
        langchain::message(message)
    } else if get("choices").is_array() || get("object").str() == Some("response") {
        openai::response(message)
    } else if ["candidates", "promptFeedback", "prompt_feedback"]
        .iter()
        .any(|key| get(key).exists())
    {
        message.parse::<gemini::Response>().map(Message::from)
    } else if get("output").has("message") && get("stopReason").exists() {
        message.parse::<bedrock::Response>().map(Message::from)
    } else if get("role").is_string() {
        None
    } else if let Some(kind) = get("type").str() {
        Some(responses::message(kind, message))
    } else {
        // Gemini takes content without a role for the user's.
        Some(Role::User.says(message.parse::<Prompt>()?.parts.map(facts_in)?))
    }
}

/// Where a message has both, its `content` only repeats the text of its parts.
fn parts_or_content(parts: Option<Value>, content: Option<Content>) -> Option<Vec<Fact>> {
    match (parts.map(facts_in), content) {
        (Some(parts), content) if !parts.is_empty() || content.is_none() => Some(parts),
        (_, content) => content.map(Content::into_facts),
    }
}

impl Prompt {
    fn into_facts(self) -> Option<Vec<Fact>> {
        let mut facts = parts_or_content(self.parts, self.content)?;
        let files = self.experimental_attachments.into_iter().flatten();
        facts.extend(files.map(|_| Fact::Attachment("file")));
        Some(facts)
    }
}

impl Response {
    pub(super) fn into_facts(self) -> Vec<Fact> {
        let has_parts = self.parts.is_some();
        let mut facts = parts_or_content(self.parts, self.content).unwrap_or_default();
        if !has_parts {
            // A paused response is sent back as it came, and without its stop reason.
            if matches!(facts.last(), Some(Fact::ServerCall(_))) && self.stop_reason.is_none() {
                facts.push(Fact::pause());
            }
            if let Some(reasoning) = self.reasoning_content.or(self.reasoning) {
                facts.insert(0, Fact::Thought(reasoning));
            }
            facts.extend(self.tool_invocations.into_iter().flatten().map(Fact::from));
        }
        let spoken = |it: Audio| it.transcript.map_or(Fact::Attachment("audio"), Fact::Text);
        facts.extend(self.audio.map(spoken));
        facts.extend(self.refusal.filter(|refusal| !refusal.is_empty()).map(Fact::Refusal));
        facts.extend(self.tool_calls.into_iter().map(|call| Fact::Call(call.into())));
        facts.extend(self.function_call.map(|call| Fact::Call(call.into())));
        if matches!(self.status.as_deref(), Some("incomplete" | "in_progress")) {
            facts.push(Fact::unfinished());
        }
        facts.extend(self.stop_reason.map(Fact::StopReason));
        facts.extend(self.model.map(Fact::Model));
        facts.extend(self.usage.map(Fact::usage));
        facts
    }
}

impl ToolMessage {
    fn into_facts(self) -> Vec<Fact> {
        let Self { tool_call_id, name, mut content, parts, is_error } = self;
        let holds_results = |content: &mut Value| {
            let kind =
                peek(content).is_array().then(|| peek(content).first().get("type").str()).flatten();
            matches!(kind, Some("tool-result" | "tool-approval-response" | "tool_result"))
        };
        if let Some(results) = content.take_if(holds_results).or(parts) {
            return facts_in(results);
        }
        let call = Call::new(name, tool_call_id.filter(|id| !id.is_empty()), None);
        let step = ToolStep { call, result: content.map(tool_output), ..ToolStep::default() };
        vec![step.with_error_flag(is_error).into()]
    }
}
