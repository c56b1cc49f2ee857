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

/// The kind of list that holds the events.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListKind {
    /// One recording, whatever ids its events have.
    Recording,
    /// A sink's output, where runs interleave.
    Log,
    /// As a log, with the type under `eventType`.
    Audit,
}

/// One event that matters.
pub(super) struct Event {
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
    /// The turn's outcome so far. It does not close the turn.
    Outcome(Box<Outcome>),
    /// A failure that the library reworded. Another event or the snapshot may have the original.
    Fatal(Box<Outcome>),
    /// The original of a failure that may follow.
    RawError(Text),
    /// A refused prompt, which can come before its own turn's start.
    Denial(Box<Outcome>),
    /// The next result of the open call has this fault.
    Fault(ToolFault),
    /// A composition ran to its end.
    CompositionEnd,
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

/// Parses an event whose type, less its prefix, is `name`. `None` if the event does not matter.
pub(super) fn read(
    name: &[u8],
    record: Record,
    list_kind: ListKind,
) -> Result<Option<Event>, Flaw> {
    let unparsed = Unparsed { record, list_kind };
    let outcome = |status: Status| Some(Fact::Outcome(Box::new(status.into())));
    match name {
        b"agent.turn_start" => {
            unparsed.parse(|TurnStarted { turn_index: index, user_prompt: user }| {
                Some(Fact::TurnStart(TurnStart { user, index, is_derived: false }))
            })
        }
        b"agent.turn_end" => unparsed.parse(turn_end),
        b"stream.llm_start" => unparsed.parse(|ModelAsked { model, tools }| {
            let tools = tools.map(|tools| tools.into_iter().filter_map(|it| it.name).collect());
            Some(Fact::Request { model, tools })
        }),
        b"stream.llm_end" => unparsed.parse(response),
        b"stream.tool_start" => unparsed.parse(call),
        b"stream.tool_end" => unparsed.parse(result),
        b"stream.thinking_delta" => unparsed.parse(|Delta { content }| content.map(Fact::Thought)),
        b"cost.tick" => unparsed.parse(|Cost { estimated_usd }| Some(Fact::Cost(estimated_usd))),
        b"error.fatal" => unparsed.parse(fatal),
        b"error.retried" | b"reliability.retried" => unparsed.parse(|retried: Retried| {
            Some(Fact::Retry(retried.last_error.or(retried.error_message).map(|error| error.0)))
        }),
        b"tools.discovery_failed" => {
            unparsed.parse(|Failed { error }| Some(Fact::RawError(error?.0)))
        }
        b"permission.halt" => unparsed.parse(halt),
        b"permission.check" => unparsed.parse(|PermissionChecked { result }| {
            (result? == "deny").then_some(Fact::Fault(ToolFault::Denied))
        }),
        b"checkin.decision" => unparsed.parse(|CheckedIn { approved }| {
            (!approved?).then_some(Fact::Fault(ToolFault::RefusedByUser))
        }),
        b"reliability.fail_fast" => unparsed.parse(|FailedFast { kind, error_message }| {
            Some(Fact::failure(error_message.map(|error| error.0), kind.as_deref()))
        }),
        b"middleware.decision" => unparsed.parse(denial),
        b"pause.request" => unparsed.parse(|Empty {}| outcome(Status::Paused)),
        b"pause.resume" => unparsed.parse(|Empty {}| outcome(Status::Incomplete)),
        b"composition.enter" => {
            unparsed.parse(|Entered { kind }| (kind? == "Parallel").then_some(Fact::ParallelStart))
        }
        b"composition.exit" => unparsed.parse(composition_end),
        _ => Ok(None),
    }
}

/// Parses a streamed token. A bad one is dropped silently, as tokens only replace a lost response.
pub(super) fn token(record: Record) -> Option<Event> {
    let unparsed = Unparsed { record, list_kind: ListKind::Log };
    unparsed.parse(|Delta { content }| content.map(Fact::Token)).ok()?
}

struct Unparsed<'a> {
    record: Record<'a>,
    list_kind: ListKind,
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

impl Unparsed<'_> {
    fn parse<P: DeserializeOwned + Default>(
        self,
        fact_of: impl FnOnce(P) -> Option<Fact>,
    ) -> Result<Option<Event>, Flaw> {
        let Self { record, list_kind } = self;
        let Envelope::<P> { mut payload, meta } = record.parse_as(Fidelity::JavaScript)?;
        // The console sink puts the payload's fields beside `type`.
        if list_kind == ListKind::Log && payload.is_none() && meta.is_none() {
            payload = Some(record.parse_as(Fidelity::JavaScript)?);
        }
        let (payload, meta) = (payload.unwrap_or_default(), meta.unwrap_or_default());
        Ok(fact_of(payload).map(|fact| Event {
            fact,
            stamp: Stamp::new(record.place(), meta.wall_clock_ms.map(Time)),
            path: meta.subflow_path.unwrap_or_default(),
        }))
    }
}

