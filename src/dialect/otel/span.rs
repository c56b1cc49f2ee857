//! A span, cut down to what a conversation needs of it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer};

use super::any_value::{Integer, KeyValues};
use super::digest::digest;
use super::event::Event;
use super::logs;
use super::model::{Detail, Model};
use super::operation::{Agent, Facts, Operation, Tool};
use super::signal::Signal;
use crate::json::{Text, Value};
use crate::place::Place;

/// Nanoseconds since 1970.
pub(super) type Nanos = u64;

/// The JavaScript SDK rounds a span's start down to this, so spans that ran in turn can overlap.
pub(super) const MILLISECOND: Nanos = 1_000_000;

pub(super) struct Span {
    pub trace: Option<Id>,
    pub id: Option<Id>,
    pub parent: Option<Id>,
    pub start: Nanos,
    /// Never before `start`.
    pub end: Nanos,
    pub facts: Facts,
    pub is_error: bool,
    /// It ended with an exception that is a [`Signal::Pause`].
    pub is_paused: bool,
    /// These two can be there without `is_error`, as for a cancellation.
    pub error: Option<Text>,
    pub error_code: Option<Text>,
    pub place: Place,
    pub origin: Arc<Origin>,
}

/// Who wrote a group of spans.
#[derive(Default)]
pub(super) struct Origin {
    /// The instrumentation library.
    pub scope: Scope,
    pub service: Service,
    /// They were printed by Node's console, which shortens what is long or deep.
    pub is_from_node: bool,
}

