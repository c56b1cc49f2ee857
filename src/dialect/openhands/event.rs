//! What the events of both generations have in common.

use super::{sdk, v0};
use crate::build::{Stamp, Time};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Flaw, Peek};
use crate::place::Place;

pub(super) struct Event {
    /// As it is spelled.
    pub id: Option<Box<[u8]>>,
    /// Its position in the conversation: in 0.x its id, and in the SDK the number of its file.
    pub number: Option<u64>,
    pub stamp: Stamp,
    pub body: Body,
}

pub(super) enum Body {
    V0(Box<v0::Event>),
    Sdk(Box<sdk::Event>),
    Unknown(UnknownKind),
}

impl Event {
    pub(super) fn parse(event: Peek, place: Place) -> Result<Self, Flaw> {
        let body = match event.get("kind").str() {
            Some(kind) => sdk::parse(kind, event)?,
            None => v0::parse(event)?,
        };
        let id = Some(event.get("id").bytes()).filter(|id| !id.is_empty());
        let number = id.and_then(|id| str::from_utf8(id).ok()?.parse().ok());
        let time = json::parse::<Time>(event.get("timestamp").bytes()).ok();
        Ok(Self { id: id.map(Box::from), number, stamp: Stamp::new(place, time), body })
    }
}

pub(super) fn is_event<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    if !is_source(get("source")) {
        return false;
    }
    match get("id").onwards().first() {
        Some(b'"') => get("kind").str().is_some_and(|kind| {
            kind.ends_with("Event")
                || kind.ends_with("Observation")
                || kind.starts_with("Condensation")
        }),
        Some(b'0'..=b'9') => {
            (get("action").is_string() && get("args").is_object())
                || (get("observation").is_string() && get("extras").is_object())
        }
        _ => false,
    }
}

pub(super) fn is_source(value: Peek) -> bool {
    matches!(value.str(), Some("user" | "agent" | "environment"))
}
