//! Response items: what the model saw or wrote.

use serde::Deserialize;

use super::fact::Fact;
use super::output::Output;
use crate::dialect::content::Parts;
use crate::json::{Text, Value};
use crate::model::{Call, ToolStep};

/// How the messages begin that Codex itself sends in the user's role.
const INJECTED: [&str; 5] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<user_shell_command>",
];

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Item {
    Message {
        role: Option<Role>,
        content: Parts,
    },
    Reasoning {
        summary: Option<Parts>,
    },
    FunctionCall {
        name: Text,
        call_id: Option<Text>,
        arguments: Option<Value>,
    },
    CustomToolCall {
        name: Text,
        call_id: Option<Text>,
        input: Option<Value>,
    },
    LocalShellCall {
        call_id: Option<Text>,
        id: Option<Text>,
        action: Option<Value>,
    },
    ToolSearchCall {
        call_id: Option<Text>,
        arguments: Option<Value>,
    },
    #[serde(alias = "custom_tool_call_output")]
    FunctionCallOutput {
        call_id: Option<Text>,
        output: Option<Value>,
    },
    ToolSearchOutput {
        call_id: Option<Text>,
        tools: Option<Value>,
    },
    WebSearchCall(ServerCall),
    ImageGenerationCall(ServerCall),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Role {
    User,
    Assistant,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct ServerCall {
    id: Option<Text>,
    action: Option<Value>,
    status: Option<String>,
}

impl From<Item> for Fact {
    fn from(item: Item) -> Self {
        let call = |name, id, args| Self::Call(Call { name, id, args });
        match item {
            Item::Message { role, content } => {
                let text = content.into_text().unwrap_or_default();
                let is_injected = INJECTED.iter().any(|start| text.trim_start().starts_with(start));
                match role {
                    Some(Role::Assistant) => Self::Message(text),
                    Some(Role::User) if !is_injected => Self::UserItem(text),
                    _ => Self::Other,
                }
            }
            Item::Reasoning { summary } => {
                Self::Reasoning(summary.and_then(Parts::into_text).unwrap_or_default())
            }
            Item::FunctionCall { name, call_id, arguments } => {
                call(name, call_id, arguments.map(Value::decoded))
            }
            Item::CustomToolCall { name, call_id, input } => call(name, call_id, input),
            Item::LocalShellCall { call_id, id, action } => {
                call("local_shell".into(), call_id.or(id), action)
            }
            Item::ToolSearchCall { call_id, arguments } => {
                call("tool_search".into(), call_id, arguments)
            }
            Item::FunctionCallOutput { call_id, output } => {
                Self::Output(Output::new(call_id, output))
            }
            Item::ToolSearchOutput { call_id: id, tools } => {
                let call = Call { name: "tool_search".into(), id, args: None };
                let result = tools.map(|tools| tools.as_str().into());
                let step = ToolStep { call, result, ..ToolStep::default() };
                Self::Output(Output { step, duration_ms: None })
            }
            Item::WebSearchCall(call) => call.named("web_search"),
            Item::ImageGenerationCall(call) => call.named("image_generation"),
            Item::Other => Self::Other,
        }
    }
}

impl ServerCall {
    fn named(self, name: &str) -> Fact {
        Fact::ServerCall(ToolStep {
            call: Call { name: name.into(), id: self.id, args: self.action },
            is_error: self.status.as_deref() == Some("failed"),
            ..ToolStep::default()
        })
    }
}
