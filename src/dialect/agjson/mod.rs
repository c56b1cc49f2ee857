//! Bare AgJSON events, as lines or as a list. The guuey dialect uses the same code for its frames.

mod content;
pub(super) mod event;
pub(super) mod exchange;
pub(super) mod remarks;
mod rounds;
pub(super) mod run;
mod schema;
pub(super) mod text;

use self::event::{Numbered, seq_of};
use self::exchange::{Exchange, Link};
use self::remarks::Remarks;
use self::run::Run;
pub(crate) use self::schema::is_valid_event;
pub(crate) use self::text::begin_paragraph;
use super::format::{Assembly, Dialect, Files};
use super::records::for_each_record;
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Record, Source};
use crate::json::Peek;
use crate::place::Place;

/// What some producers write for every `threadId`.
const PRODUCERS: [&str; 3] = ["openai", "google", "vercel"];

pub(super) struct Agjson;

impl Dialect for Agjson {
    const NAME: &'static str = "agjson";
    type Layout = Framing;
    type File = Vec<Exchange>;

    fn recognise(probe: &Probe) -> Option<Framing> {
        if probe.has("seq") && is_event(probe.value) {
            return Some(Framing::Lines);
        }
        Framing::of_list(probe.value, is_event)
    }

    fn read(framing: Framing, source: &mut Source) -> Result<Self::File, Refusal> {
        let mut runs = Runs::default();
        let parse = |record: Record| Numbered::parse(record.bytes);
        for_each_record(source, framing, is_event, parse, |place, event| runs.take(place, event));
        runs.end_run();
        runs.remarks.report(source);
        Ok(runs.exchanges)
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        assembly.add(exchange::conversations(files));
    }
}

#[derive(Default)]
struct Runs {
    exchanges: Vec<Exchange>,
    current: Option<Run>,
    remarks: Remarks,
}

impl Runs {
    fn take(&mut self, place: Place, event: Numbered) {
        let last_seq = self.current.as_ref().and_then(|run| run.last_seq);
        if event.seq.zip(last_seq).is_some_and(|(seq, last)| seq <= last) {
            self.end_run();
        }
        let run = self.current.get_or_insert_with(|| Run::new(&place));
        (run.place, run.records) = (place, run.records + 1);
        run.take(event, &mut self.remarks);
    }

    fn end_run(&mut self) {
        let Some(mut run) = self.current.take().filter(Run::has_turn) else { return };
        let link = match run.thread_id.take().filter(|id| !id.is_empty()) {
            Some(id) if PRODUCERS.contains(&id.as_str()) => Link::Label(id),
            Some(id) => Link::Session(id),
            None => Link::Previous,
        };
        let mut exchanges = run.into_exchanges();
        exchanges[0].link = link;
        self.exchanges.append(&mut exchanges);
    }
}

/// The few types without a dot, such as `error`, are too common to identify AgJSON.
pub(super) fn is_event(value: Peek) -> bool {
    let name = value.get("type").str();
    name.is_some_and(|name| name.contains('.') && schema::is_known_type(name))
        && seq_of(value).is_some()
}

pub(super) fn is_event_list(value: Peek) -> bool {
    value.items().take(16).any(is_event)
}
