//! Parses one record. Session files and streams share their messages, so one type reads both.

use serde::Deserialize;

use super::line::{Entry, Line, Links};
use super::wording;
use crate::build::{Reply, Stamp, Time};
use crate::dialect::claude_sdk::{Message, SYNTHETIC};
use crate::dialect::content::{Content, Sorted, paragraphs};
use crate::frame::Record;
use crate::json::{Flaw, Text, Value};
use crate::model::Usage;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    r#type: Option<Kind>,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    session_id: Option<Text>,
    timestamp: Option<Time>,
    version: Option<String>,
    message: Option<Message>,
    #[serde(default)]
    is_sidechain: bool,
    tool_use_result: Option<Launch>,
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
    /// A code, or on a retry notice the provider's whole answer.
    error: Option<Value>,
    #[serde(rename = "error_status")]
    error_status: Option<u16>,
    subtype: Option<Notice>,
    duration_ms: Option<f64>,
    attachment: Option<Attachment>,
    event: Option<StreamEvent>,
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
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    Init,
    ApiError,
    ApiRetry,
    TurnDuration,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Launch {
    agent_id: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Attachment {
    QueuedCommand {
        prompt: Content,
        command_mode: String,
    },
    #[serde(other)]
    Other,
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
}

/// The parts of a failed request that are safe to keep: its headers are not.
#[derive(Deserialize)]
struct Failure {
    status: Option<u16>,
    message: Option<Text>,
    code: Option<Text>,
    error: Option<Box<Self>>,
    cause: Option<Box<Self>>,
}

impl Line {
    pub(super) fn read(record: Record) -> Result<Self, Flaw> {
        let mut fields: Fields = record.parse()?;
        let entry = fields.take_entry(record)?;
        let can_begin =
            matches!(fields.r#type, Some(Kind::User | Kind::Attachment | Kind::Progress));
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
        let stamp = Stamp::new(record.place(), fields.timestamp);
        Ok(Self { entry, stamp, links, version: fields.version })
    }
}

impl Fields {
    /// `init` and `result` records are parsed a second time. They are rare, and leaving their keys
    /// out of [`Fields`] makes every other line quicker to parse.
    fn take_entry(&mut self, record: Record) -> Result<Entry, Flaw> {
        Ok(match (self.r#type.unwrap_or(Kind::Other), self.subtype) {
            (Kind::User, _) => self.take_user()?,
            (Kind::Assistant, _) => self.take_assistant()?,
            (Kind::Result, _) => Entry::RunResult(record.parse()?),
            (Kind::System, Some(Notice::Init)) => {
                let Init { tools, model, claude_code_version } = record.parse()?;
                self.version = claude_code_version;
                Entry::Init { tools, model }
            }
            (Kind::System, Some(Notice::ApiError | Notice::ApiRetry)) => {
                Entry::Retry(self.retried_error())
            }
            (Kind::System, Some(Notice::TurnDuration)) => Entry::TurnDuration(self.duration_ms),
            (Kind::Attachment, _) => match self.attachment.take() {
                Some(Attachment::QueuedCommand { prompt, command_mode })
                    if command_mode == "prompt" =>
                {
                    wording::prompt_text(prompt.into()).map_or(Entry::Other, Entry::Queued)
                }
                _ => Entry::Other,
            },
            (Kind::StreamEvent, _) => {
                let text = self.event.take().and_then(|event| event.delta?.text);
                text.map_or(Entry::Other, Entry::Delta)
            }
            _ => Entry::Other,
        })
    }

    fn take_user(&mut self) -> Result<Entry, Flaw> {
        let mut blocks = Sorted::from(self.message.take().ok_or(Flaw::Shape)?.content);
        Ok(if !blocks.results.is_empty() {
            for step in &mut blocks.results {
                (step.fault, step.exit_code) = (wording::fault(step), wording::exit_code(step));
            }
            let agent_id = self.tool_use_result.take().and_then(|launch| launch.agent_id);
            Entry::Results { results: blocks.results, agent_id }
        } else if self.is_meta || self.is_synthetic || self.is_compact_summary {
            Entry::Other
        } else {
            wording::prompt_text(blocks).map_or(Entry::Other, wording::classify)
        })
    }

    fn take_assistant(&mut self) -> Result<Entry, Flaw> {
        let Message { id, model, content, stop_reason, usage } =
            self.message.take().ok_or(Flaw::Shape)?;
        let blocks = Sorted::from(content);
        let is_local = model.as_deref() == Some(SYNTHETIC);
        let code = self.error.as_ref().and_then(Value::as_text).cloned();
        Ok(if self.is_api_error_message || (is_local && code.is_some()) {
            Entry::ApiError { message: paragraphs(blocks.texts), code }
        } else if is_local
            && matches!(&blocks.texts[..], [text] if text.trim() == "No response requested.")
        {
            Entry::Other
        } else {
            let (model, usage) =
                if is_local { (None, None) } else { (model, usage.map(Usage::from)) };
            Entry::Reply(Box::new(Reply { id, model, stop_reason, usage, ..blocks.into_reply() }))
        })
    }

    /// The status and the innermost message: "529 Overloaded".
    fn retried_error(&self) -> Option<Text> {
        let (mut status, mut message) = (self.error_status, None);
        if let Some(error) = &self.error {
            message = error.as_text().cloned();
            let mut next = error.parse::<Box<Failure>>();
            while let Some(failure) = next {
                status = status.or(failure.status);
                message = failure.message.or(failure.code).or(message);
                next = failure.error.or(failure.cause);
            }
        }
        let parts = status.map(|status| status.to_string().into()).into_iter().chain(message);
        Some(Text::join(parts, " ")).filter(|text| !text.is_empty())
    }
}
