//! Paperclip: run logs, and the log pages, run records and run events of its HTTP API.

mod acpx;
mod api;
mod assemble;
mod embedded;
mod pages;
mod run;
mod run_log;

use std::sync::{Arc, LazyLock};

use self::api::{Page, RunEvent, RunRecord};
use self::run_log::{Chunk, Chunks, RunLog};
use super::{Assembly, Dialect, Ties};
use crate::error::Refusal;
use crate::frame::{Probe, Record, Search, Settings, Source};
use crate::json::{Flaw, Peek};
use crate::place::{Place, split_path};

static PLACEHOLDER: LazyLock<Search> = LazyLock::new(|| Search::new("***REDACTED***"));

pub(super) struct Paperclip;

pub(super) enum Layout {
    Lines,
    Documents,
}

#[derive(Default)]
pub(super) struct File {
    /// More than one if logs were joined into one file.
    logs: Vec<RunLog>,
    responses: Vec<(Place, Response)>,
    /// Pages are read only when all of them are at hand.
    settings: Settings,
}

/// An object that the API returned.
enum Response {
    Page(Page),
    Record(Box<RunRecord>),
    Event(RunEvent),
}

enum Item {
    Chunk(Chunk),
    Response(Place, Response),
}

#[derive(Clone, Copy)]
enum Kind {
    Chunk,
    Page,
    Record,
    Event,
}

impl Kind {
    fn of<'a>(get: impl Fn(&str) -> Peek<'a>) -> Option<Self> {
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

    fn of_value(value: Peek) -> Option<Self> {
        Self::of(|key| value.get(key))
    }
}

impl Dialect for Paperclip {
    const NAME: &'static str = "paperclip";
    type Layout = Layout;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Layout> {
        match Kind::of(|key| probe.get(key)) {
            Some(Kind::Chunk | Kind::Event) => Some(Layout::Lines),
            Some(Kind::Page | Kind::Record) => Some(Layout::Documents),
            None => Kind::of_value(probe.value.first()).map(|_| Layout::Documents),
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        Ok(File::read(layout, source))
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let (folder, name) = split_path(path);
        let record = if probe.value.is_array() { probe.value.first() } else { probe.value };
        let kind = Kind::of_value(record);
        let run = match kind {
            Some(Kind::Chunk) => name.split('.').next(),
            Some(Kind::Record) => record.get("id").str(),
            _ => record.get("runId").str(),
        };
        let run = run.unwrap_or_default();
        if let Some(Kind::Chunk) = kind {
            ties.offer(format!("log of {run}"));
            ties.offer(format!("log for the record in {folder}"));
            ties.offer(format!("log for the events in {folder}"));
            return;
        }
        ties.want(format!("log of {run}"));
        ties.want(format!("run {run}"));
        ties.offer(format!("run {run}"));
        let what = if let Some(Kind::Record) = kind { "record" } else { "events" };
        ties.settle_for(format!("log for the {what} in {folder}"));
    }

    fn assemble(files: Vec<(Arc<str>, File)>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

impl File {
    fn read(layout: Layout, source: &mut Source) -> Self {
        let (mut chunks, mut responses, mut keys) = (Chunks::default(), Vec::new(), Vec::new());
        let mut keep = |block: Block| {
            keys.extend(block.redacted_keys);
            for item in block.items {
                match item {
                    Item::Chunk(chunk) => chunks.push(chunk),
                    Item::Response(place, response) => responses.push((place, response)),
                }
            }
        };
        match layout {
            Layout::Lines => {
                source.fold_lines(|value| Kind::of_value(value).is_some(), Block::take, keep);
            }
            Layout::Documents => {
                while source.next_document() {
                    if source.peek().is_array() {
                        source.fold_items(Block::take, &mut keep);
                    } else {
                        let mut block = Block::default();
                        source.hold(|record| block.take(record));
                        keep(block);
                    }
                }
            }
        }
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
