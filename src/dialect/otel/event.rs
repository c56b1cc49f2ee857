//! What an event tells about its span. It is either listed in the span, or a log record of its own.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use super::any_value::{AnyValue, Integer, KeyValues};
use super::digest::digest;
use super::event_body;
use super::message::{Message, Role};
use super::operation::Facts;
use super::span::{Id, Nanos};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Peek, Text};
use crate::place::Place;

pub(super) enum Event {
    /// One message of a model's input, which each later call of the conversation repeats.
    Input(Arc<Message>),
    Choice(Message),
    /// The attributes of a whole call.
    Details(Box<Facts>),
    Exception(Exception),
    /// A message that could not be read.
    Garbled,
    Unknown(UnknownKind),
    /// It is not about a model.
    Other,
}

#[derive(Clone, Default)]
pub(super) struct Exception {
    pub r#type: Option<Text>,
    pub message: Option<Text>,
}

/// A log record, and the span that was open when it was written.
pub(super) struct Logged {
    pub trace: Option<Id>,
    pub span: Option<Id>,
    pub time: Nanos,
    pub event: Event,
    /// The same for two records of one message.
    pub digest: u64,
    /// `None` until the reader of the file sets it.
    pub place: Option<Place>,
}

/// A log record as OTLP/JSON has it. An event in a span has some of the same fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Recorded<'a> {
    pub trace_id: Option<Id>,
    pub span_id: Option<Id>,
    pub time_unix_nano: Option<Integer>,
    pub observed_time_unix_nano: Option<Integer>,
    #[serde(alias = "name")]
    pub event_name: Option<&'a str>,
    #[serde(borrow)]
    pub body: Option<AnyValue<'a>>,
    #[serde(borrow)]
    pub attributes: KeyValues<'a>,
}

impl From<Recorded<'_>> for Logged {
    fn from(recorded: Recorded) -> Self {
        let times = [recorded.time_unix_nano, recorded.observed_time_unix_nano];
        let (event, digest) = recorded.event();
        Self {
            trace: recorded.trace_id.filter(Id::is_valid),
            span: recorded.span_id.filter(Id::is_valid),
            time: times.into_iter().find_map(|it| it?.unsigned().filter(|&it| it > 0)).unwrap_or(0),
            event,
            digest,
            place: None,
        }
    }
}

impl Recorded<'_> {
    /// The event, and a digest of it.
    pub(super) fn event(&self) -> (Event, u64) {
        let attributes = self.attributes.view();
        let named = self.event_name.filter(|name| !name.is_empty());
        // Jaeger keeps the name under `event`.
        let name = named.or_else(|| attributes.str(&["event.name", "event"])).unwrap_or_default();
        let role = match name {
            "gen_ai.user.message" => Role::User,
            "gen_ai.assistant.message" | "gen_ai.choice" => Role::Assistant,
            "gen_ai.tool.message" => Role::Tool,
            "gen_ai.system.message" | "gen_ai.developer.message" => Role::Other,
            "gen_ai.client.inference.operation.details" => {
                // One library logs the request and the response apart.
                let has_output = attributes.get(&["gen_ai.output.messages"]).is_some();
                let facts = Facts::of_details(attributes);
                return (Event::Details(facts.into()), digest((name, has_output)));
            }
            _ => {
                let [r#type, message] =
                    ["exception.type", "exception.message"].map(|key| attributes.text(&[key]));
                // Grafana drops the names of events.
                let is_thrown = matches!(name, "" | "exception") || name.ends_with(".exception");
                let event = if is_thrown && (r#type.is_some() || message.is_some()) {
                    Event::Exception(Exception { r#type, message })
                } else if name.starts_with("gen_ai.") && name != "gen_ai.evaluation.result" {
                    Event::Unknown(UnknownKind::new(name, Peek::default()))
                } else {
                    Event::Other
                };
                return (event, digest(name));
            }
        };
        let body = self.body.as_ref().filter(|body| body.is_set());
        let body = attributes.get(&["gen_ai.event.content"]).or(body).map(AnyValue::json);
        let message = match &body {
            Some(body) => event_body::parse(role, body),
            None => Some(event_body::of_attributes(role, &attributes)),
        };
        let flat = ["content", "id"].map(|key| attributes.str(&[key]));
        let event = match message {
            Some(message) if name == "gen_ai.choice" => Event::Choice(message),
            Some(message) => Event::Input(message.into()),
            None => Event::Garbled,
        };
        (event, digest((name, body, flat)))
    }
}

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Recorded::deserialize(deserializer)?.event().0)
    }
}

impl<'de> Deserialize<'de> for Logged {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Recorded::deserialize(deserializer).map(Self::from)
    }
}
