//! The events that matter, parsed. All other types are only skimmed and counted.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::record::Flavour;
use crate::frame::Record;
use crate::json::{self, Fidelity, Flaw, Text, Value};
use crate::model::{
    AssistantStep, Call, Category, Event, EventKind, Outcome, Status, ToolFault, ToolStep, TurnEnd,
    TurnStart, Usage,
};

const UNKNOWN_TOOL: &str = "unknown-tool";

/// An event, and what else must be known to place it among the others.
pub(super) struct Signal {
    pub event: Event,
    pub role: Role,
    /// The subflows that it came from, outermost first.
    pub path: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Role {
    /// It goes to the walk as it is.
    Plain,
    /// A model call's start, with the tools that it offers.
    Offers(Vec<String>),
    /// A reworded failure, whose original may survive elsewhere.
    Fatal,
    /// The original of a failure that may follow.
    RawError,
    /// A refused prompt, which can come before its own turn's start.
    Denial,
    /// The next result of the open call has this fault.
    Marks(ToolFault),
    ParallelStart,
    ParallelEnd,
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
    fn translate(self) -> Option<(EventKind, Role)>;

    fn duration_ms(&self) -> Option<f64> {
        None
    }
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
    let duration_ms = payload.duration_ms();
    Ok(payload.translate().map(|(kind, role)| Signal {
        event: Event {
            time_ms: meta.wall_clock_ms,
            duration_ms,
            ..Event::new(kind, record.place())
        },
        role,
        path: meta.subflow_path.unwrap_or_default(),
    }))
}

fn plain(kind: impl Into<EventKind>) -> Option<(EventKind, Role)> {
    Some((kind.into(), Role::Plain))
}

/// A failure whose phase the walk works out.
fn failure(error: Option<Text>, code: Option<&str>) -> Outcome {
    Outcome {
        status: Status::Failed,
        error,
        error_code: code.map(Text::from),
        ..Outcome::default()
    }
}

/// An event that only informs those around it. The walk is not shown its kind.
fn aside(role: Role) -> Option<(EventKind, Role)> {
    Some((EventKind::Offer(Vec::new()), role))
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
    TurnStarted { turn_index: f64, user_prompt: Text }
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
    ModelAnswered { content: Text, stop_reason: Text, tool_call_count: f64, usage: Tokens, duration_ms: f64 }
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
    fn translate(self) -> Option<(EventKind, Role)> {
        let start = TurnStart { user: self.user_prompt, index: self.turn_index, is_derived: false };
        plain(EventKind::TurnStart(start))
    }
}

impl Payload for TurnEnded {
    fn translate(self) -> Option<(EventKind, Role)> {
        let limit = self.stopped_early.and_then(|stopped| stopped.reason);
        let stop_reason = limit.or(self.refused.map(|_| "refusal".into()));
        plain(TurnEnd {
            outcome: Outcome { stop_reason, ..Status::Completed.into() },
            final_answer: self.final_content,
            totals: Usage {
                input_tokens: self.total_input_tokens,
                output_tokens: self.total_output_tokens,
                ..Usage::default()
            },
        })
    }

    fn duration_ms(&self) -> Option<f64> {
        self.duration_ms
    }
}

impl Payload for ModelAsked {
    fn translate(self) -> Option<(EventKind, Role)> {
        let names =
            |tools: Vec<OfferedTool>| tools.into_iter().filter_map(|tool| tool.name).collect();
        let role = self.tools.map(names).map_or(Role::Plain, Role::Offers);
        Some((EventKind::Request { model: self.model }, role))
    }
}

impl Payload for ModelAnswered {
    fn translate(self) -> Option<(EventKind, Role)> {
        let usage = self.usage.map(|tokens| Usage {
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_read_tokens: tokens.cache_read,
            cache_write_tokens: tokens.cache_write,
            ..Usage::default()
        });
        plain(AssistantStep {
            content: self.content.unwrap_or_default(),
            stop_reason: self.stop_reason,
            tool_call_count: self.tool_call_count,
            usage: usage.map(Usage::with_cache_apart),
            ..AssistantStep::default()
        })
    }

