//! The `acpx.*` events that Paperclip's own engine prints.
//!
//! They do not mark where a model's response ends, so a response runs until a call finishes.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::run_log::{Stamp, Story};
use crate::json::{self, Fidelity, Flaw, Peek, Text, Value};
use crate::model::{AssistantStep, Call, EventKind, Outcome, Phase, Status, ToolStep, Usage};

const TIMEOUT_MESSAGE: &str = "Run exceeded the adapter execution timeout";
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
    Error { summary: Option<String>, message: Option<Text>, phase: Option<String> },
    #[serde(other)]
    Other,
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
        Self {
            input_tokens: input.reduce(u64::saturating_add),
            output_tokens: tokens.output_tokens,
            cache_read_tokens: tokens.cached_read_tokens,
            cache_write_tokens: tokens.cached_write_tokens,
            cost_usd: None,
            uncounted_input: tokens.cached_read_tokens.unwrap_or(0),
        }
    }
}

pub(super) fn phase_named(name: &str) -> Phase {
    match name {
        "prepare_turn" | "create_runtime" | "ensure_session" | "configure_session" => {
            Phase::PrepareTurn
        }
        _ => Phase::Turn,
    }
}

pub(super) fn tell(events: Vec<(Acpx, &Stamp)>) -> Story {
    let (mut teller, last) = (Teller::default(), events.last().map(|(_, stamp)| *stamp));
    events.into_iter().for_each(|(event, stamp)| teller.take(event, stamp));
    teller.close_response();
    if let (Some(thought), Some(last)) = (teller.thought, last) {
        teller.story.events.push(last.event(EventKind::Reasoning(whole(thought))));
    }
    teller.story
}

#[derive(Default)]
struct Teller {
    story: Story,
    model: Option<String>,
    /// When the model last got something to answer.
    asked_ms: Option<i64>,
    response: Option<OpenResponse>,
    thought: Option<Text>,
    /// A call is known by its position among the story's events.
    by_id: HashMap<Text, usize>,
    open_without_id: Vec<usize>,
    finished: HashSet<usize>,
}

struct OpenResponse {
    text: Text,
    /// Where it began, and when it last grew.
    stamp: Stamp,
}

impl Teller {
    fn take(&mut self, event: Acpx, stamp: &Stamp) {
        match event {
            Acpx::Session { agent, session_id, acp_session_id, model } => {
                self.story.session_id = acp_session_id.filter(|id| !id.is_empty()).or(session_id);
                (self.story.agent, self.model, self.asked_ms) = (agent, model, stamp.time_ms);
            }
            Acpx::TextDelta { text: Some(text), channel } if !text.is_empty() => {
                match channel.as_deref() {
                    Some("thought") => self.thought.get_or_insert_default().push(&text),
                    _ => self.open_response(stamp).push(&text),
                }
            }
            Acpx::ToolCall { name, tool_call_id: id, input: args, status, text, tag } => {
                let call = Call { name: name.unwrap_or_default(), id, args };
                let at = self.track(call, tag.as_deref() == Some("tool_call"), stamp);
                if let Some(status @ ("completed" | "failed" | "cancelled")) = status.as_deref() {
                    let output =
                        text.as_ref().and_then(|it| it.split_once(&format!(" ({status}): ")));
                    self.finish(at, output.map(|(_, it)| it.into()), status != "completed", stamp);
                }
            }
            Acpx::ToolResult { name, tool_call_id: id, content, output, error, is_error } => {
                let call = Call { name: name.unwrap_or_default(), id, args: None };
                let (at, is_error) =
                    (self.track(call, false, stamp), is_error.unwrap_or(error.is_some()));
                self.finish(at, content.or(output).or(error), is_error, stamp);
            }
            Acpx::Status { breakdown, cost } => {
                self.story.usage = breakdown.map_or(self.story.usage, Usage::from);
                let is_usd = |cost: &Cost| {
                    cost.currency.as_ref().is_none_or(|it| it.eq_ignore_ascii_case("USD"))
                };
                let amount = cost.filter(is_usd).map(|cost| cost.amount);
                self.story.session_cost = amount.or(self.story.session_cost);
            }
            Acpx::Result { stop_reason } => {
                let outcome = Outcome { stop_reason, ..Status::Completed.into() };
                self.story.ending = Some((outcome, stamp.place.clone()));
            }
            Acpx::Error { summary, message, phase } => {
                // A run that timed out can sum itself up as completed or as cancelled.
                let outcome = if message.as_ref().is_some_and(|it| it.starts_with(TIMEOUT_MESSAGE))
                {
                    Status::TimedOut.into()
                } else if summary.as_deref() == Some("cancelled") {
                    Status::Cancelled.into()
                } else {
                    let phase = phase.as_deref().map_or(Phase::Turn, phase_named);
                    Outcome { phase: Some(phase), ..Status::Failed.into() }
                };
                self.story.ending =
                    Some((Outcome { error: message, ..outcome }, stamp.place.clone()));
            }
            Acpx::TextDelta { .. } | Acpx::Other => {}
        }
    }

    fn open_response(&mut self, stamp: &Stamp) -> &mut Text {
        let response = self.response.get_or_insert_with(|| {
            let asked = Stamp { time_ms: self.asked_ms, ..stamp.clone() };
            self.story.events.push(asked.event(EventKind::Request { model: self.model.clone() }));
            OpenResponse { text: Text::default(), stamp: stamp.clone() }
        });
        response.stamp.time_ms = stamp.time_ms;
        &mut response.text
    }

    fn close_response(&mut self) {
        if let Some(OpenResponse { text, stamp }) = self.response.take() {
            let (content, reasoning) = (whole(text), self.thought.take().map(whole));
            let response = AssistantStep { content, reasoning, ..AssistantStep::default() };
            self.story.events.push(stamp.event(EventKind::from(response)));
        }
    }

    /// Begins a call, or adds to a known one what it still lacks.
    fn track(&mut self, mut call: Call, is_first_event: bool, stamp: &Stamp) -> usize {
        let known = match &call.id {
            Some(id) => self.by_id.get(id),
            None => self.open_without_id.last().filter(|_| !is_first_event),
        };
        if let Some(&at) = known {
            if let EventKind::Call(known) = &mut self.story.events[at].kind {
                if FILLERS.contains(&&*known.name) && !FILLERS.contains(&&*call.name) {
                    known.name = call.name;
                }
                known.args = call.args.or(known.args.take());
            }
            return at;
        }
        self.open_response(stamp);
        let at = self.story.events.len();
        match &call.id {
            Some(id) => drop(self.by_id.insert(id.clone(), at)),
            None => self.open_without_id.push(at),
        }
        if call.name.is_empty() {
            call.name = FILLERS[0].into();
        }
        self.story.events.push(stamp.event(EventKind::from(call)));
        at
    }

    fn finish(&mut self, at: usize, result: Option<Value>, is_error: bool, stamp: &Stamp) {
        self.close_response();
        self.open_without_id.pop_if(|open| *open == at);
        if let EventKind::Call(call) = &self.story.events[at].kind
            && self.finished.insert(at)
        {
            let step =
                ToolStep { call: Call::clone(call), result, is_error, ..ToolStep::default() };
            self.story.events.push(stamp.event(EventKind::from(step)));
            self.asked_ms = stamp.time_ms;
        }
    }
}

/// Gives up on any half of a surrogate pair that is still alone.
fn whole(text: Text) -> Text {
    String::from(text).into()
}
