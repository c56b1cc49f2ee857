//! Recognises and parses one record, of any of the dialect's kinds of recording.

use serde::Deserialize;

use super::message::Message;
use super::qwen::Entry;
use super::stream::Event;
use super::summary::Summary;
use crate::build::Time;
use crate::dialect::pieces::Object;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::{self, Flaw, Peek, Text};

pub(super) enum Line {
    Header(Header),
    Message(Box<Message>),
    Snapshot(Vec<Message>),
    /// The ids of messages that were taken out of the model's history.
    Removed(Vec<String>),
    Rewind,
    Qwen(Box<Entry>),
    Event(Event, Option<Time>),
    Summary(Summary),
    Unknown(UnknownKind),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    pub session_id: Option<Text>,
    pub kind: Option<String>,
    pub start_time: Option<Time>,
    /// Set if the whole session is this one record.
    #[serde(default)]
    pub messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Update {
    #[serde(rename = "$set", alias = "$patch")]
    changes: Changes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Changes {
    #[serde(default)]
    messages: Vec<Message>,
    remove_ids: Option<Vec<String>>,
}

impl Line {
    pub(super) fn read(record: Record) -> Result<Self, Flaw> {
        let value = record.peek();
        Ok(match value.get("type").str() {
            Some(_) if value.has("uuid") => Self::Qwen(record.parse()?),
            Some("user" | "gemini" | "info" | "warning") => Self::Message(record.parse()?),
            Some("error") if value.has("content") => Self::Message(record.parse()?),
            Some("init" | "message" | "tool_use" | "tool_result" | "error" | "result") => {
                let time = json::parse(value.get("timestamp").bytes()).ok();
                Self::Event(record.parse()?, time)
            }
            None if value.has("$set") || value.has("$patch") => {
                let Changes { messages, remove_ids } = record.parse::<Update>()?.changes;
                remove_ids.map_or(Self::Snapshot(messages), Self::Removed)
            }
            None if value.has("$rewindTo") => Self::Rewind,
            None if value.has("sessionId") => Self::Header(record.parse()?),
            None if is_summary(|key: &str| value.get(key)) => Self::Summary(record.parse()?),
            _ => json::check(record.bytes).map(|()| Self::Unknown(UnknownKind::of(value)))?,
        })
    }
}

pub(super) fn is_line(value: Peek) -> bool {
    has_own_keys(|key: &str| value.get(key))
}

/// The type names are common words, so each needs keys that no other program puts beside it.
pub(super) fn has_own_keys<'a>(get: impl Object<'a>) -> bool {
    let has = |key: &str| get(key).exists();
    match get("type").str() {
        None => {
            (has("sessionId") && has("projectHash"))
                || has("$rewindTo")
                || get("$set").has("lastUpdated")
        }
        Some(_) if has("uuid") => {
            // `parts` follows `role` at the latest, so a long message of Claude Code's is not skimmed.
            let has_parts = || get("message").members().take(2).any(|(key, _)| key == b"parts");
            has("sessionId") && (has("systemPayload") || has_parts())
        }
        Some("gemini") => has("id") && has("content"),
        Some("init") => has("session_id") && has("model"),
        Some("tool_use" | "tool_result") => has("tool_id"),
        Some("message") => has("role") && has("content") && get("delta").bytes() == b"true",
        Some("result") => has("status") && get("stats").has("total_tokens"),
        Some(_) => false,
    }
}

/// Whether it is what `-o json` prints. Early versions leave the session's id out.
pub(super) fn is_summary<'a>(get: impl Object<'a>) -> bool {
    let has = |key: &str| get(key).exists();
    let has_stats =
        || get("stats").has("models") && (has("session_id") || get("stats").has("tools"));
    let has_error = || ["type", "message", "code"].iter().all(|key| get("error").has(key));
    !has("type")
        && (((has("response") || has("error")) && has_stats())
            || (has("session_id") && has_error()))
}
