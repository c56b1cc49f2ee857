//! Finds the events in a file, which may hold one event, a list of them, or a whole benchmark.

use std::mem::{discriminant, take};

use foldhash::HashMap;

use super::event::{Body, Event, is_event};
use super::session::Session;
use super::state::{State, is_state};
use super::{sdk, v0};
use crate::build::{ConversationBuilder, Time};
use crate::dialect::format::warn_of_strays;
use crate::frame::{Record, Source};
use crate::json::{self, Flaw, Peek, Text};
use crate::log::Log;
use crate::place::Place;

/// The keys under which a server's answers and a benchmark's results have their events.
pub(super) const LISTS: [&str; 4] = ["items", "events", "trajectory", "history"];

#[derive(PartialEq)]
pub(in crate::dialect) enum Layout {
    /// An event, a state or a benchmark's result on each line, of which there may be just one.
    Lines,
    /// Lists of events, bare or in an object. They are streamed, so that a cut-off one can be read.
    Documents,
}

/// The events of one conversation, or of a part of one.
pub(in crate::dialect) struct History {
    pub(super) file: Place,
    pub(super) events: Vec<Event>,
    pub(super) state: Option<State>,
    /// It is a file with one event, or a state, and belongs with the rest of its folder.
    pub(super) is_part: bool,
    /// For a server's page, the id of the event with which the next one begins.
    pub(super) next_page: Option<Box<[u8]>>,
    /// Why a benchmark's run stopped. Its events leave that out.
    error: Option<Text>,
}

enum Item {
    Event(Event),
    History(Box<History>),
}

pub(super) fn holds_events(list: Peek) -> bool {
    events_in(list).take(2).any(|event| is_event(|key| event.get(key)))
}

/// Early benchmarks list pairs of an action and its observation.
fn events_in(list: Peek<'_>) -> impl Iterator<Item = Peek<'_>> {
    list.items().flat_map(|item| item.items().chain((!item.is_array()).then_some(item)))
}

pub(super) fn read(layout: Layout, source: &mut Source) -> Vec<History> {
    let file = Place::file(&source.path);
    if let Layout::Lines = layout {
        let items = source.map_lines(|record| is_event(|key| record.get(key)), parse);
        let is_lone = matches!(items[..], [Item::Event(_)]);
        let mut histories: Vec<_> =
            gather(items, &file).into_iter().flat_map(History::split).collect();
        histories.iter_mut().for_each(|it| it.is_part |= is_lone);
        return histories;
    }
    let mut histories = Vec::new();
    while source.next_document() {
        if source.peek().is_array() {
            histories.extend(gather(source.map_items(parse), &file));
            continue;
        }
        let (place, mut items, mut next_page) = (source.place(), None, None);
        source.members(|source, key| match key {
            "next_page_id" => next_page = source.hold(|id| Ok(id.bytes.into())),
            _ if LISTS.contains(&key) => items = Some(source.map_items(parse)),
            _ => {}
        });
        let Some(items) = items else {
            source.log.skipped(place, 1, "skipped an object that has no list of events".into());
            continue;
        };
        histories.extend(
            gather(items, &file)
                .into_iter()
                .map(|it| History { next_page: next_page.take(), ..it }),
        );
    }
    histories
}

fn parse(record: Record) -> Result<Option<Item>, Flaw> {
    let (value, place) = (record.peek(), record.place());
    if value.has("source") {
        return Ok(Some(Item::Event(Event::parse(value, place)?)));
    }
    let mut history = History::new(Place::file(&place.path));
    if is_state(|key| value.get(key)) {
        (history.state, history.is_part) = (Some(State::parse(record)?), true);
    } else if let Some(list) = LISTS.iter().map(|key| value.get(key)).find(|list| list.exists()) {
        json::check(record.bytes)?;
        let numbered = |(event, number)| {
            Event::parse(event, Place::at(&place.path, place.line().unwrap_or(0), number))
        };
        history.events = events_in(list).zip(1..).map(numbered).collect::<Result<_, _>>()?;
        history.error = json::parse(value.get("error").bytes()).ok();
        history.state =
            json::parse(value.get("metrics").bytes()).ok().map(|it| State::of_metrics(it, place));
    } else {
        return Ok(Some(Item::Event(Event::parse(value, place)?)));
    }
    Ok(Some(Item::History(Box::new(history))))
}

/// The loose events make one history.
fn gather(items: Vec<Item>, file: &Place) -> Vec<History> {
    let (mut loose, mut histories) = (History::new(file.clone()), Vec::new());
    for item in items {
        match item {
            Item::Event(event) => loose.events.push(event),
            Item::History(history) => histories.push(*history),
        }
    }
    histories.splice(..0, Some(loose).filter(|it| !it.events.is_empty()));
    histories
}

impl History {
    fn new(file: Place) -> Self {
        Self { file, events: Vec::new(), state: None, is_part: false, next_page: None, error: None }
    }

    /// Parts the conversations of files that were joined. A new one shows by an event of the other
    /// generation, by the SDK's first event, or by an id of 0.x that comes again with another time.
    fn split(mut self) -> Vec<Self> {
        let (mut histories, mut generation) = (Vec::new(), None);
        let mut times = HashMap::<u64, Option<Time>>::default();
        for event in take(&mut self.events) {
            let is_first = match &event.body {
                Body::V0(_) => event
                    .number
                    .and_then(|it| times.get(&it))
                    .is_some_and(|it| *it != event.stamp.time),
                Body::Sdk(sdk) => {
                    sdk.is_first() && self.events.first().is_some_and(|it| it.id != event.id)
                }
                Body::Unknown(_) => {
                    self.events.push(event);
                    continue;
                }
            };
            let own = discriminant(&event.body);
            if generation.replace(own).is_some_and(|before| is_first || before != own) {
                histories
                    .push(Self { events: take(&mut self.events), ..Self::new(self.file.clone()) });
                times.clear();
            }
            times.extend(event.number.map(|number| (number, event.stamp.time)));
            self.events.push(event);
        }
        histories.push(self);
        histories
    }

    /// `None` if it holds neither a turn nor a failure.
    pub(super) fn into_conversation(self, log: &mut Log) -> Option<ConversationBuilder> {
        let mut session = Session::new(self.file.clone());
        session.builder.meta.records = self.events.len() as u64;
        let (mut v0, mut sdk) = (v0::Reader::default(), sdk::Reader::new(self.state));
        for Event { stamp, body, .. } in self.events {
            session.builder.at(&stamp);
            match body {
                Body::V0(event) => v0.take(*event, &mut session),
                Body::Sdk(event) => sdk.take(*event, stamp, &mut session),
                Body::Unknown(kind) => session.unknown.add(kind),
            }
        }
        sdk.finish(&mut session);
        if let Some(error) = self.error.filter(|it| !it.is_empty() && !session.has_ended()) {
            session.fail(v0::failure(Some(error)));
        }
        let (builder, unknown) = session.finish();
        unknown.report(self.file.path(), Some("OpenHands"), log);
        warn_of_strays([&builder], log);
        Some(builder).filter(|it| !it.is_empty())
    }
}
