//! Reads the batches of one file, a line at a time or streamed span by span.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::history::Repeats;
use super::operation::Operation;
use super::span::{Origin, Recorded, Scope, Service, Span};
use crate::frame::{Record, Source};
use crate::json::{Flaw, Peek};
use crate::place::Place;

/// A batch has one of these keys. Metrics and logs may share a file with traces.
pub(super) const SIGNALS: [&str; 3] = ["resourceSpans", "resourceLogs", "resourceMetrics"];

pub(super) fn is_batch(value: Peek) -> bool {
    SIGNALS.iter().any(|signal| value.get(signal).is_array())
}

/// The spans of one file.
#[derive(Default)]
pub(in crate::dialect) struct Export {
    pub(super) spans: Vec<Span>,
    pub(super) has_logs: bool,
    repeats: Repeats,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Batch {
    resource_spans: Vec<ResourceSpans>,
    resource_logs: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceSpans {
    resource: Option<Resource>,
    scope_spans: Vec<ScopeSpans>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    attributes: Service,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScopeSpans {
    scope: Option<Scope>,
    spans: Vec<Recorded>,
}

impl Export {
    pub(super) fn read_lines(&mut self, source: &mut Source) {
        source.fold_lines(is_batch, Self::take_line, |block| {
            self.has_logs |= block.has_logs;
            self.keep(block.spans);
        });
    }

    fn take_line(&mut self, record: Record) -> Result<(), Flaw> {
        let batch: Batch = record.parse()?;
        self.has_logs |= batch.resource_logs.is_some();
        for ResourceSpans { resource, scope_spans } in batch.resource_spans {
            let service = resource.unwrap_or_default().attributes;
            for ScopeSpans { scope, spans } in scope_spans {
                let scope = scope.unwrap_or_default();
                let origin = Arc::new(Origin { scope, service: service.clone() });
                self.spans
                    .extend(spans.into_iter().map(|it| Span::new(it, record.place(), &origin)));
            }
        }
        Ok(())
    }

    /// Streams the next batch or list of batches. False if there is none.
    pub(super) fn read_document(&mut self, source: &mut Source) -> bool {
        let is_there = source.next_document();
        if is_there && source.peek().is_array() {
            source.items(|source| self.stream_batch(source));
        } else if is_there {
            self.stream_batch(source);
        }
        is_there
    }

    fn stream_batch(&mut self, source: &mut Source) {
        source.members(|source, key| match key {
            "resourceSpans" => source.items(|source| self.stream_resource(source)),
            "resourceLogs" => self.has_logs = true,
            _ => {}
        });
    }

    fn stream_resource(&mut self, source: &mut Source) {
        let (mut resource, mut scopes) = (None::<Resource>, Vec::new());
        source.members(|source, key| match key {
            "resource" => resource = source.parse(),
            "scopeSpans" => source.items(|source| {
                let first = self.spans.len();
                scopes.push((self.stream_scope(source), first..self.spans.len()));
            }),
            _ => {}
        });
        // Keys come in any order, so only now is it sure who wrote the spans.
        let service = resource.unwrap_or_default().attributes;
        for (scope, spans) in scopes {
            let origin = Arc::new(Origin { scope, service: service.clone() });
            self.spans[spans].iter_mut().for_each(|span| span.origin = origin.clone());
        }
    }

    fn stream_scope(&mut self, source: &mut Source) -> Scope {
        let (mut scope, unknown) = (None, Arc::default());
        let take = |spans: &mut Vec<Span>, record: Record| {
            // Item numbers start over in each scope, so only the line is kept.
            let place = record.place();
            let place = Place::at(&place.path, place.line().unwrap_or(0), 0);
            record.parse().map(|span| spans.push(Span::new(span, place, &unknown)))
        };
        source.members(|source, key| match key {
            "scope" => scope = source.parse(),
            "spans" => source.fold_items(take, |spans| self.keep(spans)),
            _ => {}
        });
        scope.unwrap_or_default()
    }

    fn keep(&mut self, mut spans: Vec<Span>) {
        for span in &mut spans {
            if let Operation::Model(model) = &mut span.facts.operation {
                self.repeats.share(&mut model.history, &mut model.offer);
            }
        }
        self.spans.append(&mut spans);
    }
}