    fn duration_ms(&self) -> Option<f64> {
        self.duration_ms
    }
}

impl Payload for ToolCalled {
    fn translate(self) -> Option<(EventKind, Role)> {
        let id = self.tool_call_id.filter(|id| !id.is_empty())?;
        let name = self.tool_name.unwrap_or_else(|| UNKNOWN_TOOL.into());
        plain(Call { name, id: Some(id), args: self.args })
    }
}

impl Payload for ToolReturned {
    fn translate(self) -> Option<(EventKind, Role)> {
        let text = self.result.as_ref().and_then(Value::as_text);
        let fault = match self.status.as_deref() {
            _ if text.is_some_and(|text| text.starts_with("[permission denied")) => {
                Some(ToolFault::Denied)
            }
            Some("denied") => Some(ToolFault::Denied),
            Some("failure" | "invalid") => Some(ToolFault::Failed),
            _ => None,
        };
        plain(ToolStep {
            call: Call { name: UNKNOWN_TOOL.into(), id: self.tool_call_id, args: None },
            result: self.result,
            is_error: self.error == Some(true),
            not_dispatched: self.not_dispatched,
            fault,
        })
    }

    fn duration_ms(&self) -> Option<f64> {
        self.duration_ms
    }
}

impl Payload for Token {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(EventKind::Partial(self.content?))
    }
}

impl Payload for Thought {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(EventKind::Reasoning(self.content?))
    }
}

impl Payload for Cost {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(Usage { cost_usd: self.estimated_usd, ..Usage::default() })
    }
}

impl Payload for Fatal {
    fn translate(self) -> Option<(EventKind, Role)> {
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
        Some((outcome.into(), Role::Fatal))
    }
}

impl Payload for Retried {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(EventKind::Retry(self.last_error.or(self.error_message).map(|error| error.0)))
    }
}

impl Payload for DiscoveryFailed {
    fn translate(self) -> Option<(EventKind, Role)> {
        Some((EventKind::Retry(Some(self.error?.0)), Role::RawError))
    }
}

impl Payload for Halted {
    fn translate(self) -> Option<(EventKind, Role)> {
        let target = self.target.unwrap_or_else(|| "a tool".into());
        let reason = self.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        let error = format!("the permission policy halted the run at {target}{reason}");
        plain(failure(Some(error.into()), Some("permission.halt")))
    }
}

impl Payload for PermissionChecked {
    fn translate(self) -> Option<(EventKind, Role)> {
        aside(Role::Marks(ToolFault::Denied)).filter(|_| self.result.as_deref() == Some("deny"))
    }
}

impl Payload for CheckedIn {
    fn translate(self) -> Option<(EventKind, Role)> {
        aside(Role::Marks(ToolFault::RefusedByUser)).filter(|_| self.approved == Some(false))
    }
}

impl Payload for FailedFast {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(failure(self.error_message.map(|error| error.0), self.kind.as_deref()))
    }
}

impl Payload for Decided {
    fn translate(self) -> Option<(EventKind, Role)> {
        let is_denial = (self.at?, self.outcome?) == ("message".into(), "deny".into());
        let outcome = failure(self.reason.or(self.why), Some("middleware.deny"));
        is_denial.then(|| (outcome.into(), Role::Denial))
    }
}

impl Payload for Paused {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(Outcome::from(Status::Paused))
    }
}

impl Payload for Resumed {
    fn translate(self) -> Option<(EventKind, Role)> {
        plain(Outcome::from(Status::Incomplete))
    }
}

impl Payload for Entered {
    fn translate(self) -> Option<(EventKind, Role)> {
        aside(Role::ParallelStart).filter(|_| self.kind.as_deref() == Some("Parallel"))
    }
}

impl Payload for Exited {
    fn translate(self) -> Option<(EventKind, Role)> {
        let role = if self.kind? == "Parallel" { Role::ParallelEnd } else { Role::Plain };
        match self.status?.as_str() {
            "ok" => Some((EventKind::Settled, role)),
            "err" if role == Role::ParallelEnd => {
                Some((failure(Some("a parallel branch failed".into()), None).into(), role))
            }
            _ => None,
        }
    }
}
