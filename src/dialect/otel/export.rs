//! Reads the spans and log records of one file, a line at a time or streamed one by one.

use std::sync::Arc;

use serde::Deserialize;

use super::event::{Event, Logged};
use super::history::Repeats;
use super::jaeger::{self, JaegerSpan, Processes};
use super::printed::{self, PrintedLog, PrintedSpan};
use super::span::{Origin, Recorded, Resource, Scope, Span};
use crate::frame::{Record, Source};
use crate::json::{self, Flaw, Peek};
use crate::place::Place;

/// Metrics and logs may share a file with traces.
const SIGNALS: [&str; 3] = ["resourceSpans", "resourceLogs", "resourceMetrics"];

/// Whether a record is an OTLP batch, or what Tempo or Jaeger make of one. `get` looks up a member.
pub(super) fn is_batch<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let wraps_spans =
        |key: &str| get(key).members().next().is_some_and(|it| it.0 == b"resourceSpans");
    let scopes = ["scopeSpans", "instrumentationLibrarySpans"];
    SIGNALS.iter().any(|signal| get(signal).is_array())
        || ["trace", "result"].into_iter().any(wraps_spans)
        || scopes.iter().any(|key| get("batches").first().has(key))
        || jaeger::are_spans(get("spans"))
        || jaeger::are_spans(get("data").first().get("spans"))
}

pub(super) fn is_record(value: Peek) -> bool {
    let get = members_of(value);
    is_batch(&get) || printed::is_printed(&get)
}

/// As [`Peek::get`], without skimming the value once more for each key.
pub(super) fn members_of<'a>(value: Peek<'a>) -> impl Fn(&str) -> Peek<'a> {
    let members: Vec<_> = value.members().take(32).collect();
    move |key| members.iter().find(|it| it.0 == key.as_bytes()).map(|it| it.1).unwrap_or_default()
}

