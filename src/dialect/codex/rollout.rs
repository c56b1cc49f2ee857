//! Parses the lines of a rollout.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::fact::{Fact, Line};
use super::item::Item;
use super::tokens::TokenCount;
use crate::build::{Ending, Time};
use crate::dialect::content::Parts;
use crate::frame::Record;
use crate::json::{Flaw, Peek, Text, Value};
use crate::model::{Category, Outcome, Status};

const UUID_LENGTH: usize = 36;

#[derive(Deserialize)]
struct Envelope<Payload> {
    timestamp: Option<Time>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Context {
    model: Option<String>,
}

/// Events that only repeat a response item are left out.
#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
enum Message {
    #[serde(alias = "turn_started")]
    TaskStarted {
        turn_id: Option<String>,
    },
    #[serde(alias = "turn_complete")]
    TaskComplete {
        turn_id: Option<String>,
        last_agent_message: Option<Text>,
        error: Option<Value>,
        duration_ms: Option<f64>,
    },
    TurnAborted {
        turn_id: Option<String>,
        duration_ms: Option<f64>,
    },
    #[serde(rename = "user_message")]
    Prompt {
        message: Text,
    },
    ItemCompleted {
        item: Option<Completed>,
    },
    TokenCount {
        info: Option<TokenCount>,
    },
    StreamError {
        message: Option<Text>,
    },
    Error(Failure),
    ThreadRolledBack {
        num_turns: Option<u64>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename = "type")]
enum Completed {
    UserMessage {
        content: Parts,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Failure {
    message: Option<Text>,
    /// A code, or an object whose one key is the code.
    codex_error_info: Option<Value>,
}

/// The first line of the flat layout. An id and a time alone are too common to go by.
pub(super) fn is_flat_header(record: Peek) -> bool {
    let Some(id) = record.get("id").str() else { return false };
    let is_bare = || id.len() == UUID_LENGTH && record.members().count() == 2;
    record.get("timestamp").is_string()
        && !["role", "messages"].iter().any(|key| record.has(key))
        && (record.has("instructions") || record.has("git") || is_bare())
}

pub(super) fn is_bare_item(record: Peek) -> bool {
    record.has("type") && ["role", "call_id", "summary"].iter().any(|key| record.has(key))
}

pub(super) fn line(kind: Option<&str>, record: Record) -> Result<Line, Flaw> {
    let fact = match kind {
        Some("session_meta") => return enveloped(record, Fact::Meta),
        Some("response_item") => return enveloped::<Item>(record, Fact::from),
        Some("event_msg") => return enveloped::<Message>(record, Fact::from),
        Some("turn_context") => {
            return enveloped(record, |Context { model }| model.map_or(Fact::Other, Fact::Model));
        }
        // Long repeats of the history, not worth a parse.
        Some("compacted" | "world_state") => Fact::Other,
        None if is_flat_header(record.peek()) => Fact::Meta(record.parse()?),
        _ => record.parse::<Item>()?.into(),
    };
    Ok(Line { time: None, fact })
}

fn enveloped<T: DeserializeOwned>(record: Record, fact: fn(T) -> Fact) -> Result<Line, Flaw> {
    let Envelope { timestamp, payload } = record.parse()?;
    Ok(Line { time: timestamp, fact: fact(payload) })
}

impl From<Message> for Fact {
    fn from(message: Message) -> Self {
        match message {
            Message::TaskStarted { turn_id } => Self::TaskStart(turn_id),
            Message::TaskComplete { turn_id, last_agent_message, error, duration_ms } => {
                let outcome: Outcome =
                    error.map_or(Status::Completed.into(), |it| Failure::from(it).into());
                let ending = Ending { duration_ms, ..Ending::new(outcome, last_agent_message) };
                Self::TaskEnd { id: turn_id, ending: ending.into() }
            }
            Message::TurnAborted { turn_id, duration_ms } => {
                let ending = Ending { duration_ms, ..Status::Cancelled.into() };
                Self::TaskEnd { id: turn_id, ending: ending.into() }
            }
            Message::Prompt { message } => Self::Prompt(message),
            Message::ItemCompleted { item: Some(Completed::UserMessage { content }) } => {
                Self::Prompt(content.into_text().unwrap_or_default())
            }
            Message::TokenCount { info: Some(count) } => Self::Count(count),
            Message::StreamError { message } => Self::Retry(message),
            Message::Error(failure) => Self::Error(Box::new(failure.into())),
            Message::ThreadRolledBack { num_turns } => Self::RolledBack(num_turns.unwrap_or(1)),
            _ => Self::Other,
        }
    }
}

/// An error of any other shape still fails its turn.
impl From<Value> for Failure {
    fn from(error: Value) -> Self {
        let as_text = || Self { message: Some(error.as_str().into()), codex_error_info: None };
        error.parse().unwrap_or_else(as_text)
    }
}

impl From<Failure> for Outcome {
    fn from(Failure { message, codex_error_info }: Failure) -> Self {
        let error_code = codex_error_info.and_then(|info| {
            let key = || Peek::new(info.as_str().as_bytes()).members().next().map(|(key, _)| key);
            info.as_text().cloned().or_else(|| Some(str::from_utf8(key()?).ok()?.into()))
        });
        let likely_category = error_code.as_deref().and_then(|code| match code {
            "context_window_exceeded" => Some(Category::ContextOverflow),
            "bad_request" => Some(Category::InvalidRequest),
            "http_connection_failed"
            | "response_stream_connection_failed"
            | "response_stream_disconnected" => Some(Category::NetworkError),
            _ => None,
        });
        Self { likely_category, ..Self::failed(message, error_code) }
    }
}