/// A failure whose phase the builder works out.
fn failure(error: Option<Text>, code: Option<&str>) -> Box<Outcome> {
    Box::new(Outcome { phase: None, ..Outcome::failed(error, code.map(Text::from)) })
}

/// An error's text: a string, or in newer releases an object with a `message`.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct ErrorText(Text);

impl From<Value> for ErrorText {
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
    Delta { content: Text }
    Cost { estimated_usd: f64 }
    Failed { error: ErrorText }
    Retried { last_error: ErrorText, error_message: ErrorText }
    Halted { target: String, reason: String }
    PermissionChecked { result: String }
    CheckedIn { approved: bool }
    FailedFast { kind: String, error_message: ErrorText }
    Decided { at: String, outcome: String, reason: Text, why: Text }
    Empty {}
    Entered { kind: String }
    Exited { kind: String, status: String }
}

fn turn_end(ended: TurnEnded) -> Option<Fact> {
    let limit = ended.stopped_early.and_then(|stopped| stopped.reason);
    let stop_reason = limit.or(ended.refused.map(|_| "refusal".into()));
    Some(Fact::TurnEnd(Box::new(Ending {
        outcome: Outcome { stop_reason, ..Status::Completed.into() },
        answer: ended.final_content,
        duration_ms: ended.duration_ms,
        totals: Usage::of_tokens(ended.total_input_tokens, ended.total_output_tokens),
    })))
}

fn response(answered: ModelAnswered) -> Option<Fact> {
    let usage = answered.usage.map(|Tokens { input, output, cache_read, cache_write }| {
        Usage::of_tokens(input, output).with_cache(cache_read, cache_write).with_cache_apart()
    });
    let response = AssistantStep {
        content: answered.content.unwrap_or_default(),
        stop_reason: answered.stop_reason,
        tool_call_count: answered.tool_call_count,
        usage,
        ..AssistantStep::default()
    };
    Some(Fact::Response(response.into(), answered.duration_ms))
}

fn call(ToolCalled { tool_call_id, tool_name, args }: ToolCalled) -> Option<Fact> {
    let id = tool_call_id.filter(|id| !id.is_empty())?;
    let name = tool_name.unwrap_or_else(|| UNKNOWN_TOOL.into());
    Some(Fact::Call(Call { name, id: Some(id), args }.into()))
}

fn result(returned: ToolReturned) -> Option<Fact> {
    let text = returned.result.as_ref().and_then(Value::as_text);
    let says_denied = text.is_some_and(|text| text.starts_with("[permission denied"));
    let fault = match returned.status.as_deref() {
        _ if says_denied => Some(ToolFault::Denied),
        Some("denied") => Some(ToolFault::Denied),
        Some("failure" | "invalid") => Some(ToolFault::Failed),
        _ => None,
    };
    let step = ToolStep {
        call: Call { name: UNKNOWN_TOOL.into(), id: returned.tool_call_id, args: None },
        result: returned.result,
        is_error: returned.error == Some(true),
        not_dispatched: returned.not_dispatched,
        fault,
        exit_code: None,
    };
    Some(Fact::Result(step.into(), returned.duration_ms))
}

fn fatal(Failed { error }: Failed) -> Option<Fact> {
    let mut outcome = failure(error.map(|error| error.0), None);
    let says = |phrase| outcome.error.as_ref().is_some_and(|error| error.contains(phrase));
    // The library picks one of a few fixed sentences, by a keyword in the original error.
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

fn halt(Halted { target, reason }: Halted) -> Option<Fact> {
    let target = target.unwrap_or_else(|| "a tool".into());
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    let error = format!("the permission policy halted the run at {target}{reason}");
    Some(Fact::failure(Some(error.into()), Some("permission.halt")))
}

fn denial(Decided { at, outcome, reason, why }: Decided) -> Option<Fact> {
    let is_denial = at? == "message" && outcome? == "deny";
    is_denial.then(|| Fact::Denial(failure(reason.or(why), Some("middleware.deny"))))
}

fn composition_end(Exited { kind, status }: Exited) -> Option<Fact> {
    match (kind?.as_str(), status?.as_str()) {
        ("Parallel", "ok") => Some(Fact::ParallelEnd { has_failed: false }),
        ("Parallel", "err") => Some(Fact::ParallelEnd { has_failed: true }),
        (_, "ok") => Some(Fact::CompositionEnd),
        _ => None,
    }
}
