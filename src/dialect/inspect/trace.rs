//! A sample's events. They are most of its bytes, and only a few facts are kept of them.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde::Deserialize;

use crate::build::Time;
use crate::dialect::provider::ToolDefinition;
use crate::frame::{Record, Source};
use crate::json::{self, Flaw, Text};
use crate::model::Usage;

/// What the events add to the messages.
#[derive(Default)]
pub(super) struct Trace {
    /// Each list of tools that a model was offered, with the id of its response.
    pub offers: Vec<(Option<String>, Vec<String>)>,
    /// By the id of the response. A cached response can come again under the same id.
    pub responses: HashMap<String, VecDeque<Span>>,
    /// By the id of the call.
    pub calls: HashMap<String, VecDeque<Span>>,
}

/// A model's or a tool's work on one call.
#[derive(Default)]
pub(super) struct Span {
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub usage: Option<Usage>,
    pub stop_reason: Option<Text>,
}

struct Event {
    id: Option<String>,
    span: Span,
    /// Only a model's event has them.
    tools: Option<Vec<String>>,
}

/// A model's response. A sample also has its last one apart from the events.
#[derive(Default, Deserialize)]
pub(super) struct Output {
    pub completion: Option<Text>,
    choices: Option<Vec<Choice>>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Identified>,
    stop_reason: Option<Text>,
}

#[derive(Deserialize)]
struct Identified {
    id: String,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_cache_read: Option<u64>,
    input_tokens_cache_write: Option<u64>,
    total_cost: Option<f64>,
}

impl Event {
    /// Parses single members, because a model's event repeats the whole history.
    fn read(record: Record) -> Result<Option<Self>, Flaw> {
        let tools = match record.peek().get("event").str() {
            Some("model") => Some(Vec::new()),
            Some("tool") => None,
            _ => return Ok(None),
        };
        let mut event = Self { id: None, span: Span::default(), tools };
        for (key, value) in record.peek().members() {
            match (key, &mut event.tools) {
                (b"timestamp", _) => event.span.started = json::parse(value.bytes())?,
                (b"completed", _) => event.span.ended = json::parse(value.bytes())?,
                (b"id", None) => event.id = json::parse(value.bytes())?,
                (b"tools", Some(tools)) => {
                    tools.extend(ToolDefinition::names(json::parse(value.bytes())?));
                }
                (b"output", Some(_)) => {
                    let output = json::parse::<Option<Output>>(value.bytes())?.unwrap_or_default();
                    event.id = output.choice().and_then(|it| Some(it.message.as_ref()?.id.clone()));
                    event.span.stop_reason = output.stop_reason();
                    event.span.usage = output.usage.map(Usage::from);
                }
                _ => {}
            }
        }
        Ok(Some(event))
    }
}

impl Trace {
    /// Reads the next value of `source`, a list of events.
    pub(super) fn read(source: &mut Source) -> Self {
        let mut trace = Self::default();
        source.map_items(Event::read).into_iter().for_each(|event| trace.add(event));
        trace
    }

    fn add(&mut self, Event { id, span, tools }: Event) {
        let spans = if tools.is_some() { &mut self.responses } else { &mut self.calls };
        self.offers.extend(tools.map(|tools| (id.clone(), tools)));
        if let Some(id) = id {
            spans.entry(id).or_default().push_back(span);
        }
    }
}

impl Output {
    fn choice(&self) -> Option<&Choice> {
        self.choices.as_ref()?.first()
    }

    pub(super) fn stop_reason(&self) -> Option<Text> {
        self.choice()?.stop_reason.clone()
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(tokens.input_tokens_cache_read, tokens.input_tokens_cache_write)
            .with_cache_apart()
            .with_cost(tokens.total_cost)
    }
}

impl Span {
    pub(super) fn duration_ms(&self) -> Option<f64> {
        Some((self.ended?.0 - self.started?.0) as f64).filter(|&duration_ms| duration_ms >= 0.0)
    }
}
