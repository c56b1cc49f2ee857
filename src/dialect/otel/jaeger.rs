//! Jaeger's own JSON, which its UI downloads and its `/api/traces` returns. A span's status and its
//! library are tags there.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use super::any_value::{Integer, KeyValue, KeyValues, Plain};
use super::event::{self, Event};
use super::operation::Facts;
use super::span::{Id, Origin, Recorded, Scope, Service, Span, Status};
use crate::json::{Peek, Text};
use crate::place::Place;

/// `spans` is the member of that name.
pub(super) fn are_spans(spans: Peek) -> bool {
    let first = spans.first();
    first.has("spanID") && first.has("operationName")
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Trace {
    pub spans: Vec<JaegerSpan>,
    pub processes: Option<Processes>,
}

pub(super) type Processes = HashMap<String, Process>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Process {
    service_name: Option<String>,
    tags: Option<ProcessTags>,
}

struct ProcessTags {
    version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct JaegerSpan {
    #[serde(rename = "traceID")]
    trace_id: Option<Id>,
    #[serde(rename = "spanID")]
    span_id: Option<Id>,
    #[serde(rename = "processID")]
    process_id: Option<String>,
    operation_name: Option<Text>,
    references: Vec<Reference>,
    /// Both in microseconds.
    start_time: Option<u64>,
    duration: Option<u64>,
    tags: SpanTags,
    logs: Vec<Log>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "refType")]
    kind: Option<String>,
    #[serde(rename = "spanID")]
    span_id: Option<Id>,
}

#[derive(Default)]
struct SpanTags {
    facts: Facts,
    status: Status,
    scope: Scope,
}

#[derive(Deserialize)]
struct Log {
    fields: Option<Fields>,
}

struct Fields(Event);

impl JaegerSpan {
    pub(super) fn into_span(self, processes: Option<&Processes>, place: Place) -> Span {
        let process = self.process_id.and_then(|id| processes?.get(&id));
        let service = process.map(|process| {
            let version = process.tags.as_ref().and_then(|tags| tags.version.clone());
            Service::new(process.service_name.clone(), version)
        });
        let SpanTags { facts, status, scope } = self.tags;
        let nanos = |micros: u64| Integer(i128::from(micros) * 1000);
        let end = self.start_time.map(|start| start.saturating_add(self.duration.unwrap_or(0)));
        let parent = self.references.iter().find(|it| it.kind.as_deref() == Some("CHILD_OF"));
        let recorded = Recorded {
            trace_id: self.trace_id,
            span_id: self.span_id,
            parent_span_id: parent.and_then(|parent| parent.span_id),
            name: self.operation_name,
            start_time_unix_nano: self.start_time.map(nanos),
            end_time_unix_nano: end.map(nanos),
            status: Some(status),
            attributes: facts,
            events: self.logs.into_iter().filter_map(|log| Some(log.fields?.0)).collect(),
        };
        let origin = Origin { scope, service: service.unwrap_or_default(), ..Origin::default() };
        Span::new(recorded, place, &Arc::new(origin))
    }
}

fn tags<'de, D: Deserializer<'de>>(deserializer: D) -> Result<KeyValues<'de>, D::Error> {
    #[derive(Deserialize)]
    struct Tag<'a> {
        key: &'a str,
        #[serde(borrow)]
        value: Option<Plain<'a>>,
    }
    let tags = Vec::<Tag>::deserialize(deserializer)?.into_iter();
    Ok(KeyValues(tags.map(|it| KeyValue { key: it.key, value: it.value.map(|it| it.0) }).collect()))
}

impl<'de> Deserialize<'de> for SpanTags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = tags(deserializer)?;
        let tags = list.view();
        let is_flagged = tags.value(&["error"]).is_some_and(|flag| flag.as_str() == "true");
        let code =
            if is_flagged { Some("ERROR".into()) } else { tags.value(&["otel.status_code"]) };
        let scope = Scope {
            name: tags.str(&["otel.scope.name", "otel.library.name"]).unwrap_or_default().into(),
            version: tags.str(&["otel.scope.version", "otel.library.version"]).map(String::from),
        };
        let status = Status { code, message: tags.text(&["otel.status_description"]) };
        Ok(Self { facts: Facts::of_span(tags), status, scope })
    }
}

impl<'de> Deserialize<'de> for ProcessTags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { version: tags(deserializer)?.view().str(&["service.version"]).map(String::from) })
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let recorded = event::Recorded { attributes: tags(deserializer)?, ..Default::default() };
        Ok(Self(recorded.event().0))
    }
}
