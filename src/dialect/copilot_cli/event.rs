//! Parses one event.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::passed_over::is_passed_over;
use crate::build::{Stamp, Time};
use crate::dialect::claude_sdk::ServerStatus;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::{self, Flaw, Text, Value};
use crate::model::{Call, Usage};

pub(super) struct Event {
    pub id: Option<String>,
    /// The sub-agent that it belongs to.
    pub agent_id: Option<Text>,
    pub stamp: Stamp,
    pub kind: Kind,
}

pub(super) enum Kind {
    Start(Start),
    Shutdown(Shutdown),
    /// The last record of a headless run's output.
    Exit(Exit),
    Prompt(Prompt),
    Response(Response),
    /// A piece of a response that a later event repeats whole.
    Delta(Delta),
    Usage(Tokens),
    CallStart(Request),
    CallEnd(Completion),
    /// The person runs a command of their own.
    UserCall(Request),
    Asked(Permission),
    Answered(Permission),
    Error(Failure),
    Abort,
    TaskComplete(Task),
    SubAgentStart(SubAgent),
    SubAgentFailed(SubAgent),
    Servers(Servers),
    Other,
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Start {
    pub session_id: Option<Text>,
    pub copilot_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shutdown {
    pub shutdown_type: Option<String>,
    pub error_reason: Option<Text>,
    model_metrics: Option<BTreeMap<String, Metrics>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Exit {
    pub session_id: Option<Text>,
    pub exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct Metrics {
    usage: Option<Tokens>,
}

/// The input count includes the cache's reads and writes.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Prompt {
    pub content: Text,
    pub source: Option<String>,
    pub delivery: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response {
    pub content: Option<Text>,
    pub reasoning_text: Option<Text>,
    #[serde(default)]
    pub tool_requests: Vec<Request>,
    pub model: Option<String>,
    pub output_tokens: Option<u64>,
    pub chunk_index: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Delta {
    pub delta_content: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    pub tool_call_id: Option<Text>,
    #[serde(alias = "toolName")]
    name: Option<Text>,
    arguments: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Completion {
    pub tool_call_id: Option<Text>,
    pub success: Option<bool>,
    pub result: Option<Output>,
    pub error: Option<ToolError>,
    #[serde(default)]
    pub is_user_requested: bool,
}

#[derive(Deserialize)]
pub(super) struct Output {
    pub content: Option<Value>,
}

#[derive(Default, Deserialize)]
pub(super) struct ToolError {
    pub message: Option<Value>,
    pub code: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Permission {
    pub request_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Failure {
    pub error_type: Option<Text>,
    pub message: Option<Text>,
    pub status_code: Option<u16>,
}

#[derive(Deserialize)]
pub(super) struct Task {
    pub summary: Option<Text>,
    pub success: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SubAgent {
    pub tool_call_id: Option<Text>,
    pub error: Option<Text>,
}

#[derive(Deserialize)]
pub(super) struct Servers {
    pub servers: Option<Vec<ServerStatus>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<Data> {
    id: Option<String>,
    agent_id: Option<Text>,
    timestamp: Option<Time>,
    data: Data,
}

impl Event {
    pub(super) fn read(record: Record) -> Result<Self, Flaw> {
        let value = record.peek();
        let bare = |kind| {
            json::check(record.bytes)?;
            Ok(Self { id: None, agent_id: None, stamp: record.place().into(), kind })
        };
        match value.get("type").str().unwrap_or_default() {
            "session.start" => Self::parse(record, Kind::Start),
            "session.shutdown" => Self::parse(record, Kind::Shutdown),
            "user.message" => Self::parse(record, Kind::Prompt),
            "assistant.message" => Self::parse(record, Kind::Response),
            "assistant.message_delta" => Self::parse(record, Kind::Delta),
            "assistant.usage" => Self::parse(record, Kind::Usage),
            "tool.execution_start" => Self::parse(record, Kind::CallStart),
            "tool.execution_complete" => Self::parse(record, Kind::CallEnd),
            "tool.user_requested" => Self::parse(record, Kind::UserCall),
            "permission.requested" => Self::parse(record, Kind::Asked),
            "permission.completed" => Self::parse(record, Kind::Answered),
            "session.error" => Self::parse(record, Kind::Error),
            "abort" => Self::parse(record, |_: Option<Value>| Kind::Abort),
            "session.task_complete" => Self::parse(record, Kind::TaskComplete),
            "subagent.started" => Self::parse(record, Kind::SubAgentStart),
            "subagent.failed" => Self::parse(record, Kind::SubAgentFailed),
            "session.mcp_servers_loaded" => Self::parse(record, Kind::Servers),
            "result" => bare(Kind::Exit(record.parse()?)),
            kind if is_passed_over(kind, value) => bare(Kind::Other),
            _ => bare(Kind::Unknown(UnknownKind::of(value))),
        }
    }

    fn parse<Data: DeserializeOwned>(record: Record, kind: fn(Data) -> Kind) -> Result<Self, Flaw> {
        let Envelope { id, agent_id, timestamp, data } = record.parse()?;
        let kind = kind(data);
        // Older versions know a sub-agent only by the call that started it.
        let agent_id = agent_id.or_else(|| match &kind {
            Kind::SubAgentStart(it) | Kind::SubAgentFailed(it) => it.tool_call_id.clone(),
            _ => record.peek().get("data").get("parentToolCallId").str().map(Text::from),
        });
        Ok(Self { id, agent_id, stamp: Stamp::new(record.place(), timestamp), kind })
    }
}

impl Shutdown {
    /// The tokens of the whole session so far.
    pub(super) fn totals(&self) -> Option<Usage> {
        let models = self.model_metrics.as_ref()?.values();
        models.filter_map(|model| model.usage).map(Usage::from).sum::<Usage>().recorded()
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(tokens.cache_read_tokens, tokens.cache_write_tokens)
    }
}

impl From<Request> for Call {
    fn from(Request { tool_call_id, name, arguments }: Request) -> Self {
        Self::new(name, tool_call_id, arguments)
    }
}
