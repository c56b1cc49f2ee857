//! Parses one record. Session files and streams share their messages, so one type reads both.
//!
//! [`Fields`] has only the keys that most records need. A rare record is parsed a second time for
//! the rest, which makes every other line quicker to parse.

use serde::Deserialize;

use super::blocks::RareBlocks;
use super::line::{Entry, Launch, Line, Links};
use super::notice::{Attachment, Notice};
use super::{faults, passed_over, wording};
use crate::build::{Reply, Stamp, Time};
use crate::dialect::claude_sdk::{Message, SYNTHETIC, ServerStatus, stopped, unavailable_servers};
use crate::dialect::content::{Parts, Sorted, paragraphs};
use crate::dialect::provider::AnthropicUsage;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::{self, Flaw, Text, Value};
use crate::model::{Category, Outcome, Usage};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    r#type: Option<Kind>,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    session_id: Option<Text>,
    timestamp: Option<Time>,
    /// The time of a stream's record that is no message.
    #[serde(rename = "written_at")]
    written_at: Option<Time>,
    version: Option<String>,
    message: Option<Message>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(default, deserialize_with = "json::if_object")]
    tool_use_result: Option<AgentId>,
    #[serde(default, deserialize_with = "json::if_object", rename = "tool_use_result")]
    streamed_result: Option<AgentId>,
    #[serde(default)]
    tool_ends_turn: bool,
    agent_id: Option<Text>,
    #[serde(rename = "session_id")]
    stream_id: Option<Text>,
    #[serde(rename = "parent_tool_use_id")]
    parent_call: Option<Text>,
    #[serde(default)]
    is_meta: bool,
    /// A stream's word for `isMeta`.
    #[serde(default)]
    is_synthetic: bool,
    #[serde(default)]
    is_compact_summary: bool,
    #[serde(default)]
    is_api_error_message: bool,
    #[serde(default, rename = "is_api_error_message")]
    is_streamed_error: bool,
    /// On a message, the code of an API error.
    error: Option<Value>,
    subtype: Option<Notice>,
    attachment: Option<Attachment>,
    event: Option<StreamEvent>,
    #[serde(skip)]
    unknown: Vec<UnknownKind>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    User,
    Assistant,
    System,
    Attachment,
    Progress,
    StreamEvent,
    Result,
    #[serde(rename = "ended-by-model")]
    EndedByModel,
    #[serde(rename = "cost-state")]
    CostState,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentId {
    agent_id: Option<Text>,
}

/// A stream's result of a call that started a sub-agent.
#[derive(Deserialize)]
struct Delegation {
    tool_use_result: AgentResult,
}

#[derive(Deserialize)]
struct AgentResult {
    status: Option<String>,
    content: Option<Parts>,
    usage: Option<AnthropicUsage>,
}

/// A stream's message that holds what a slash command printed.
#[derive(Deserialize)]
struct CommandMessage {
    local_command_source: Option<Text>,
}

#[derive(Deserialize)]
struct CostState {
    #[serde(rename = "totalCostUSD")]
    total_usd: Option<f64>,
}

#[derive(Deserialize)]
struct StreamEvent {
    delta: Option<Delta>,
}

#[derive(Deserialize)]
struct Delta {
    text: Option<Text>,
}

#[derive(Deserialize)]
struct Init {
    tools: Option<Vec<String>>,
    model: Option<String>,
    claude_code_version: Option<String>,
    qwen_code_version: Option<String>,
    mcp_servers: Option<Vec<ServerStatus>>,
}

impl Line {
    pub(super) fn read(record: Record) -> Result<Self, Flaw> {
        let mut fields: Fields = record.parse()?;
        let entry = fields.take_entry(record)?;
        let can_begin = matches!(entry, Entry::Blocked { .. })
            || matches!(fields.r#type, Some(Kind::User | Kind::Attachment | Kind::Progress));
        let is_of_stream =
            fields.stream_id.is_some() || matches!(entry, Entry::Init { .. } | Entry::RunResult(_));
        let links = Links {
            is_root: can_begin && fields.parent_uuid.is_none(),
            is_stream: is_of_stream && fields.session_id.is_none(),
            is_sidechain: fields.is_sidechain,
            uuid: fields.uuid,
            parent_uuid: fields.parent_uuid,
            session: fields.session_id.or(fields.stream_id),
            agent_id: fields.agent_id,
            parent_call: fields.parent_call,
        };
        let stamp = Stamp::new(record.place(), fields.timestamp.or(fields.written_at));
        Ok(Self { entry, stamp, links, version: fields.version, unknown: fields.unknown })
    }
}

impl Fields {
    fn take_entry(&mut self, record: Record) -> Result<Entry, Flaw> {
        Ok(match (self.r#type.unwrap_or(Kind::Other), self.subtype) {
            (Kind::User, _) => self.take_user(record)?,
            (Kind::Assistant, _) => self.take_assistant(record)?,
            (Kind::Result, _) => Entry::RunResult(record.parse()?),
            (Kind::System, Some(Notice::Init)) => {
                let Init { tools, model, claude_code_version, qwen_code_version, mcp_servers } =
                    record.parse()?;
                let is_qwen = qwen_code_version.is_some();
                self.version = claude_code_version.or(qwen_code_version);
                Entry::Init { tools, model, servers: unavailable_servers(mcp_servers), is_qwen }
            }
            (Kind::System, Some(Notice::Other)) => self.pass_over(passed_over::notice(record)),
            (Kind::System, Some(notice)) => notice.read(record)?,
            (Kind::Attachment, _) => match self.attachment.take() {
                Some(Attachment::Other) => self.pass_over(passed_over::attachment(record)),
                attachment => attachment.map_or(Entry::Other, Attachment::into_entry),
            },
            (Kind::StreamEvent, _) => {
                let text = self.event.take().and_then(|event| event.delta?.text);
                text.map_or(Entry::Other, Entry::Delta)
            }
            (Kind::EndedByModel, _) => {
                let outcome = stopped(Category::Unknown, "conversation_ended", None);
                Entry::Stop(Box::new(outcome.into()))
            }
            (Kind::CostState, _) => {
                record.parse::<CostState>()?.total_usd.map_or(Entry::Other, Entry::SessionCost)
            }
            (Kind::System | Kind::Progress, _) => Entry::Other,
            (Kind::Other, _) => self.pass_over(passed_over::record(record)),
        })
    }

