//! Reads one file: a run log, or objects that the HTTP API returned.

use super::api::{Page, RunEvent, RunRecord};
use super::run_log::{Chunk, Chunks, PLACEHOLDER, RunLog};
use crate::frame::{Framing, Record, Settings, Source};
use crate::json::{Flaw, Peek};
use crate::place::Place;

#[derive(Default)]
pub(in crate::dialect) struct File {
    /// More than one if logs were joined into one file.
    pub(super) logs: Vec<RunLog>,
    pub(super) responses: Vec<(Place, Response)>,
    /// Pages are read only when all of them are at hand.
    pub(super) settings: Settings,
}

/// An object that the API returned.
pub(super) enum Response {
    Page(Page),
    Record(Box<RunRecord>),
    Event(RunEvent),
}

enum Item {
    Chunk(Chunk),
    Response(Place, Response),
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Chunk,
    Page,
    Record,
    Event,
}

impl Kind {
    pub(super) fn of<'a>(get: impl Fn(&str) -> Peek<'a>) -> Option<Self> {
        let has_strings = |keys: &[&str]| keys.iter().all(|key| get(key).is_string());
        if has_strings(&["chunk", "stream", "ts"]) {
            Some(Self::Chunk)
        } else if has_strings(&["logRef", "runId", "content"]) {
            Some(Self::Page)
        } else if has_strings(&["invocationSource", "id", "agentId", "status"]) {
            Some(Self::Record)
        } else {
            (has_strings(&["eventType", "runId"]) && get("seq").exists()).then_some(Self::Event)
        }
    }

    pub(super) fn of_value(value: Peek) -> Option<Self> {
        Self::of(|key| value.get(key))
    }
}

impl File {
    pub(super) fn read(framing: Framing, source: &mut Source) -> Self {
        let (mut chunks, mut responses, mut keys) = (Chunks::default(), Vec::new(), Vec::new());
        let keep = |block: Block| {
            keys.extend(block.redacted_keys);
            for item in block.items {
                match item {
                    Item::Chunk(chunk) => chunks.push(chunk),
                    Item::Response(place, response) => responses.push((place, response)),
                }
            }
        };
        source.fold_records(framing, |value| Kind::of_value(value).is_some(), Block::take, keep);
        source.log.redacted_keys.extend(keys);
        Self { logs: chunks.into_logs(source), responses, settings: source.settings }
    }
}

#[derive(Default)]
struct Block {
    items: Vec<Item>,
    redacted_keys: Vec<String>,
}

impl Block {
    fn take(&mut self, record: Record) -> Result<(), Flaw> {
        let response = match Kind::of_value(record.peek()) {
            Some(Kind::Chunk) => {
                self.items.push(Item::Chunk(Chunk::parse(record)?));
                return Ok(());
            }
            Some(Kind::Page) => Response::Page(record.parse()?),
            Some(Kind::Record) => Response::Record(record.parse()?),
            Some(Kind::Event) => Response::Event(record.parse()?),
            None => return crate::json::check(record.bytes).and(Err(Flaw::Shape)),
        };
        self.redacted_keys.extend(PLACEHOLDER.keys_in(record.bytes));
        self.items.push(Item::Response(record.place(), response));
        Ok(())
    }
}