impl Origin {
    pub(super) fn shared(scope: Scope, service: &Service) -> Arc<Self> {
        Arc::new(Self { scope, service: service.clone(), is_from_node: false })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Resource {
    pub attributes: Service,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scope {
    pub name: String,
    pub version: Option<String>,
}

impl Scope {
    /// Its name and version, if it has a name.
    pub(super) fn label(&self) -> Option<String> {
        let version = self.version.as_deref().unwrap_or_default();
        (!self.name.is_empty()).then(|| format!("{} {version}", self.name))
    }
}

#[derive(Clone, Default)]
pub(super) struct Service {
    pub name: Option<String>,
    pub version: Option<String>,
}

impl Service {
    pub(super) fn new(name: Option<String>, version: Option<String>) -> Self {
        Self { name: name.filter(|name| !name.starts_with("unknown_service")), version }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(u128);

impl Id {
    pub(super) fn is_valid(&self) -> bool {
        self.0 != 0
    }
}

/// A span as OTLP/JSON has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Recorded {
    pub trace_id: Option<Id>,
    pub span_id: Option<Id>,
    pub parent_span_id: Option<Id>,
    pub name: Option<Text>,
    pub start_time_unix_nano: Option<Integer>,
    pub end_time_unix_nano: Option<Integer>,
    pub status: Option<Status>,
    pub attributes: Facts,
    pub events: Vec<Event>,
}

/// The aliases are those of Python's console.
#[derive(Default, Deserialize)]
pub(super) struct Status {
    #[serde(alias = "status_code")]
    pub code: Option<Value>,
    #[serde(alias = "description")]
    pub message: Option<Text>,
}

impl Span {
    pub(super) fn new(recorded: Recorded, place: Place, origin: &Arc<Origin>) -> Self {
        let Recorded { attributes: mut facts, name, events, .. } = recorded;
        match (&mut facts.operation, name) {
            (Operation::Tool(tool), Some(name)) if tool.call.name.is_empty() => {
                tool.call.name = name.strip_prefix("execute_tool ").unwrap_or(&name).into();
            }
            // OpenInference takes a graph's node for an agent if it has that word in its name.
            (Operation::Agent(agent), name @ Some(_)) if agent.graph_node == name => {
                facts.operation = Operation::Other;
            }
            _ => {}
        }
        let Status { code, message } = recorded.status.unwrap_or_default();
        let thrown = events.iter().rev().find_map(|event| match event {
            Event::Exception(exception) => Some(exception.clone()),
            _ => None,
        });
        let exception = thrown.unwrap_or_default();
        logs::fill(&mut facts, events);
        let error_type = facts.error_type.take();
        let [start, end] = [recorded.start_time_unix_nano, recorded.end_time_unix_nano]
            .map(|time| time.and_then(Integer::unsigned));
        let start = start.or(end).unwrap_or(0);
        let is_marked = error_type.is_some()
            || facts.is_failed
            || code
                .is_some_and(|code| matches!(code.as_str(), "2" | "STATUS_CODE_ERROR" | "ERROR"));
        let error = (message.filter(|message| !message.is_empty()))
            .or(exception.message)
            .or_else(|| error_type.clone());
        let signal = match (&facts.operation, [&error_type, &exception.r#type]) {
            (Operation::Model(_), _) => None,
            (_, [None, None]) => error.as_deref().and_then(Signal::of),
            (_, types) => types.into_iter().flatten().find_map(|name| Signal::of(name)),
        };
        Self {
            trace: recorded.trace_id.filter(Id::is_valid),
            id: recorded.span_id.filter(Id::is_valid),
            parent: recorded.parent_span_id.filter(Id::is_valid),
            start,
            end: start.max(end.unwrap_or(0)),
            facts,
            is_error: is_marked && signal.is_none(),
            is_paused: signal == Some(Signal::Pause),
            error,
            error_code: error_type.or(exception.r#type),
            place,
            origin: origin.clone(),
        }
    }

    pub(super) fn model(&self) -> Option<&Model> {
        if let Operation::Model(model) = &self.facts.operation { Some(model) } else { None }
    }

    pub(super) fn tool(&self) -> Option<&Tool> {
        if let Operation::Tool(tool) = &self.facts.operation { Some(tool) } else { None }
    }

    pub(super) fn agent(&self) -> Option<&Agent> {
        if let Operation::Agent(agent) = &self.facts.operation { Some(agent) } else { None }
    }

    pub(super) fn is_structure(&self) -> bool {
        matches!(self.facts.operation, Operation::Other)
    }

    /// It is a tool span that left its call waiting, and so has no result.
    pub(super) fn is_waiting(&self) -> bool {
        self.tool().is_some_and(|tool| tool.is_deferred || self.is_paused)
    }

    pub(super) fn follows(&self, other: &Self) -> bool {
        self.start >= other.end && self.start > other.start
    }

    /// The model call, if it gave a response.
    pub(super) fn responded(&self) -> Option<&Model> {
        let has_ended = |model: &&Model| model.response.detail != Detail::Pending;
        self.model().filter(has_ended).filter(|model| !self.is_error || model.has_output())
    }

    /// It is a model call whose input or response is not in the recording. A call that failed shows
    /// nothing of the kind, as some libraries record its messages only with the response.
    pub(super) fn lacks_content(&self) -> bool {
        let model = self.responded().filter(|_| !self.is_error);
        model.is_some_and(|model| !model.history.has_content || !model.is_response_recorded())
    }
}

impl<'de> Deserialize<'de> for Id {
    /// Hex in either case, which Python's console starts with `0x`, or the base64 that Tempo and
    /// protobuf's own JSON printers write.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = <&str>::deserialize(deserializer)?;
        let hex = u128::from_str_radix(id.strip_prefix("0x").unwrap_or(id), 16).ok();
        let decoded = || {
            let bytes =
                BASE64_STANDARD.decode(id).ok().filter(|it| matches!(it.len(), 0 | 8 | 16))?;
            Some(bytes.into_iter().fold(0, |id, byte| id << 8 | u128::from(byte)))
        };
        Ok(Self(hex.or_else(decoded).unwrap_or_else(|| digest(id).into())))
    }
}

impl<'de> Deserialize<'de> for Service {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = KeyValues::deserialize(deserializer)?;
        let text = |key| list.view().str(&[key]).map(String::from);
        Ok(Self::new(text("service.name"), text("service.version")))
    }
}
