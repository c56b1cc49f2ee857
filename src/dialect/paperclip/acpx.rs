//! The `acpx.*` events that Paperclip's own engine prints.
//!
//! They do not mark where a model's response ends, so a response runs until a call finishes.

use serde::Deserialize;

use super::ending::{Failure, finished};
use super::output::Output;
use crate::build::{CallId, Stamp, StepId, Time};
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::frame::Source;
use crate::json::{self, Fidelity, Flaw, Peek, Text, Value};
use crate::model::{AssistantStep, Call, ToolStep, Usage};
use crate::place::Place;

/// Titles that the engine puts where the agent gave none.
const FILLERS: [&str; 3] = ["tool call", "acp_tool", ""];

#[derive(Deserialize)]
#[serde(rename = "type", rename_all_fields = "camelCase")]
pub(super) enum Acpx {
    #[serde(rename = "acpx.session")]
    Session {
        agent: Option<String>,
        session_id: Option<Text>,
        acp_session_id: Option<Text>,
        model: Option<String>,
    },
    #[serde(rename = "acpx.text_delta")]
    TextDelta { text: Option<Text>, channel: Option<String> },
    #[serde(rename = "acpx.tool_call")]
    ToolCall {
        name: Option<Text>,
        tool_call_id: Option<Text>,
        input: Option<Value>,
        status: Option<String>,
        text: Option<String>,
        tag: Option<String>,
    },
    #[serde(rename = "acpx.tool_result")]
    ToolResult {
        name: Option<Text>,
        tool_call_id: Option<Text>,
        content: Option<Value>,
        output: Option<Value>,
        error: Option<Value>,
        is_error: Option<bool>,
    },
    #[serde(rename = "acpx.status")]
    Status { breakdown: Option<Breakdown>, cost: Option<Cost> },
    #[serde(rename = "acpx.result")]
    Result { stop_reason: Option<Text> },
    #[serde(rename = "acpx.error")]
    Error(Failure),
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Breakdown {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cached_read_tokens: Option<u64>,
    pub cached_write_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Cost {
    amount: f64,
    currency: Option<String>,
}

impl Acpx {
    /// `None` for sound JSON that something else printed.
    pub(super) fn parse(line: &str) -> Result<Option<Self>, Flaw> {
        let line = line.as_bytes();
        match Peek::new(line).get("type").str() {
            // Two deltas can share a surrogate pair.
            Some("acpx.text_delta") => json::parse_as(line, Fidelity::Verbatim).map(Some),
            Some(name) if name.starts_with("acpx.") => json::parse(line).map(Some),
            _ => json::check(line).map(|()| None),
        }
    }
}

/// Counted as the server counts: cache writes are input, cache reads are not.
impl From<Breakdown> for Usage {
    fn from(tokens: Breakdown) -> Self {
        let input = tokens.input_tokens.into_iter().chain(tokens.cached_write_tokens);
        Self::of_tokens(input.reduce(u64::saturating_add), tokens.output_tokens)
            .with_cache(tokens.cached_read_tokens, tokens.cached_write_tokens)
            .with_cache_reads_apart()
    }
}

pub(super) fn read(events: Vec<(Acpx, &Stamp)>, source: &mut Source) -> Output {
    let mut engine = Engine {
        output: Output { is_of_engine: true, ..Output::new(&Place::file(&source.path)) },
        model: None,
        asked: None,
        response: None,
        thought: None,
        open_without_id: Vec::new(),
        unknown: UnknownKinds::default(),
    };
    events.into_iter().for_each(|(event, stamp)| engine.take(event, stamp));
    engine.close_response();
    let Engine { mut output, thought, unknown, .. } = engine;
    unknown.report(&source.path, None, &mut source.log);
    *output.family.root_mut().turn().partial_reasoning() = thought.map(Text::into_lossy);
    output
}

struct Engine {
    output: Output,
    model: Option<String>,
    /// When the model last got something to answer.
    asked: Option<Time>,
    response: Option<StepId>,
    /// Reasoning since the last response closed.
    thought: Option<Text>,
    /// An update without an id is about the latest of these.
    open_without_id: Vec<CallId>,
    unknown: UnknownKinds,
}

impl Engine {
    fn take(&mut self, event: Acpx, stamp: &Stamp) {
        match event {
            Acpx::Session { agent, session_id, acp_session_id, model } => {
                let meta = &mut self.output.family.root_mut().meta;
                meta.session_id = acp_session_id.filter(|id| !id.is_empty()).or(session_id);
                (meta.agent, self.model, self.asked) = (agent, model, stamp.time);
            }
            Acpx::TextDelta { text: Some(text), channel } if !text.is_empty() => {
                match channel.as_deref() {
                    Some("thought") => self.thought.get_or_insert_default().push(&text),
                    _ => self.open_response(stamp).content.push(&text),
                }
            }
            Acpx::ToolCall { name, tool_call_id: id, input: args, status, text, tag } => {
                let call = Call { name: name.unwrap_or_default(), id, args };
                let call = self.update_call(call, tag.as_deref() == Some("tool_call"), stamp);
                if let Some(status @ ("completed" | "failed" | "cancelled")) = status.as_deref() {
                    let output =
                        text.as_ref().and_then(|it| it.split_once(&format!(" ({status}): ")));
                    let result = output.map(|(_, output)| output.into());
                    self.finish(call, result, status != "completed", stamp);
                }
            }
            Acpx::ToolResult { name, tool_call_id: id, content, output, error, is_error } => {
                let call = Call { name: name.unwrap_or_default(), id, args: None };
                let call = self.update_call(call, false, stamp);
                let is_error = is_error.unwrap_or(error.is_some());
                self.finish(call, content.or(output).or(error), is_error, stamp);
            }
            Acpx::Status { breakdown, cost } => {
                self.output.usage = breakdown.map_or(self.output.usage, Usage::from);
                let is_usd = |cost: &Cost| {
                    cost.currency.as_ref().is_none_or(|it| it.eq_ignore_ascii_case("USD"))
                };
                let amount = cost.filter(is_usd).map(|cost| cost.amount);
                self.output.session_cost = amount.or(self.output.session_cost);
            }
            Acpx::Result { stop_reason } => {
                self.output.ending = Some((finished(stop_reason).into(), stamp.place.clone()));
            }
            Acpx::Error(failure) => {
                self.output.ending = Some((failure.into(), stamp.place.clone()))
            }
            Acpx::Unknown(kind) => self.unknown.add(kind),
            Acpx::TextDelta { .. } => {}
        }
    }

    fn open_response(&mut self, stamp: &Stamp) -> &mut AssistantStep {
        let builder = self.output.family.root_mut();
        let step = *self.response.get_or_insert_with(|| {
            builder.at(Stamp::new(stamp.place.clone(), self.asked)).request(self.model.clone());
            builder.at(stamp).response(AssistantStep::default())
        });
        builder.at(stamp).continue_response(step)
    }

    fn close_response(&mut self) {
        if let Some(step) = self.response.take() {
            let response = self.output.family.root_mut().response_mut(step);
            response.content = std::mem::take(&mut response.content).into_lossy();
            response.reasoning = self.thought.take().map(Text::into_lossy);
        }
    }

    /// Begins a call, or adds to a known one what it still lacks.
    fn update_call(&mut self, mut call: Call, is_first_event: bool, stamp: &Stamp) -> CallId {
        let builder = self.output.family.root_mut();
        let known = match &call.id {
            Some(id) => builder.find_call(id),
            None => self.open_without_id.last().copied().filter(|_| !is_first_event),
        };
        if let Some(id) = known {
            let known = builder.call_mut(id);
            if FILLERS.contains(&&*known.name) && !FILLERS.contains(&&*call.name) {
                known.name = call.name;
            }
            known.args = call.args.or(known.args.take());
            return id;
        }
        self.open_response(stamp);
        if call.name.is_empty() {
            call.name = FILLERS[0].into();
        }
        let has_id = call.id.is_some();
        let id = self.output.family.root_mut().call(call);
        self.open_without_id.extend((!has_id).then_some(id));
        id
    }

    fn finish(&mut self, call: CallId, result: Option<Value>, is_error: bool, stamp: &Stamp) {
        self.close_response();
        self.open_without_id.pop_if(|open| *open == call);
        let builder = self.output.family.root_mut();
        if builder.is_waiting(call) {
            builder.at(stamp).answer(call, ToolStep { result, is_error, ..ToolStep::default() });
            self.asked = stamp.time;
        }
    }
}