    fn pass_over(&mut self, unknown: Option<UnknownKind>) -> Entry {
        self.unknown.extend(unknown);
        Entry::Other
    }

    /// Reads the blocks that only Claude's API has, if the message has any that are not common.
    fn rare_blocks(&mut self, blocks: &Sorted, record: Record) -> Result<Option<RareBlocks>, Flaw> {
        if blocks.unknown.is_empty() {
            return Ok(None);
        }
        let mut rare = RareBlocks::read(record)?;
        self.unknown.append(&mut rare.unknown);
        Ok(Some(rare))
    }

    fn take_user(&mut self, record: Record) -> Result<Entry, Flaw> {
        let mut blocks = Sorted::from(self.message.take().ok_or(Flaw::Shape)?.content);
        let rare = self.rare_blocks(&blocks, record)?;
        Ok(if !blocks.results.is_empty() {
            faults::explain_failures(&mut blocks.results, record);
            let (launch, ends_turn) = (self.take_launch(record)?, self.tool_ends_turn);
            Entry::Results { results: blocks.results, launch, ends_turn }
        } else if self.is_meta || self.is_synthetic || self.is_compact_summary {
            let is_empty_reply = blocks.texts.first().is_some_and(|it| wording::is_nudge(it));
            if is_empty_reply { Entry::EmptyReply } else { Entry::Other }
        } else {
            let document = || rare.filter(|rare| rare.has_document).map(|_| "[document]".into());
            wording::prompt_text(blocks).or_else(document).map_or(Entry::Other, wording::classify)
        })
    }

    fn take_launch(&mut self, record: Record) -> Result<Option<Box<Launch>>, Flaw> {
        let id_in = |result: &mut Option<AgentId>| result.take()?.agent_id;
        let Some(agent_id) = id_in(&mut self.streamed_result) else {
            // A session's sub-agent has its own file, which says how it ended.
            let launch = |agent_id| Box::new(Launch { agent_id, ..Launch::default() });
            return Ok(id_in(&mut self.tool_use_result).map(launch));
        };
        let Delegation { tool_use_result: result } = record.parse()?;
        Ok(Some(Box::new(Launch {
            agent_id,
            is_background: result.status.is_some_and(|status| status.ends_with("_launched")),
            report: result.content.map(|content| content.into_text().unwrap_or_default()),
            usage: result.usage.map(Usage::from),
        })))
    }

    fn take_assistant(&mut self, record: Record) -> Result<Entry, Flaw> {
        let Message { id, model, content, stop_reason, usage } =
            self.message.take().ok_or(Flaw::Shape)?;
        let blocks = Sorted::from(content);
        let rare = self.rare_blocks(&blocks, record)?;
        let is_local = model.as_deref() == Some(SYNTHETIC);
        let code = self.error.as_ref().and_then(Value::as_text).cloned();
        if self.is_api_error_message || self.is_streamed_error || (is_local && code.is_some()) {
            let failure = Outcome::failed(paragraphs(blocks.texts), code);
            let failure = faults::explain_api_error(Outcome { stop_reason, ..failure }, record);
            return Ok(Entry::ApiError(Box::new(failure)));
        }
        let mut reply = Box::new(Reply { id, stop_reason, ..blocks.into_reply() });
        if is_local {
            return local_entry(reply, record);
        }
        (reply.model, reply.usage) = (model, usage.map(Usage::from));
        let Some(RareBlocks { server_work, advisor_usage, .. }) = rare else {
            return Ok(Entry::Reply(reply, None));
        };
        reply.usage = reply.usage.map(|usage| usage + advisor_usage);
        Ok(Entry::Reply(reply, Some(Box::new(server_work))))
    }
}

/// What a message is that Claude Code wrote in the model's role.
fn local_entry(reply: Box<Reply>, record: Record) -> Result<Entry, Flaw> {
    if reply.text.as_ref().is_some_and(|text| text.trim() == "No response requested.") {
        return Ok(Entry::Other);
    }
    let CommandMessage { local_command_source: source } = record.parse()?;
    Ok(match source.and_then(|source| wording::command_error(&source)) {
        None => Entry::Reply(reply, None),
        error => Entry::CommandOutput { error, is_headless: true },
    })
}