/// The spans and events of one file.
#[derive(Default)]
pub(in crate::dialect) struct Export {
    pub(super) spans: Vec<Span>,
    pub(super) logs: Vec<Logged>,
    /// How many log records are not about a model, and how many lines are no telemetry at all.
    pub(super) other_logs: usize,
    pub(super) other_lines: usize,
    repeats: Repeats,
    /// How many of the spans and the logs have been through `repeats`.
    shared: (usize, usize),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Batch {
    #[serde(alias = "batches")]
    resource_spans: Vec<ResourceSpans>,
    resource_logs: Vec<ResourceLogs>,
    /// The envelope of Tempo's second API, or of Jaeger's third.
    #[serde(alias = "result")]
    trace: Option<Box<Batch>>,
    /// Jaeger's list of traces, or the members of a single one.
    data: Vec<jaeger::Trace>,
    spans: Vec<JaegerSpan>,
    processes: Option<Processes>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceSpans {
    resource: Option<Resource>,
    #[serde(alias = "instrumentationLibrarySpans")]
    scope_spans: Vec<ScopeSpans>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScopeSpans {
    #[serde(alias = "instrumentationLibrary")]
    scope: Option<Scope>,
    spans: Vec<Recorded>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceLogs {
    scope_logs: Vec<ScopeLogs>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScopeLogs {
    log_records: Vec<Logged>,
}

impl Export {
    pub(super) fn read_lines(&mut self, source: &mut Source) {
        let take = |block: &mut Self, record: Record| block.take_record(record);
        source.fold_lines(is_record, take, |block| self.append(block));
    }

    fn take_record(&mut self, record: Record) -> Result<(), Flaw> {
        self.take(record.bytes, record.place(), false)
    }

    /// Reads one whole record of any kind.
    pub(super) fn take(
        &mut self,
        record: &[u8],
        place: Place,
        is_from_node: bool,
    ) -> Result<(), Flaw> {
        let value = Peek::new(record);
        let get = |key: &str| value.get(key);
        // The first key settles it for nearly all lines, without a look at the rest.
        let first_key = value.members().next().unwrap_or_default().0;
        if SIGNALS.iter().any(|signal| signal.as_bytes() == first_key) || is_batch(get) {
            self.add_batch(json::parse(record)?, &place);
        } else if printed::is_span(get) {
            self.spans.push(json::parse::<PrintedSpan>(record)?.into_span(place, is_from_node));
        } else if printed::is_log(get) {
            self.add_log(json::parse::<PrintedLog>(record)?.0, place);
        } else {
            json::check(record)?;
            self.other_lines += 1;
        }
        Ok(())
    }

    fn add_batch(&mut self, batch: Batch, place: &Place) {
        for ResourceSpans { resource, scope_spans } in batch.resource_spans {
            let service = resource.unwrap_or_default().attributes;
            for ScopeSpans { scope, spans } in scope_spans {
                let origin = Origin::shared(scope.unwrap_or_default(), &service);
                self.spans
                    .extend(spans.into_iter().map(|it| Span::new(it, place.clone(), &origin)));
            }
        }
        let scopes = batch.resource_logs.into_iter().flat_map(|it| it.scope_logs);
        scopes.flat_map(|it| it.log_records).for_each(|log| self.add_log(log, place.clone()));
        let lone = jaeger::Trace { spans: batch.spans, processes: batch.processes };
        for jaeger::Trace { spans, processes } in batch.data.into_iter().chain([lone]) {
            let spans = spans.into_iter().map(|it| it.into_span(processes.as_ref(), place.clone()));
            self.spans.extend(spans);
        }
        batch.trace.into_iter().for_each(|inner| self.add_batch(*inner, place));
    }

    fn add_log(&mut self, log: Logged, place: Place) {
        match log.event {
            Event::Other => self.other_logs += 1,
            _ => self.logs.push(Logged { place: Some(place), ..log }),
        }
    }

    /// Streams the next batch or list of batches. False if there is none.
    pub(super) fn read_document(&mut self, source: &mut Source) -> bool {
        let is_there = source.next_document();
        if is_there && source.peek().is_array() {
            source.items(|source| self.stream_record(source));
        } else if is_there {
            self.stream_record(source);
        }
        is_there
    }

    fn stream_record(&mut self, source: &mut Source) {
        // A log record's long body can hide its other keys from a peek.
        let is_printed = {
            let get = members_of(source.peek());
            printed::is_printed(&get) || get("body").exists()
        };
        if is_printed {
            source.hold(|record| self.take_record(record));
        } else {
            self.stream_batch(source, true);
        }
        self.share_repeats();
    }

    fn stream_batch(&mut self, source: &mut Source, is_outermost: bool) {
        let (mut jaeger_spans, mut processes) = (Vec::new(), None::<Processes>);
        source.members(|source, key| match key {
            "resourceSpans" | "batches" => source.items(|source| self.stream_resource(source)),
            "resourceLogs" => source.items(|source| self.stream_logs(source)),
            "trace" | "result" if is_outermost => self.stream_batch(source, false),
            "data" if is_outermost => source.items(|source| self.stream_batch(source, false)),
            "spans" => {
                jaeger_spans = source.map_items(|record: Record| {
                    Ok(Some((record.parse::<JaegerSpan>()?, line_of(record))))
                });
            }
            "processes" => processes = source.parse(),
            _ => {}
        });
        let spans = jaeger_spans.into_iter();
        self.spans.extend(spans.map(|(span, place)| span.into_span(processes.as_ref(), place)));
    }

    fn stream_resource(&mut self, source: &mut Source) {
        let (mut resource, mut scopes) = (None::<Resource>, Vec::new());
        source.members(|source, key| match key {
            "resource" => resource = source.parse(),
            "scopeSpans" | "instrumentationLibrarySpans" => source.items(|source| {
                let first = self.spans.len();
                scopes.push((self.stream_scope(source), first..self.spans.len()));
            }),
            _ => {}
        });
        // Keys come in any order, so only now is it sure who wrote the spans.
        let service = resource.unwrap_or_default().attributes;
        for (scope, spans) in scopes {
            let origin = Origin::shared(scope, &service);
            self.spans[spans].iter_mut().for_each(|span| span.origin = origin.clone());
        }
    }

    fn stream_scope(&mut self, source: &mut Source) -> Scope {
        let (mut scope, unknown) = (None, Arc::default());
        let take = |block: &mut Self, record: Record| {
            record.parse().map(|span| block.spans.push(Span::new(span, line_of(record), &unknown)))
        };
        source.members(|source, key| match key {
            "scope" | "instrumentationLibrary" => scope = source.parse(),
            "spans" => source.fold_items(take, |block| self.append(block)),
            _ => {}
        });
        scope.unwrap_or_default()
    }

    fn stream_logs(&mut self, source: &mut Source) {
        let take = |block: &mut Self, record: Record| {
            record.parse().map(|log| block.add_log(log, line_of(record)))
        };
        let mut stream_scope = |source: &mut Source| {
            source.members(|source, key| {
                if key == "logRecords" {
                    source.fold_items(take, |block| self.append(block));
                }
            });
        };
        source.members(|source, key| {
            if key == "scopeLogs" {
                source.items(&mut stream_scope);
            }
        });
    }

    fn append(&mut self, mut block: Self) {
        self.spans.append(&mut block.spans);
        self.logs.append(&mut block.logs);
        self.other_logs += block.other_logs;
        self.other_lines += block.other_lines;
        self.share_repeats();
    }

    /// Keeps one copy of what the latest spans and logs repeat.
    pub(super) fn share_repeats(&mut self) {
        let (spans, logs) =
            std::mem::replace(&mut self.shared, (self.spans.len(), self.logs.len()));
        self.spans[spans..].iter_mut().for_each(|span| self.repeats.share(&mut span.facts));
        self.logs[logs..].iter_mut().for_each(|log| self.repeats.share_logged(log));
    }
}

/// Item numbers start over in each scope, so only the line is kept.
fn line_of(record: Record) -> Place {
    let place = record.place();
    Place::at(&place.path, place.line().unwrap_or(0), 0)
}
