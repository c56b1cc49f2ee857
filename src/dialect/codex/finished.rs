//! What a rollout's events say of a finished call. For a call that a script made, nothing else does.

use serde::Deserialize;

use super::failure::Failure;
use super::tools::{COMMAND, FILE_CHANGE, IMAGE_GENERATION, SPAWN_AGENT, WEB_SEARCH};
use super::tools::{Invocation, McpEnd, McpResult, mcp_name, one_argument};
use super::wording::{Verdict, sandbox_fault};
use crate::dialect::content::Parts;
use crate::json::{Peek, Text, Value};
use crate::model::{Call, ToolFault, ToolStep};

pub(super) struct Finished {
    pub step: ToolStep,
    pub turn_id: Option<String>,
    pub duration_ms: Option<f64>,
    /// The session of the sub-agent that it started.
    pub spawned: Option<Text>,
    /// A response item records this call too, even if none has so far.
    pub is_repeat: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Tool {
    Command,
    Patch,
    Mcp,
    /// One that the host application provides.
    Dynamic,
    Agent,
    AgentActivity,
    WebSearch,
    ImageView,
    ImageGeneration,
    Sleep,
}

impl Tool {
    /// The tool of an item in `item_completed`. An extension's item goes by its own `kind`.
    pub(super) fn of_item(kind: &str) -> Option<Self> {
        Some(match kind {
            "CommandExecution" => Self::Command,
            "FileChange" => Self::Patch,
            "McpToolCall" => Self::Mcp,
            "DynamicToolCall" => Self::Dynamic,
            "CollabAgentToolCall" => Self::Agent,
            "SubAgentActivity" => Self::AgentActivity,
            "WebSearch" | "web.search" => Self::WebSearch,
            "ImageView" => Self::ImageView,
            "ImageGeneration" | "image_gen.generation" => Self::ImageGeneration,
            "Sleep" | "clock.sleep" => Self::Sleep,
            _ => return None,
        })
    }

    /// The tool of an event from before there were items, if the event adds to the response items.
    pub(super) fn of_event(kind: &str, event: Peek) -> Option<Self> {
        let is_from_script = || {
            let id = event.get("call_id").str().map(Text::from);
            Call { id, ..Call::default() }.is_from_script()
        };
        Some(match kind {
            "mcp_tool_call_end" => Self::Mcp,
            "sub_agent_activity" => Self::AgentActivity,
            "exec_command_end" if is_from_script() => Self::Command,
            "patch_apply_end" if is_from_script() => Self::Patch,
            "web_search_end" if is_from_script() => Self::WebSearch,
            "image_generation_end" if is_from_script() => Self::ImageGeneration,
            _ => return None,
        })
    }
}

/// The fields of all tools' items and events.
#[derive(Deserialize)]
pub(super) struct Fields {
    id: Option<Text>,
    call_id: Option<Text>,
    event_id: Option<Text>,
    status: Option<String>,
    error: Option<Value>,
    command: Option<Value>,
    source: Option<String>,
    aggregated_output: Option<Text>,
    stdout: Option<Text>,
    stderr: Option<Text>,
    exit_code: Option<i64>,
    changes: Option<Value>,
    invocation: Option<Invocation>,
    server: Option<String>,
    tool: Option<String>,
    arguments: Option<Value>,
    result: Option<Value>,
    content_items: Option<Parts>,
    prompt: Option<Value>,
    receiver_thread_ids: Option<Vec<Text>>,
    agents_states: Option<Value>,
    kind: Option<String>,
    agent_thread_id: Option<Text>,
    query: Option<Value>,
    results: Option<Value>,
    path: Option<Value>,
    #[serde(rename = "durationMs")]
    sleep_ms: Option<Value>,
}

impl Fields {
    /// `None` if it is no call of the model's.
    pub(super) fn finished(self, tool: Tool) -> Option<Finished> {
        let status = self.status.as_deref();
        let mut is_error = matches!(status, Some("failed" | "declined"))
            || self.exit_code.is_some_and(|code| code != 0);
        let mut spawned = None;
        let printed = Text::join_some(self.stdout.into_iter().chain(self.stderr), "");
        let own_name = || self.tool.as_deref().unwrap_or(Call::UNKNOWN_TOOL).into();
        let (name, args, result): (Text, _, _) = match tool {
            Tool::Command if self.source.as_deref() == Some("user_shell") => return None,
            Tool::Command => {
                let output = self.aggregated_output.or(printed);
                (COMMAND.into(), one_argument("command", self.command), output)
            }
            Tool::Patch => (FILE_CHANGE.into(), one_argument("changes", self.changes), printed),
            Tool::Mcp => match self.invocation {
                Some(Invocation { server, tool, arguments }) => {
                    let end = self.result.and_then(|result| result.parse::<McpEnd>())?;
                    is_error = end.is_error();
                    (mcp_name(server.as_deref(), tool.as_deref()), arguments, end.into_text())
                }
                None => {
                    let result = self.result.and_then(|result| result.parse::<McpResult>());
                    let name = mcp_name(self.server.as_deref(), self.tool.as_deref());
                    (name, self.arguments, result.map(McpResult::into_text))
                }
            },
            Tool::Dynamic => {
                let content = self.content_items.map(Parts::into_result);
                (own_name(), self.arguments, content.filter(|text| !text.is_empty()))
            }
            Tool::Agent => {
                let name = own_name();
                let receivers = self.receiver_thread_ids.filter(|_| name.as_str() == SPAWN_AGENT);
                spawned = receivers.into_iter().flatten().next();
                let states = self.agents_states.map(Value::into_text);
                (name, one_argument("prompt", self.prompt), states)
            }
            Tool::AgentActivity if self.kind.as_deref() != Some("started") => return None,
            Tool::AgentActivity => {
                spawned = self.agent_thread_id;
                (SPAWN_AGENT.into(), None, None)
            }
            Tool::WebSearch => {
                let results = self.results.map(Value::into_text);
                (WEB_SEARCH.into(), one_argument("query", self.query), results)
            }
            Tool::ImageView => ("view_image".into(), one_argument("path", self.path), None),
            Tool::ImageGeneration => (IMAGE_GENERATION.into(), None, None),
            Tool::Sleep => ("sleep".into(), one_argument("duration_ms", self.sleep_ms), None),
        };
        let result = result.or_else(|| Failure::from(self.error?).message);
        let fault = is_error.then(|| fault(tool, status, result.as_deref().unwrap_or_default()));

        // These may come before the response item that they repeat.
        let may_lead = self.id.is_none() || matches!(tool, Tool::WebSearch | Tool::ImageGeneration);
        let call = Call { name, id: self.id.or(self.call_id).or(self.event_id), args };
        let is_repeat = may_lead && !call.is_from_script();
        let step = ToolStep {
            call,
            result: result.map(Value::from),
            is_error,
            fault: fault.flatten(),
            exit_code: self.exit_code,
            not_dispatched: None,
        };
        Some(Finished { step, turn_id: None, duration_ms: None, spawned, is_repeat })
    }
}

fn fault(tool: Tool, status: Option<&str>, result: &str) -> Option<ToolFault> {
    match (tool, status) {
        (_, Some("declined")) => Verdict::of(result).fault.or(Some(ToolFault::Denied)),
        (Tool::Command | Tool::Patch, _) => sandbox_fault(result),
        _ => Verdict::of(result).fault,
    }
}
