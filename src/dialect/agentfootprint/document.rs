//! The containers that are one JSON document. They differ only in what surrounds the events, so one
//! reader follows whichever keys it meets.

use std::sync::LazyLock;

use serde::Deserialize;

use super::event::ListKind;
use super::packed::Packed;
use super::placeholders;
use super::record::Events;
use super::run::Run;
use crate::error::Refusal;
use crate::frame::{Search, Source};
use crate::json::{self, Fidelity, Text};
use crate::words::counted;

static RAW_ERROR: LazyLock<Search> = LazyLock::new(|| Search::new("stageExecutionError"));

/// An artifact holds a packed part that holds a recording; nothing real goes deeper.
const NESTING: usize = 8;

/// What the documents of one file hold.
#[derive(Default)]
pub(in crate::dialect) struct Documents {
    pub(super) runs: Vec<Run>,
    /// The id in a bundle's conversation file.
    pub(super) conversation_id: Option<String>,
    refusal: Option<Refusal>,
}

/// What has been read so far from the members of one object.
#[derive(Default)]
struct Object {
    /// `Some` once the object has one of a recording's keys.
    events: Option<Events>,
    snapshot_run_id: Option<Text>,
    raw_error: Option<Text>,
    facts: RunFacts,
    version: Option<String>,
    packed: Option<Packed>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunFacts {
    complete: Option<bool>,
    dropped_events: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Producer {
    agentfootprint_version: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
}

impl Documents {
    pub(super) fn read(source: &mut Source) -> Result<Self, Refusal> {
        let mut documents = Self::default();
        documents.read_all(source, 0);
        documents.refusal.take().map_or(Ok(documents), Err)
    }

    fn read_all(&mut self, source: &mut Source, depth: usize) {
        while self.refusal.is_none() && source.next_document() {
            self.object(source, depth);
        }
    }

    fn object(&mut self, source: &mut Source, depth: usize) {
        if depth > NESTING {
            return source.log.warn(source.place(), "recordings nest too deeply here to be read");
        }
        let earlier_runs = self.runs.len();
        let mut object = Object::default();
        source.members(|source, key| self.member(source, key, &mut object, depth + 1));

        if let Some(packed) = object.packed {
            match packed.expand(source) {
                Ok(text) => source.nested(text, |source| self.read_all(source, depth + 1)),
                Err(refusal) => self.refusal = Some(refusal),
            }
        }
        if let Some(mut events) = object.events {
            events.report(source);
            let mut run = Run::new(&source.path, events);
            run.raw_error = object.raw_error;
            run.fallback_id = object.snapshot_run_id;
            self.runs.push(run);
        }
        for run in &mut self.runs[earlier_runs..] {
            run.is_complete |= object.facts.complete == Some(true);
            run.version = run.version.take().or_else(|| object.version.clone());
        }
        if let Some(dropped @ 1..) = object.facts.dropped_events {
            let dropped = counted(dropped, "event");
            source
                .log
                .warn(&source.path, format!("the recorder dropped the first {dropped} of a run"));
        }
        if object.facts.complete == Some(false) {
            source.log.note(&source.path, "a run was saved before it had ended");
        }
    }

    fn member(&mut self, source: &mut Source, key: &str, object: &mut Object, depth: usize) {
        if matches!(key, "snapshot" | "events" | "structure") {
            object.events.get_or_insert_default();
            if placeholders::is_placeholder(source.peek()) {
                source.log.redacted_keys.insert(key.to_owned());
            }
        }
        match (key, &mut object.packed) {
            ("recording" | "values", Some(packed)) => packed.hold(key, source),
            ("format", _) => self.format(source.parse(), object),
            ("header", _) => self.format(source.parse().map(|Header { format }| format), object),
            ("id", _) => self.conversation_id = source.parse(),
            ("run", _) => object.facts = source.parse().unwrap_or_default(),
            ("producer", _) => {
                object.version =
                    source.parse::<Producer>().and_then(|it| it.agentfootprint_version);
            }
            ("recording", _) => self.object(source, depth),
            ("envelopes" | "recordings", _) => source.items(|source| self.object(source, depth)),
            ("events", _) => {
                object.events.get_or_insert_default().read_items(source, ListKind::Recording)
            }
            // A part's `results` are pieces of the snapshot.
            ("snapshot" | "structure" | "results", _) => object.search_snapshot(source, key),
            ("records", _) => {
                let mut events = Events::default();
                events.read_items(source, ListKind::Audit);
                events.report(source);
                self.runs.extend(Run::split(&source.path, events));
                source.log.note(
                    &source.path,
                    "an audit export cuts long values, or keeps only their size",
                );
            }
            ("payload", _) => source.members(|source, key| {
                if let Some(text) = (key == "value").then(|| source.parse::<String>()).flatten() {
                    source.nested(text.as_bytes(), |source| self.read_all(source, depth));
                }
            }),
            _ => {}
        }
    }

    fn format(&mut self, format: Option<String>, object: &mut Object) {
        let Some(format) = format else { return };
        match format.strip_prefix("agentfootprint.").unwrap_or_default() {
            "recording.packed.v1" => object.packed = Some(Packed::default()),
            "recording.v1" | "audit/1" => {}
            "recording.part.v1" | "recording.part.v2" => {}
            "recording.index.v1" | "recording.index.v2" => {}
            _ => self.refusal = Some(Refusal::newer(format)),
        }
    }
}

impl Object {
    /// Searches the engine's state, which is most of any recording, without parsing it. Only the
    /// run id, the redacted keys and the original text of an error are taken.
    fn search_snapshot(&mut self, source: &mut Source, key: &str) {
        if key == "snapshot" {
            let run_id = source.peek().get("runId").bytes();
            self.snapshot_run_id = json::parse_as(run_id, Fidelity::JavaScript).ok();
        }
        let mut keys = std::mem::take(&mut source.log.redacted_keys);
        let base = if key == "results" { 2 } else { 1 };
        source.search(&[&placeholders::SEARCH, &RAW_ERROR], |hit| {
            placeholders::note(&hit, base, &mut keys);
            if hit.string.str() == Some("stageExecutionError")
                && let Some(value) = hit.string.rest().onwards().strip_prefix(b":")
            {
                let error = json::parse(json::Peek::new(value).bytes()).ok();
                self.raw_error = error.or(self.raw_error.take());
            }
        });
        source.log.redacted_keys = keys;
    }
}
