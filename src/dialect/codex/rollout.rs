//! Parses the lines of a rollout. A line's kind is peeked at first, and most lines need no more.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::event::Event;
use super::fact::{Fact, Line};
use super::finished::{Fields, Finished, Tool};
use super::item::Item;
use super::kinds::{
    IDLE_COMPLETED_ITEMS, IDLE_EVENTS, IDLE_RECORDS, IDLE_RESPONSE_ITEMS, unknown_blocks,
};
use super::tokens::Tokens;
use crate::build::Time;
use crate::dialect::content::Parts;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::{Flaw, Peek, Skim};

const UUID_LENGTH: usize = 36;

#[derive(Deserialize)]
struct Envelope<Payload> {
    timestamp: Option<Time>,
    ordinal: Option<u64>,
    payload: Payload,
}

#[derive(Deserialize)]
struct Context {
    model: Option<String>,
}

#[derive(Deserialize)]
struct Request {
    usage: Option<Tokens>,
}

/// The payload of `item_completed`.
#[derive(Deserialize)]
struct Completed<T> {
    item: T,
    turn_id: Option<String>,
    started_at_ms: Option<u64>,
    completed_at_ms: Option<u64>,
}

#[derive(Deserialize)]
struct UserMessage {
    content: Parts,
}

/// The first line of the flat layout. An id and a time alone are too common to go by.
pub(super) fn is_flat_header(record: Peek) -> bool {
    let Some(id) = record.get("id").str() else { return false };
    // A record that is cut off may have had more members.
    let is_whole = || Skim::length(record.onwards()).is_some();
    let is_bare = || id.len() == UUID_LENGTH && record.members().count() == 2 && is_whole();
    record.get("timestamp").is_string()
        && !["role", "messages"].iter().any(|key| record.has(key))
        && (record.has("instructions") || record.has("git") || is_bare())
}

pub(super) fn is_bare_item(record: Peek) -> bool {
    record.has("type") && ["role", "call_id", "summary"].iter().any(|key| record.has(key))
}

pub(super) fn line(
    kind: Option<&str>,
    record: Record,
    unknown: &mut Vec<UnknownKind>,
) -> Result<Line, Flaw> {
    let peek = record.peek();
    let payload = || peek.get("payload");
    let fact = match kind {
        Some("session_meta") => return enveloped(record, Fact::Meta),
        Some("event_msg") => return event(record, payload(), unknown),
        Some("response_item") if is_idle_item(payload()) => Fact::Other,
        Some("response_item") => {
            let line = enveloped(record, |item: Item| item.into_fact(unknown))?;
            unknown.extend(unknown_blocks_of(&line.fact, payload()));
            return Ok(line);
        }
        Some("turn_context") => {
            return enveloped(record, |Context { model }| model.map_or(Fact::Other, Fact::Model));
        }
        Some("token_usage_record") => {
            return enveloped(record, |Request { usage }| {
                usage.map_or(Fact::Other, Fact::RequestTokens)
            });
        }
        // It has no message if the provider did the compacting.
        Some("compacted") if payload().get("message").bytes() == b"\"\"" => Fact::Other,
        Some("compacted") => Fact::Summarised,
        Some(kind) if IDLE_RECORDS.contains(&kind) => Fact::Other,
        None if is_flat_header(peek) => Fact::Meta(record.parse()?),
        None if peek.has("record_type") => Fact::Other,
        _ if is_idle_item(peek) => Fact::Other,
        _ => {
            let fact = record.parse::<Item>()?.into_fact(unknown);
            unknown.extend(unknown_blocks_of(&fact, peek));
            fact
        }
    };
    Ok(fact.into())
}

fn enveloped<T: DeserializeOwned>(
    record: Record,
    fact: impl FnOnce(T) -> Fact,
) -> Result<Line, Flaw> {
    let Envelope { timestamp, ordinal, payload } = record.parse()?;
    Ok(Line { time: timestamp, ordinal, fact: fact(payload) })
}

fn is_idle_item(item: Peek) -> bool {
    item.get("type").str().is_some_and(|kind| IDLE_RESPONSE_ITEMS.contains(&kind))
}

/// `fact` is what the response item `item` was read as.
fn unknown_blocks_of(fact: &Fact, item: Peek) -> Vec<UnknownKind> {
    match fact {
        Fact::UserItem(_) | Fact::Delegation(_) | Fact::Message(_) => {
            unknown_blocks(item.get("content"))
        }
        Fact::Output(_) => unknown_blocks(item.get("output")),
        _ => Vec::new(),
    }
}

fn event(record: Record, event: Peek, unknown: &mut Vec<UnknownKind>) -> Result<Line, Flaw> {
    let kind = event.get("type").str().unwrap_or_default();
    if let Some(tool) = Tool::of_event(kind, event) {
        return enveloped(record, |fields: Fields| finished(fields.finished(tool)));
    }
    match kind {
        "item_completed" => completed(record, event.get("item"), unknown),
        "agent_message" => Ok(Fact::Shown.into()),
        kind if IDLE_EVENTS.contains(&kind) => Ok(Fact::Other.into()),
        _ => enveloped(record, |event: Event| event.into_fact(unknown)),
    }
}

fn completed(record: Record, item: Peek, unknown: &mut Vec<UnknownKind>) -> Result<Line, Flaw> {
    let kind = match item.get("type").str() {
        Some("Extension") => item.get("kind").str(),
        kind => kind,
    };
    let kind = kind.unwrap_or("no type");
    if let Some(tool) = Tool::of_item(kind) {
        return enveloped(record, |completed: Completed<Fields>| {
            let Completed { item, turn_id, started_at_ms, completed_at_ms } = completed;
            let times = started_at_ms.zip(completed_at_ms).filter(|&(start, _)| start > 0);
            let duration_ms = times.and_then(|(start, end)| Some(end.checked_sub(start)? as f64));
            finished(item.finished(tool).map(|call| Finished { turn_id, duration_ms, ..call }))
        });
    }
    match kind {
        "UserMessage" => {
            unknown.extend(unknown_blocks(item.get("content")));
            enveloped(record, |Completed { item: UserMessage { content }, .. }| {
                Fact::Prompt(content.into_text().unwrap_or_default())
            })
        }
        "AgentMessage" => Ok(Fact::Shown.into()),
        kind => {
            if !IDLE_COMPLETED_ITEMS.contains(&kind) {
                unknown.push(UnknownKind::new(kind, item));
            }
            Ok(Fact::Other.into())
        }
    }
}

fn finished(call: Option<Finished>) -> Fact {
    call.map_or(Fact::Other, |call| Fact::Finished(Box::new(call)))
}
