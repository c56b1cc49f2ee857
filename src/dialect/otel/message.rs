//! The messages of a model call, from the current conventions and the flattened families.

use serde::Deserialize;

use super::attributes::{Attributes, HIDDEN};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Text, Value};
use crate::model::Call;

/// In the shape of the current conventions, which the flattened families are put into.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
    pub finish_reason: Option<Text>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename = "role", rename_all = "lowercase")]
pub(super) enum Role {
    User,
    #[default]
    #[serde(alias = "model")]
    Assistant,
    Tool,
    #[serde(other)]
    Other,
}

#[derive(Clone, Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Part {
    Text {
        content: Option<Text>,
    },
    #[serde(alias = "thinking")]
    Reasoning {
        #[serde(alias = "text")]
        content: Option<Text>,
    },
    #[serde(alias = "server_tool_call")]
    ToolCall(Request),
    #[serde(alias = "server_tool_call_response")]
    ToolCallResponse(ToolResult),
    #[serde(rename = "blob", alias = "file", alias = "uri", alias = "image", alias = "image_url")]
    #[serde(alias = "binary", alias = "image-url", alias = "audio-url", alias = "video-url")]
    #[serde(alias = "document-url")]
    Media,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Clone, Deserialize)]
pub(super) struct Request {
    id: Option<Text>,
    /// Where this is given, `id` is that of an item of the Responses API, and no result names it.
    call_id: Option<Text>,
    name: Option<Text>,
    #[serde(alias = "server_tool_call")]
    arguments: Option<Value>,
}

/// A tool's result, as a message carries it.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct ToolResult {
    id: Option<Text>,
    call_id: Option<Text>,
    /// The conventions have no such flag, but some libraries' own messages do.
    pub is_error: Option<bool>,
    #[serde(default, deserialize_with = "json::present")]
    response: Option<Value>,
    #[serde(default, deserialize_with = "json::present", alias = "server_tool_call_response")]
    result: Option<Value>,
}

impl Request {
    pub(super) fn new(id: Option<Text>, name: Option<Text>, arguments: Option<Value>) -> Self {
        Self { id, call_id: None, name, arguments }
    }

    pub(super) fn call_id(&self) -> Option<&Text> {
        self.call_id.as_ref().or(self.id.as_ref()).filter(|id| !id.is_empty())
    }

    pub(super) fn into_call(self) -> Call {
        Call {
            id: self.call_id().cloned(),
            name: self.name.unwrap_or_default(),
            args: self.arguments.map(Value::decoded),
        }
    }
}

impl ToolResult {
    pub(super) fn new(id: Option<Text>, response: Option<Value>) -> Self {
        Self { id, call_id: None, is_error: None, response, result: None }
    }

    pub(super) fn call_id(&self) -> Option<&Text> {
        self.call_id.as_ref().or(self.id.as_ref()).filter(|id| !id.is_empty())
    }

    pub(super) fn value(&self) -> Option<&Value> {
        self.response.as_ref().or(self.result.as_ref())
    }
}

impl Message {
    /// Some libraries put tool results in the user's role, and those are no prompts.
    pub(super) fn is_prompt(&self) -> bool {
        self.role == Role::User
            && self.parts.iter().any(|part| !matches!(part, Part::ToolCallResponse(_)))
    }

    /// The visible text, if any was recorded.
    pub(super) fn text(&self) -> Option<Text> {
        Text::join_some(self.texts().cloned(), "")
    }

    pub(super) fn has_text(&self) -> bool {
        self.texts().any(|text| !text.is_empty())
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text { content } => content.as_ref().filter(|text| text.as_str() != HIDDEN),
            _ => None,
        })
    }

    pub(super) fn unknown_parts(&self) -> impl Iterator<Item = UnknownKind> {
        self.parts.iter().filter_map(|part| match part {
            Part::Unknown(kind) => Some(kind.clone()),
            _ => None,
        })
    }

    /// There was text, and the recorder left it out.
    pub(super) fn lacks_text(&self) -> bool {
        self.texts().next().is_none() && self.parts.iter().any(|it| matches!(it, Part::Text { .. }))
    }
}

/// Where a family that flattens its messages into one attribute a field keeps each field.
pub(super) struct Flattened {
    pub input: &'static str,
    pub output: &'static str,
    role: &'static str,
    content: &'static str,
    answered_id: &'static str,
    calls: &'static str,
    call_id: &'static str,
    call_name: &'static str,
    call_arguments: &'static str,
}

pub(super) const OPEN_INFERENCE: Flattened = Flattened {
    input: "llm.input_messages.",
    output: "llm.output_messages.",
    role: "message.role",
    content: "message.content",
    answered_id: "message.tool_call_id",
    calls: "message.tool_calls.",
    call_id: "tool_call.id",
    call_name: "tool_call.function.name",
    call_arguments: "tool_call.function.arguments",
};

pub(super) const INDEXED: Flattened = Flattened {
    input: "gen_ai.prompt.",
    output: "gen_ai.completion.",
    role: "role",
    content: "content",
    answered_id: "tool_call_id",
    calls: "tool_calls.",
    call_id: "id",
    call_name: "name",
    call_arguments: "arguments",
};

impl Flattened {
    /// `None` if there is no attribute under `prefix`.
    pub(super) fn messages(&self, attributes: &Attributes, prefix: &str) -> Option<Vec<Message>> {
        let messages: Vec<_> = attributes.list(prefix).map(|it| self.message(&it)).collect();
        (!messages.is_empty()).then_some(messages)
    }

    fn message(&self, fields: &Attributes) -> Message {
        let role = fields.value(&[self.role]).and_then(|role| role.parse()).unwrap_or_default();
        let (id, content) = (fields.text(&[self.answered_id]), fields.value(&[self.content]));
        let listed: Vec<_> = fields.list("message.contents.").map(|it| content_part(&it)).collect();
        let is_text_due = role == Role::User || fields.is_hidden(self.content);
        let mut parts = match content {
            _ if role == Role::Tool || id.is_some() => {
                let listed = Message { parts: listed, ..Message::default() }.text();
                let response = content.or(listed.map(Value::from));
                vec![Part::ToolCallResponse(ToolResult::new(id, response))]
            }
            Some(content) if fields.str(&[self.role]) == Some("thinking") => {
                vec![Part::Reasoning { content: Some(content.into_text()) }]
            }
            // The text may be listed as well.
            Some(content) => (listed.into_iter().filter(|it| !matches!(it, Part::Text { .. })))
                .chain([Part::Text { content: Some(content.into_text()) }])
                .collect(),
            None if listed.is_empty() && is_text_due => vec![Part::Text { content: None }],
            None => listed,
        };
        parts.extend(fields.list(self.calls).map(|call| {
            let (id, name) = (call.text(&[self.call_id]), call.text(&[self.call_name]));
            Part::ToolCall(Request::new(id, name, call.value(&[self.call_arguments])))
        }));
        Message { role, parts, finish_reason: fields.text(&["finish_reason"]) }
    }
}

fn content_part(fields: &Attributes) -> Part {
    let content = fields.text(&["message_content.text"]);
    match fields.str(&["message_content.type"]) {
        Some("text") => Part::Text { content },
        Some("reasoning") => Part::Reasoning { content },
        _ => Part::Media,
    }
}
