//! The events that matter, parsed. All other types are only skimmed and counted.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::build::{Ending, Stamp, Time, TurnStart};
use crate::frame::Record;
use crate::json::{self, Fidelity, Flaw, Text, Value};
use crate::model::{
    AssistantStep, Call, Category, Count, Outcome, Status, ToolFault, ToolStep, Usage,
};

const UNKNOWN_TOOL: &str = "unknown-tool";

/// The kind of list that events stand in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavour {
    /// One recording, whatever ids its events have.
    Recording,
    /// A sink's output, where runs interleave.
    Log,
    /// As a log, with the type under `eventType`.
    Audit,
}

/// One event that matters.
pub(super) struct Signal {
    pub fact: Fact,
    pub stamp: Stamp,
    /// The subflows that it came from, outermost first.
    pub path: Vec<String>,
}

/// What an event says. Large payloads are boxed, and a number beside one is its duration in ms.
pub(super) enum Fact {
    TurnStart(TurnStart),
    TurnEnd(Box<Ending>),
    Request {
        model: Option<String>,
        tools: Option<Vec<String>>,
    },
    Response(Box<AssistantStep>, Option<f64>),
    Call(Box<Call>),
    Result(Box<ToolStep>, Option<f64>),
    Token(Text),
    Thought(Text),
    Cost(Option<f64>),
    Retry(Option<Text>),
    /// How the turn stands. Only its own end marker closes it.
    Outcome(Box<Outcome>),
    /// A reworded failure, whose original may survive elsewhere.
    Fatal(Box<Outcome>),
    /// The original of a failure that may follow.
    RawError(Text),
    /// A refused prompt, which can come before its own turn's start.
    Denial(Box<Outcome>),
    /// The next result of the open call has this fault.
    Marks(ToolFault),
    /// A composition ran to its end.
    Settled,
    ParallelStart,
    ParallelEnd {
        has_failed: bool,
    },
}

impl Fact {
    pub(super) fn failure(error: Option<Text>, code: Option<&str>) -> Self {
        Self::Outcome(failure(error, code))
    }
}

type Parse = fn(Record, Flavour) -> Result<Option<Signal>, Flaw>;

/// How to parse an event of this type, less its prefix, if it matters.
pub(super) fn parser(name: &[u8]) -> Option<Parse> {
    Some(match name {
        b"agent.turn_start" => parse::<TurnStarted>,
        b"agent.turn_end" => parse::<TurnEnded>,
        b"stream.llm_start" => parse::<ModelAsked>,
        b"stream.llm_end" => parse::<ModelAnswered>,
        b"stream.tool_start" => parse::<ToolCalled>,
        b"stream.tool_end" => parse::<ToolReturned>,
        b"stream.thinking_delta" => parse::<Thought>,
        b"cost.tick" => parse::<Cost>,
        b"error.fatal" => parse::<Fatal>,
        b"error.retried" | b"reliability.retried" => parse::<Retried>,
        b"tools.discovery_failed" => parse::<DiscoveryFailed>,
        b"permission.halt" => parse::<Halted>,
        b"permission.check" => parse::<PermissionChecked>,
        b"checkin.decision" => parse::<CheckedIn>,
        b"reliability.fail_fast" => parse::<FailedFast>,
        b"middleware.decision" => parse::<Decided>,
        b"pause.request" => parse::<Paused>,
        b"pause.resume" => parse::<Resumed>,
        b"composition.enter" => parse::<Entered>,
        b"composition.exit" => parse::<Exited>,
        _ => return None,
    })
}

/// Parses a streamed token. A bad one is no loss: tokens only ever stand in for a lost response.
pub(super) fn token(record: Record) -> Option<Signal> {
    parse::<Token>(record, Flavour::Log).ok()?
}

trait Payload: DeserializeOwned + Default {
    fn into_fact(self) -> Option<Fact>;
}

#[derive(Deserialize)]
struct Envelope<P> {
    payload: Option<P>,
    meta: Option<Meta>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    wall_clock_ms: Option<i64>,
    subflow_path: Option<Vec<String>>,
}

fn parse<P: Payload>(record: Record, flavour: Flavour) -> Result<Option<Signal>, Flaw> {
    let Envelope::<P> { mut payload, meta } = record.parse_as(Fidelity::JavaScript)?;
    // The console sink puts the payload's fields beside `type`.
    if flavour == Flavour::Log && payload.is_none() && meta.is_none() {
        payload = Some(record.parse_as(Fidelity::JavaScript)?);
    }
    let (payload, meta) = (payload.unwrap_or_default(), meta.unwrap_or_default());
    Ok(payload.into_fact().map(|fact| Signal {
        fact,
        stamp: Stamp::new(record.place(), meta.wall_clock_ms.map(Time)),
        path: meta.subflow_path.unwrap_or_default(),
    }))
}

