//! The events that matter, parsed.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::endings;
use super::payloads::*;
use crate::build::{Ending, Stamp, Time, TurnStart};
use crate::frame::Record;
use crate::json::{Fidelity, Flaw, Text, Value};
use crate::model::{AssistantStep, Call, Outcome, Status, ToolFault, ToolStep, Usage};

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
    /// How the library's own checks ended the turn. A `turn_end` may follow, and does not undo it.
    Verdict(Box<Outcome>),
    /// The verdict on a prompt, which can come before its own turn's start.
    PromptDenied(Box<Outcome>),
    /// A run's last event after its answer was denied. It does not say why.
    AnswerWithheld(Box<Outcome>),
    /// Whether a tool waits for the user to authorize this service.
    Consent {
        service: Option<String>,
        is_missing: bool,
    },
    /// The result of the call with this id, or else of the open call, has this fault.
    Fault(ToolFault, Option<Text>),
    /// A composition ran to its end.
    CompositionEnd,
    CompositionFailed,
    ParallelStart,
    ParallelEnd {
        has_failed: bool,
    },
}

/// Parses an event whose type, less its prefix, is `name`. `None` if no such type is read, and
/// `Ok(None)` if this event of it does not matter.
pub(super) fn read(
    name: &[u8],
    record: Record,
    list_kind: ListKind,
) -> Option<Result<Option<Event>, Flaw>> {
    let unparsed = Unparsed { record, list_kind };
    let outcome = |status: Status| Some(Fact::Outcome(Box::new(status.into())));
    Some(match name {
        b"agent.turn_start" => {
            unparsed.parse(|TurnStarted { turn_index: index, user_prompt: user }| {
                Some(Fact::TurnStart(TurnStart { user, index, is_derived: false }))
            })
        }
        b"agent.turn_end" => unparsed.parse(endings::turn_end),
        b"agent.evidence_checked" => unparsed.parse(endings::evidence_checked),
        b"agent.output_contract_unmet" => unparsed.parse(endings::contract_unmet),
        b"cost.limit_hit" => unparsed.parse(endings::limit_hit),
        b"credential.authorization_required" => unparsed
            .parse(|Credential { service }| Some(Fact::Consent { service, is_missing: true })),
        b"credential.acquired" => unparsed
            .parse(|Credential { service }| Some(Fact::Consent { service, is_missing: false })),
        b"stream.llm_start" => unparsed.parse(|ModelAsked { model, tools }| {
            let tools = tools.map(|tools| tools.into_iter().filter_map(|it| it.name).collect());
            Some(Fact::Request { model, tools })
        }),
        b"stream.llm_end" => unparsed.parse(response),
        b"stream.tool_start" => unparsed.parse(call),
        b"stream.tool_end" => unparsed.parse(result),
        b"stream.thinking_delta" => unparsed.parse(|Delta { content }| content.map(Fact::Thought)),
        b"cost.tick" => unparsed.parse(|Cost { estimated_usd }| Some(Fact::Cost(estimated_usd))),
        b"error.fatal" => unparsed.parse(endings::fatal),
        b"error.retried" | b"reliability.retried" => unparsed.parse(|retried: Retried| {
            Some(Fact::Retry(retried.last_error.or(retried.error_message).map(|error| error.0)))
        }),
        b"tools.discovery_failed" => {
            unparsed.parse(|Failed { error, .. }| Some(Fact::RawError(error?.0)))
        }
        b"permission.halt" => unparsed.parse(endings::halt),
        b"permission.check" => unparsed.parse(|PermissionChecked { result, tool_call_id }| {
            (result? == "deny").then_some(Fact::Fault(ToolFault::Denied, tool_call_id))
        }),
        b"checkin.decision" => unparsed.parse(|CheckedIn { approved, tool_call_id }| {
            (!approved?).then_some(Fact::Fault(ToolFault::RefusedByUser, tool_call_id))
        }),
        b"reliability.fail_fast" => unparsed.parse(endings::failed_fast),
        b"middleware.decision" => unparsed.parse(decision),
        b"pause.request" => unparsed.parse(|Empty {}| outcome(Status::Paused)),
        b"pause.resume" => unparsed.parse(|Empty {}| outcome(Status::Incomplete)),
        b"composition.enter" => {
            unparsed.parse(|Entered { kind }| (kind? == "Parallel").then_some(Fact::ParallelStart))
        }
        b"composition.exit" => unparsed.parse(endings::composition_end),
        _ => return None,
    })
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
        _ if says_denied || returned.not_executed == Some(true) => Some(ToolFault::Denied),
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

fn decision(decided: Decided) -> Option<Fact> {
    // The library itself says `refused`, when a middleware gives an answer that it cannot use.
    if !matches!(decided.outcome?.as_str(), "deny" | "refused") {
        return None;
    }
    let why = decided.reason.or(decided.why);
    match decided.at?.as_str() {
        "message" if decided.phase.as_deref() == Some("output") => {
            Some(Fact::Verdict(endings::denial(why)))
        }
        "message" => Some(Fact::PromptDenied(endings::denial(why))),
        _ => {
            let is_by_person = decided.person_approved == Some(false)
                || why.is_some_and(|why| why.starts_with("declined by "));
            let fault = if is_by_person { ToolFault::RefusedByUser } else { ToolFault::Denied };
            Some(Fact::Fault(fault, decided.tool_call_id))
        }
    }
}
