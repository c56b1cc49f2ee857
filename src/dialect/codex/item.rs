//! Response items: what the model saw or wrote.

use serde::Deserialize;

use super::delegation::AgentMessage;
use super::fact::Fact;
use super::output::Output;
use super::tools::{IMAGE_GENERATION, WEB_SEARCH};
use crate::dialect::content::Parts;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::matching::starts_with_any;
use crate::model::{Call, ToolStep};

/// How the messages begin that Codex itself sends in the user's role.
const INJECTED: [&str; 6] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_shell_command>",
];

/// The namespaces of the tools for sub-agents.
const AGENT_TOOLS: [&str; 2] = ["collaboration", "multi_agent_v1"];

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Item {
    Message {
        role: Option<Role>,
        content: Parts,
    },
    AgentMessage(AgentMessage),
    Reasoning {
        summary: Option<Parts>,
    },
    FunctionCall {
        name: Text,
        namespace: Option<String>,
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
        name: Option<String>,
        output: Option<Value>,
    },
    ToolSearchOutput {
        call_id: Option<Text>,
        tools: Option<Value>,
    },
    WebSearchCall(ServerCall),
    ImageGenerationCall(ServerCall),
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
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

impl Item {
    pub(super) fn into_fact(self, unknown: &mut Vec<UnknownKind>) -> Fact {
        let call = |name, id, args| Fact::Call(Call { name, id, args });
        match self {
            Self::Message { role, content } => {
                let text = content.into_text().unwrap_or_default();
                let is_injected = starts_with_any(text.trim_start(), &INJECTED);
                match role {
                    Some(Role::Assistant) => Fact::Message(text),
                    Some(Role::User) if !is_injected => Fact::UserItem(text),
                    _ => Fact::Other,
                }
            }
            Self::AgentMessage(message) => {
                message.into_prompt().map_or(Fact::Other, Fact::Delegation)
            }
            Self::Reasoning { summary } => {
                Fact::Reasoning(summary.and_then(Parts::into_text).unwrap_or_default())
            }
            Self::FunctionCall { name, namespace, call_id: id, arguments } => {
                let (namespace, args) =
                    (namespace.unwrap_or_default(), arguments.map(Value::decoded));
                if AGENT_TOOLS.contains(&namespace.as_str()) {
                    return Fact::AgentCall(Call { name, id, args });
                }
                call(full_name(&namespace, name), id, args)
            }
            Self::CustomToolCall { name, call_id, input } => call(name, call_id, input),
            Self::LocalShellCall { call_id, id, action } => {
                call("local_shell".into(), call_id.or(id), action)
            }
            Self::ToolSearchCall { call_id, arguments } => {
                call("tool_search".into(), call_id, arguments)
            }
            Self::FunctionCallOutput { name: Some(name), output: Some(output), .. }
                if is_progress_note(&name, &output) =>
            {
                Fact::Other
            }
            Self::FunctionCallOutput { call_id, output, .. } => {
                Fact::Output(Output::new(call_id, output))
            }
            Self::ToolSearchOutput { call_id: id, tools } => {
                let call = Call { name: "tool_search".into(), id, args: None };
                let result = tools.map(|tools| tools.as_str().into());
                Fact::Output(ToolStep { call, result, ..ToolStep::default() }.into())
            }
            Self::WebSearchCall(call) => call.named(WEB_SEARCH),
            Self::ImageGenerationCall(call) => call.named(IMAGE_GENERATION),
            Self::Unknown(kind) => {
                unknown.push(kind);
                Fact::Other
            }
        }
    }
}

/// An MCP tool is named after its server too. Versions differ in which half holds the separator.
fn full_name(namespace: &str, name: Text) -> Text {
    if !namespace.starts_with("mcp__") {
        return name;
    }
    format!("{}__{}", namespace.trim_end_matches('_'), name.trim_start_matches('_')).into()
}

/// What a script passes to `notify` is saved as one more output of its call, before or after the
/// real one.
fn is_progress_note(tool: &str, output: &Value) -> bool {
    let is_result =
        |text: &Text| text.starts_with("Script ") || text.starts_with("aborted by user");
    tool == "exec" && output.as_text().is_some_and(|text| !is_result(text))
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