/// A failure whose phase the builder works out.
fn failure(error: Option<Text>, code: Option<&str>) -> Box<Outcome> {
    Box::new(Outcome { phase: None, ..Outcome::failed(error, code.map(Text::from)) })
}

/// An error's text: a string, or in newer releases an object with a `message`.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Message(Text);

impl From<Value> for Message {
    fn from(error: Value) -> Self {
        #[derive(Deserialize)]
        struct Object {
            message: Text,
        }
        let message = || Some(error.parse::<Object>()?.message);
        Self(error.as_text().cloned().or_else(message).unwrap_or_else(|| error.as_str().into()))
    }
}

/// Declares payloads. Every field is optional, since a redaction policy may replace any of them.
macro_rules! payloads {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct $name { $($(#[$meta])* $field: Option<$type>),* }
    )*};
}

payloads! {
    TurnStarted { turn_index: Count, user_prompt: Text }
    TurnEnded {
        final_content: Text,
        total_input_tokens: u64,
        total_output_tokens: u64,
        duration_ms: f64,
        stopped_early: StoppedEarly,
        refused: IgnoredAny,
    }
    StoppedEarly { reason: Text }
    ModelAsked { model: String, tools: Vec<OfferedTool> }
    OfferedTool { name: String }
    ModelAnswered { content: Text, stop_reason: Text, tool_call_count: Count, usage: Tokens, duration_ms: f64 }
    Tokens { input: u64, output: u64, cache_read: u64, cache_write: u64 }
    ToolCalled {
        tool_call_id: Text,
        tool_name: Text,
        #[serde(default, deserialize_with = "json::present")] args: Value,
    }
    ToolReturned {
        tool_call_id: Text,
        error: bool,
        status: String,
        duration_ms: f64,
        #[serde(default, deserialize_with = "json::present")] result: Value,
        #[serde(default, deserialize_with = "json::present")] not_dispatched: Value,
    }
    Token { content: Text }
    Thought { content: Text }
    Cost { estimated_usd: f64 }
    Fatal { error: Message }
    Retried { last_error: Message, error_message: Message }
    DiscoveryFailed { error: Message }
    Halted { target: String, reason: String }
    PermissionChecked { result: String }
    CheckedIn { approved: bool }
    FailedFast { kind: String, error_message: Message }
    Decided { at: String, outcome: String, reason: Text, why: Text }
    Paused {}
    Resumed {}
    Entered { kind: String }
    Exited { kind: String, status: String }
}

impl Payload for TurnStarted {
    fn into_fact(self) -> Option<Fact> {
        let start = TurnStart { user: self.user_prompt, index: self.turn_index, is_derived: false };
        Some(Fact::TurnStart(start))
    }
}

impl Payload for TurnEnded {
    fn into_fact(self) -> Option<Fact> {
        let limit = self.stopped_early.and_then(|stopped| stopped.reason);
        let stop_reason = limit.or(self.refused.map(|_| "refusal".into()));
        Some(Fact::TurnEnd(Box::new(Ending {
            outcome: Outcome { stop_reason, ..Status::Completed.into() },
            answer: self.final_content,
            duration_ms: self.duration_ms,
            totals: Usage {
                input_tokens: self.total_input_tokens,
                output_tokens: self.total_output_tokens,
                ..Usage::default()
            },
        })))
    }
}

impl Payload for ModelAsked {
    fn into_fact(self) -> Option<Fact> {
        let names =
            |tools: Vec<OfferedTool>| tools.into_iter().filter_map(|tool| tool.name).collect();
        Some(Fact::Request { model: self.model, tools: self.tools.map(names) })
    }
}

impl Payload for ModelAnswered {
    fn into_fact(self) -> Option<Fact> {
        let usage = self.usage.map(|tokens| Usage {
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_read_tokens: tokens.cache_read,
            cache_write_tokens: tokens.cache_write,
            ..Usage::default()
        });
        let response = AssistantStep {
            content: self.content.unwrap_or_default(),
            stop_reason: self.stop_reason,
            tool_call_count: self.tool_call_count,
            usage: usage.map(Usage::with_cache_apart),
            ..AssistantStep::default()
        };
        Some(Fact::Response(response.into(), self.duration_ms))
    }
}

impl Payload for ToolCalled {
    fn into_fact(self) -> Option<Fact> {
        let id = self.tool_call_id.filter(|id| !id.is_empty())?;
        let name = self.tool_name.unwrap_or_else(|| UNKNOWN_TOOL.into());
        Some(Fact::Call(Call { name, id: Some(id), args: self.args }.into()))
    }
}

impl Payload for ToolReturned {
    fn into_fact(self) -> Option<Fact> {
        let text = self.result.as_ref().and_then(Value::as_text);
        let fault = match self.status.as_deref() {
            _ if text.is_some_and(|text| text.starts_with("[permission denied")) => {
                Some(ToolFault::Denied)
            }
            Some("denied") => Some(ToolFault::Denied),
            Some("failure" | "invalid") => Some(ToolFault::Failed),
            _ => None,
        };
        let step = ToolStep {
            call: Call { name: UNKNOWN_TOOL.into(), id: self.tool_call_id, args: None },
            result: self.result,
            is_error: self.error == Some(true),
            not_dispatched: self.not_dispatched,
            fault,
            exit_code: None,
        };
        Some(Fact::Result(step.into(), self.duration_ms))
    }
}

impl Payload for Token {
    fn into_fact(self) -> Option<Fact> {
        self.content.map(Fact::Token)
    }
}

impl Payload for Thought {
    fn into_fact(self) -> Option<Fact> {
        self.content.map(Fact::Thought)
    }
}

impl Payload for Cost {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::Cost(self.estimated_usd))
    }
}

