//! The items of OpenAI's Responses API.

use serde::Deserialize;

use super::fact::{Fact, peek, tool_output};
use super::message::{Message, Role};
use crate::dialect::content::Parts;
use crate::dialect::pieces::Object;
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::model::{Call, ToolStep, UnavailableServer};

/// For the items that have no `role`.
pub(super) fn is_item<'a>(get: impl Object<'a>) -> bool {
    let has = |key| get(key).exists();
    match get("type").str().unwrap_or_default() {
        "function_call" | "custom_tool_call" => has("call_id") && has("name"),
        "function_call_output" | "custom_tool_call_output" => has("call_id") && has("output"),
        "mcp_approval_response" => has("approval_request_id"),
        _ => false,
    }
}

enum Kind {
    Reasoning,
    /// The model names the tool.
    Call,
    /// The rest of the calls are named after their type.
    BuiltInCall,
    /// One item holds the call and its result.
    HostedCall,
    Output,
    ApprovalRequest,
    ApprovalResponse,
    ToolList,
    PassedOver,
}

impl Kind {
    fn of(name: &str) -> Option<Self> {
        Some(match name {
            "reasoning" => Self::Reasoning,
            "function_call" | "custom_tool_call" => Self::Call,
            "computer_call"
            | "local_shell_call"
            | "shell_call"
            | "apply_patch_call"
            | "tool_search_call"
            | "clock_call"
            | "video_metadata_call"
            | "video_read_call"
            | "program" => Self::BuiltInCall,
            "web_search_call"
            | "file_search_call"
            | "code_interpreter_call"
            | "image_generation_call"
            | "mcp_call" => Self::HostedCall,
            "mcp_approval_request" => Self::ApprovalRequest,
            "mcp_approval_response" => Self::ApprovalResponse,
            "mcp_list_tools" => Self::ToolList,
            "compaction"
            | "compaction_trigger"
            | "configuration_update"
            | "current_time_reminder"
            | "reasoning_deadline" => Self::PassedOver,
            "tool_search_output" | "program_output" => Self::Output,
            _ if name.ends_with("_call_output") => Self::Output,
            _ => return None,
        })
    }
}

/// The members of all kinds. Each kind has one of those for arguments, and one of those for a result.
#[derive(Deserialize)]
struct Item {
    id: Option<Text>,
    call_id: Option<Text>,
    approval_request_id: Option<Text>,
    name: Option<Text>,
    status: Option<String>,

    arguments: Option<Value>,
    input: Option<Value>,
    action: Option<Value>,
    actions: Option<Value>,
    operation: Option<Value>,
    queries: Option<Value>,
    code: Option<Value>,
    revised_prompt: Option<Value>,

    output: Option<Value>,
    outputs: Option<Value>,
    result: Option<Value>,
    results: Option<Value>,
    tools: Option<Value>,
    error: Option<Value>,

    summary: Option<Parts>,
    content: Option<Parts>,
    /// As LangChain and the AI SDK give reasoning.
    reasoning: Option<Text>,
    text: Option<Text>,

    approve: Option<bool>,
    reason: Option<Value>,
    server_label: Option<Text>,
}

/// An item that stands in a list of messages.
pub(super) fn message(kind: &str, value: &Value) -> Message {
    let role = match Kind::of(kind) {
        Some(Kind::Output | Kind::ApprovalResponse) => Role::User,
        Some(Kind::ToolList | Kind::PassedOver) | None => Role::Aside,
        Some(_) => Role::Item,
    };
    let unknown = || Fact::Unknown(UnknownKind::of(peek(value)));
    role.says([item(kind, value).unwrap_or_else(unknown)])
}

