//! The lines of `codex exec --json`.

use serde::Deserialize;

use super::stream::StreamLine;
use super::tokens::Tokens;
use crate::dialect::content::Parts;
use crate::frame::Record;
use crate::json::{Flaw, Text, Value};
use crate::model::{Call, Outcome, ToolFault, ToolStep};

pub(super) const COMMAND: &str = "command_execution";
pub(super) const FILE_CHANGE: &str = "file_change";

#[derive(Deserialize)]
#[serde(rename = "type")]
enum Line {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: Option<Text> },
    #[serde(rename = "turn.started")]
    TurnStarted,
    #[serde(rename = "item.started", alias = "item.updated")]
    ItemBegun { item: Item },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: Option<Tokens> },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: Option<Failure> },
    #[serde(rename = "error")]
    Error(Failure),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Failure {
    message: Option<Text>,
}

/// One struct for all kinds, since versions differ in whether the kind is under `type` or
/// `item_type`.
#[derive(Deserialize)]
struct Item {
    r#type: Option<Kind>,
    item_type: Option<Kind>,
    status: Option<String>,
    text: Option<Text>,
    command: Option<Value>,
    aggregated_output: Option<Value>,
    exit_code: Option<i64>,
    changes: Option<Value>,
    server: Option<String>,
    tool: Option<String>,
    arguments: Option<Value>,
    result: Option<McpResult>,
    error: Option<Failure>,
    query: Option<Value>,
    prompt: Option<Value>,
    agents_states: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[serde(alias = "assistant_message")]
    AgentMessage,
    Reasoning,
    CommandExecution,
    FileChange,
    McpToolCall,
    WebSearch,
    CollabToolCall,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct McpResult {
    pub content: Parts,
}

pub(super) fn parse(record: Record) -> Result<StreamLine, Flaw> {
    // A web search has the key `id` twice. The first is the item's, but a parse keeps the last.
    let id = || record.peek().get("item").get("id").str().map(Text::from);
    Ok(match record.parse()? {
        Line::ThreadStarted { thread_id } => StreamLine::Run { thread_id, model: None },
        Line::TurnStarted => StreamLine::TurnStart,
        Line::ItemBegun { item } => match item.completed(id()) {
            StreamLine::CallDone(step) => StreamLine::CallBegun(step.call),
            StreamLine::Message(text) => StreamLine::Draft(text),
            _ => StreamLine::Progress,
        },
        Line::ItemCompleted { item } => item.completed(id()),
        Line::TurnCompleted { usage } => StreamLine::Completed(usage),
        Line::TurnFailed { error } => {
            StreamLine::Ended(Outcome::failed(error.and_then(|it| it.message), None).into())
        }
        Line::Error(Failure { message }) => error(message),
        Line::Other => StreamLine::Other,
    })
}

/// A retry is announced as an error, and only its wording tells it apart.
pub(super) fn error(message: Option<Text>) -> StreamLine {
    let is_retry = |text: &str| text.starts_with("Reconnecting") || text.contains("; retrying ");
    if message.as_deref().is_some_and(is_retry) {
        StreamLine::Retry(message)
    } else {
        StreamLine::Error(message)
    }
}

/// Arguments made of one recorded field.
pub(super) fn one_argument(key: &str, value: Option<Value>) -> Option<Value> {
    Some(Value::from_json_text(format!(r#"{{"{key}":{}}}"#, value?.to_json()).into()))
}

pub(super) fn mcp_name(server: Option<&str>, tool: Option<&str>) -> Text {
    let [server, tool] = [server, tool].map(|name| name.unwrap_or(Call::UNKNOWN_TOOL));
    format!("mcp__{server}__{tool}").into()
}

impl Item {
    /// What the item means once it is complete.
    fn completed(self, id: Option<Text>) -> StreamLine {
        let (name, args, result) = match self.r#type.or(self.item_type).unwrap_or(Kind::Other) {
            Kind::AgentMessage => return StreamLine::Message(self.text.unwrap_or_default()),
            Kind::Reasoning => {
                return self.text.map_or(StreamLine::Progress, StreamLine::Reasoning);
            }
            Kind::Other => return StreamLine::Progress,
            Kind::CommandExecution => {
                (COMMAND.into(), one_argument("command", self.command), self.aggregated_output)
            }
            Kind::FileChange => (FILE_CHANGE.into(), one_argument("changes", self.changes), None),
            Kind::WebSearch => ("web_search".into(), one_argument("query", self.query), None),
            Kind::McpToolCall => {
                let content = self.result.map(|result| result.content.into_result());
                let result = content.or(self.error.and_then(|error| error.message));
                let name = mcp_name(self.server.as_deref(), self.tool.as_deref());
                (name, self.arguments, result.map(Value::from))
            }
            Kind::CollabToolCall => {
                let name = self.tool.as_deref().unwrap_or(Call::UNKNOWN_TOOL).into();
                (name, one_argument("prompt", self.prompt), self.agents_states)
            }
        };
        let status = self.status.as_deref();
        StreamLine::CallDone(ToolStep {
            call: Call { name, id, args },
            result,
            is_error: matches!(status, Some("failed" | "declined")),
            // Nobody is there to be asked, so it was the approval policy that declined.
            fault: (status == Some("declined")).then_some(ToolFault::Denied),
            exit_code: self.exit_code,
            not_dispatched: None,
        })
    }
}