impl Payload for Fatal {
    fn into_fact(self) -> Option<Fact> {
        let mut outcome = failure(self.error.map(|error| error.0), None);
        let says = |phrase| outcome.error.as_ref().is_some_and(|error| error.contains(phrase));
        // The library picks one of a few fixed sentences, by a keyword in the original.
        (outcome.status, outcome.likely_category) = match () {
            _ if says("took too long") => (Status::TimedOut, None),
            _ if says("aborted") => (Status::Cancelled, None),
            _ if says("Couldn't reach") => (Status::Failed, Some(Category::NetworkError)),
            _ if says("API key looks missing") => (Status::Failed, Some(Category::AuthFailed)),
            _ if says("model name or request") => (Status::Failed, Some(Category::InvalidRequest)),
            _ => (Status::Failed, None),
        };
        Some(Fact::Fatal(outcome))
    }
}

impl Payload for Retried {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::Retry(self.last_error.or(self.error_message).map(|error| error.0)))
    }
}

impl Payload for DiscoveryFailed {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::RawError(self.error?.0))
    }
}

impl Payload for Halted {
    fn into_fact(self) -> Option<Fact> {
        let target = self.target.unwrap_or_else(|| "a tool".into());
        let reason = self.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        let error = format!("the permission policy halted the run at {target}{reason}");
        Some(Fact::failure(Some(error.into()), Some("permission.halt")))
    }
}

impl Payload for PermissionChecked {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::Marks(ToolFault::Denied)).filter(|_| self.result.as_deref() == Some("deny"))
    }
}

impl Payload for CheckedIn {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::Marks(ToolFault::RefusedByUser)).filter(|_| self.approved == Some(false))
    }
}

impl Payload for FailedFast {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::failure(self.error_message.map(|error| error.0), self.kind.as_deref()))
    }
}

impl Payload for Decided {
    fn into_fact(self) -> Option<Fact> {
        let is_denial = (self.at?, self.outcome?) == ("message".into(), "deny".into());
        let outcome = failure(self.reason.or(self.why), Some("middleware.deny"));
        is_denial.then_some(Fact::Denial(outcome))
    }
}

impl Payload for Paused {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::Outcome(Box::new(Status::Paused.into())))
    }
}

impl Payload for Resumed {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::Outcome(Box::new(Status::Incomplete.into())))
    }
}

impl Payload for Entered {
    fn into_fact(self) -> Option<Fact> {
        Some(Fact::ParallelStart).filter(|_| self.kind.as_deref() == Some("Parallel"))
    }
}

impl Payload for Exited {
    fn into_fact(self) -> Option<Fact> {
        match (self.kind? == "Parallel", self.status?.as_str()) {
            (true, status @ ("ok" | "err")) => {
                Some(Fact::ParallelEnd { has_failed: status == "err" })
            }
            (false, "ok") => Some(Fact::Settled),
            _ => None,
        }
    }
}