pub(super) fn item(name: &str, value: &Value) -> Option<Fact> {
    let (kind, mut item) = (Kind::of(name)?, value.parse::<Item>()?);
    let tool = name.trim_end_matches("_output").trim_end_matches("_call");
    Some(match kind {
        Kind::Reasoning => {
            let texts = [item.content, item.summary].map(|parts| parts?.into_text());
            let text = texts.into_iter().chain([item.reasoning, item.text]).flatten().next();
            text.map_or(Fact::NOTHING, Fact::Thought)
        }
        Kind::Call => Fact::Call(item.take_call(tool)),
        Kind::BuiltInCall => {
            Fact::Several(vec![Fact::Offer(vec![tool.into()]), Fact::Call(item.take_call(tool))])
        }
        Kind::HostedCall => {
            item.call_id = item.approval_request_id.take().or(item.id.take());
            if tool == "image_generation" {
                (item.action, item.result) = (None, item.result.map(|_| "[image]".into()));
            }
            let call = item.take_call(tool);
            let has_ended = matches!(item.status.as_deref(), None | Some("completed" | "failed"));
            let result = has_ended.then(|| item.into_result(call.clone()).into());
            Fact::all([Some(Fact::ServerCall(call)), result])
        }
        Kind::Output => {
            // This one kind has its call's id in the place of its own.
            let id = item.call_id.take().or(item.id.take().filter(|_| tool == "local_shell"));
            let name = item.name.take().or_else(|| id.is_none().then(|| tool.into()));
            item.into_result(Call::new(name, id, None)).into()
        }
        Kind::ApprovalRequest => {
            item.call_id = item.id.take();
            Fact::Several(vec![Fact::ServerCall(item.take_call(tool)), Fact::pause()])
        }
        Kind::ApprovalResponse if item.approve == Some(false) => {
            Fact::refused(Call::new(None, item.approval_request_id, None), item.reason)
        }
        Kind::ToolList => match item.error {
            None => Fact::Offer(ToolDefinition::names(item.tools?.parse()?).collect()),
            Some(error) => {
                let server = UnavailableServer::failed(item.server_label?, Some(error.into_text()));
                Fact::LacksServer(Box::new(server))
            }
        },
        Kind::ApprovalResponse | Kind::PassedOver => Fact::NOTHING,
    })
}

/// What one command of a `shell_call` gave.
#[derive(Deserialize)]
struct CommandOutput {
    stdout: Text,
    stderr: Text,
    outcome: Exit,
}

/// A command that ran out of time has no code.
#[derive(Deserialize)]
struct Exit {
    exit_code: Option<i64>,
}

impl Item {
    fn take_call(&mut self, tool: &str) -> Call {
        let Self { input, action, actions, operation, queries, code, revised_prompt, .. } = self;
        let others = [input, action, actions, operation, queries, code, revised_prompt];
        let args = self.arguments.take().map(Value::decoded);
        let args = args.or_else(|| others.into_iter().find_map(Option::take));
        Call {
            name: self.name.take().unwrap_or_else(|| tool.into()),
            id: self.call_id.take(),
            args,
        }
    }

    fn into_result(self, call: Call) -> ToolStep {
        let has_failed = self.error.is_some() || self.status.as_deref() == Some("failed");
        let error = self.error.map(|error| match error.parse::<ErrorMessage>() {
            Some(ErrorMessage { message }) => message,
            None => error,
        });
        let found = [error, self.output, self.outputs, self.result, self.results, self.tools];
        let result = found.into_iter().flatten().next();
        let mut step = ToolStep { call, ..ToolStep::default() };
        let kind = result.as_ref().and_then(|it| peek(it).get("type").str());
        if kind == Some("computer_screenshot") {
            step.result = Some("[image]".into());
        } else if let Some(commands) = result.as_ref().and_then(commands_in) {
            let codes = || commands.iter().map(|it| it.outcome.exit_code);
            step.exit_code = codes().find(|&code| code != Some(0)).unwrap_or(Some(0));
            step.is_error = step.exit_code != Some(0);
            let texts = commands.into_iter().flat_map(|it| [it.stdout, it.stderr]);
            step.result = Some(Text::join(texts.filter(|it| !it.is_empty()), "\n").into());
            return step;
        } else {
            step.result = result.map(tool_output);
        }
        step.with_error_flag(has_failed.then_some(true))
    }
}

#[derive(Deserialize)]
struct ErrorMessage {
    #[serde(alias = "content")]
    message: Value,
}

fn commands_in(output: &Value) -> Option<Vec<CommandOutput>> {
    peek(output).first().has("outcome").then(|| output.parse())?
}
