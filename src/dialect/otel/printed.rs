//! A span or a log record with the fields that Python's and Node's console exporters give it.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use super::any_value::{Integer, KeyValues, Plain};
use super::event::{self, Event, Logged};
use super::operation::Facts;
use super::span::{Id, Origin, Recorded, Resource, Scope, Span, Status};
use crate::json::{Peek, Text, Value};
use crate::place::Place;

/// Whether a record is a span or a log record. `get` looks up a member of it.
pub(super) fn is_printed<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    is_span(&get) || is_log(&get)
}

pub(super) fn is_span<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let is_pythons = get("kind").str().is_some_and(|kind| kind.starts_with("SpanKind."))
        && get("context").has("span_id");
    is_pythons
        || ["traceId", "id", "duration", "attributes", "links"].iter().all(|it| get(it).exists())
}

pub(super) fn is_log<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let python = ["dropped_attributes", "severity_number", "span_id", "body"];
    let node = ["instrumentationScope", "severityNumber", "spanId", "body"];
    [python, node].iter().any(|keys| keys.iter().all(|key| get(key).exists()))
}

/// Node's names are in camel case.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PrintedSpan {
    name: Option<Text>,
    context: Option<Context>,
    #[serde(rename = "traceId")]
    trace_id: Option<Id>,
    id: Option<Id>,
    #[serde(alias = "parentId")]
    parent_id: Option<Id>,
    #[serde(rename = "parentSpanContext")]
    parent: Option<Context>,
    #[serde(alias = "timestamp")]
    start_time: Option<Time>,
    end_time: Option<Time>,
    duration: Option<Time>,
    status: Option<Status>,
    attributes: Facts,
    events: Vec<Event>,
    resource: Option<Resource>,
    #[serde(alias = "instrumentationScope")]
    instrumentation_scope: Option<Scope>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Context {
    trace_id: Option<Id>,
    #[serde(alias = "spanId")]
    span_id: Option<Id>,
}

/// Nanoseconds, from Python's ISO 8601 or from Node's microseconds.
#[derive(Clone, Copy)]
struct Time(i128);

pub(super) struct PrintedLog(pub Logged);

impl PrintedSpan {
    pub(super) fn into_span(self, place: Place, is_from_node: bool) -> Span {
        let context = self.context.unwrap_or_default();
        let elapsed = || Some(Time(self.start_time?.0.saturating_add(self.duration?.0)));
        let recorded = Recorded {
            trace_id: context.trace_id.or(self.trace_id),
            span_id: context.span_id.or(self.id),
            parent_span_id: self.parent_id.or_else(|| self.parent?.span_id),
            start_time_unix_nano: self.start_time.map(|time| Integer(time.0)),
            end_time_unix_nano: self.end_time.or_else(elapsed).map(|time| Integer(time.0)),
            name: self.name,
            status: self.status,
            attributes: self.attributes,
            events: self.events,
        };
        let scope = self.instrumentation_scope.unwrap_or_default();
        let service = self.resource.unwrap_or_default().attributes;
        Span::new(recorded, place, &Arc::new(Origin { scope, service, is_from_node }))
    }
}

impl<'de> Deserialize<'de> for PrintedLog {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Fields<'a> {
            #[serde(alias = "traceId")]
            trace_id: Option<Id>,
            #[serde(alias = "spanId")]
            span_id: Option<Id>,
            timestamp: Option<Time>,
            observed_timestamp: Option<Time>,
            #[serde(alias = "eventName")]
            event_name: Option<&'a str>,
            #[serde(borrow)]
            body: Option<Plain<'a>>,
            #[serde(borrow)]
            attributes: KeyValues<'a>,
        }
        let fields = Fields::deserialize(deserializer)?;
        let recorded = event::Recorded {
            trace_id: fields.trace_id,
            span_id: fields.span_id,
            time_unix_nano: fields.timestamp.map(|time| Integer(time.0)),
            observed_time_unix_nano: fields.observed_timestamp.map(|time| Integer(time.0)),
            event_name: fields.event_name,
            body: fields.body.map(|body| body.0),
            attributes: fields.attributes,
        };
        Ok(Self(recorded.into()))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = Value::deserialize(deserializer)?;
        let nanos = match time.as_str().parse::<f64>() {
            // A double holds today's microseconds exactly, but not its nanoseconds.
            Ok(micros) => Ok(i128::from(micros as i64) * 1000 + (micros.fract() * 1e3) as i128),
            Err(_) => time.as_str().parse().map(jiff::Timestamp::as_nanosecond),
        };
        nanos.map(Self).map_err(serde::de::Error::custom)
    }
}
