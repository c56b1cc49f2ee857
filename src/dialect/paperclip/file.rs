//! Reads one file: a run log, or objects that the HTTP API returned.

use super::api::{Page, RunEvent, RunRecord};
use super::page_file;
use super::run_log::{Chunk, Chunks, PLACEHOLDER, RunLog};
use crate::dialect::records::for_each_record;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::{Framing, Record, Settings, Source};
use crate::json::{Fidelity, Flaw, Peek};
use crate::place::Place;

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
    /// With the keys whose values Paperclip redacted.
    Response(Response, Vec<String>),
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
        let mut unknown = UnknownKinds::default();
        for_each_item(source, framing, |place, item| match item {
            Item::Chunk(chunk) => chunks.push(place, chunk),
            Item::Response(response, redacted) => {
                if let Response::Record(record) = &response {
                    unknown.extend(record.unknown_status());
                }
                responses.push((place, response));
                keys.extend(redacted);
            }
        });
        source.log.redacted_keys.extend(keys);
        unknown.report(&source.path, None, &mut source.log);
        Self { logs: chunks.into_logs(source), responses, settings: source.settings }
    }
}

fn for_each_item(source: &mut Source, framing: Framing, mut take: impl FnMut(Place, Item)) {
    if let Framing::Lines = framing {
        let is_record = |value: Peek| Kind::of_value(value).is_some();
        return for_each_record(source, framing, is_record, parse, take);
    }
    let is_page = |value: Peek| matches!(Kind::of_value(value), Some(Kind::Page));
    let placed = |record: Record| parse(record).map(|item| (record.place(), item));
    let read_one = |source: &mut Source| {
        if !is_page(source.peek()) {
            return source.hold(placed);
        }
        let (place, page) = (source.place(), page_file::read(source)?);
        Some((place, Item::Response(Response::Page(page), Vec::new())))
    };
    while source.next_document() {
        let mut items = Vec::new();
        if is_page(source.peek().first()) {
            source.items(|source| items.extend(read_one(source)));
        } else if source.peek().is_array() {
            items = source.map_items(|record: Record| placed(record).map(Some));
        } else {
            items.extend(read_one(source));
        }
        items.into_iter().for_each(|(place, item)| take(place, item));
    }
}

fn parse(record: Record) -> Result<Item, Flaw> {
    let response = match Kind::of_value(record.peek()) {
        // A chunk can end between the halves of a surrogate pair.
        Some(Kind::Chunk) => return record.parse_as(Fidelity::Verbatim).map(Item::Chunk),
        Some(Kind::Page) => Response::Page(record.parse()?),
        Some(Kind::Record) => Response::Record(record.parse()?),
        Some(Kind::Event) => Response::Event(record.parse()?),
        None => return crate::json::check(record.bytes).and(Err(Flaw::Shape)),
    };
    Ok(Item::Response(response, PLACEHOLDER.keys_in(record.bytes)))
}
