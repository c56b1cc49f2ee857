//! The one small vocabulary that every dialect translates its records into.

use std::sync::Arc;

use super::{AssistantStep, Call, Outcome, ToolStep, Usage};
use crate::json::Text;
use crate::place::Place;

/// The events of one conversation, in order, and what else a dialect knows about it.
#[derive(Debug)]
pub(crate) struct Thread {
    /// The first file that it came from.
    pub source: Place,
    pub events: Vec<Event>,
    pub session_id: Option<Text>,
    pub own_id: Option<OwnId>,
    /// For the manifest's counts: the runs and records that it was made of.
    pub runs: u64,
    pub records: u64,
    pub sub_agents: Vec<Thread>,
    /// These four become the [`Conversation`](super::Conversation)'s fields of the same names.
    pub parent_call: Option<Text>,
    pub agent: Option<String>,
    pub version: Option<String>,
    pub is_content_withheld: bool,
    /// One turn with neither prompt nor steps is no conversation, as in agentfootprint.
    pub drops_lone_empty_turn: bool,
}

/// The id that a bundle or transcript gave a conversation. It stays if that is the only source.
#[derive(Clone, Debug)]
pub(crate) struct OwnId {
    pub id: String,
    /// The bundle's manifest or the transcript's file.
    pub given_by: Arc<str>,
}

impl Thread {
    pub(crate) fn new(source: Place) -> Self {
        Self {
            source,
            events: Vec::new(),
            session_id: None,
            own_id: None,
            runs: 0,
            records: 0,
            sub_agents: Vec::new(),
            parent_call: None,
            agent: None,
            version: None,
            is_content_withheld: false,
            drops_lone_empty_turn: false,
        }
    }

    pub(crate) fn push(&mut self, kind: EventKind, place: &Place, time_ms: Option<i64>) {
        self.events.push(Event { time_ms, ..Event::new(kind, place.clone()) });
    }
}

#[derive(Debug)]
pub(crate) struct Event {
    pub kind: EventKind,
    pub place: Place,
    /// Milliseconds since 1970.
    pub time_ms: Option<i64>,
    /// How long the response, call or turn that this event ends took. By default, since it began.
    pub duration_ms: Option<f64>,
    /// The parallel agent that it came from.
    pub branch: Option<Arc<str>>,
}

impl Event {
    pub(crate) fn new(kind: EventKind, place: Place) -> Self {
        Self { kind, place, time_ms: None, duration_ms: None, branch: None }
    }
}

/// Only a response, a result or a turn's end makes a derived turn when none is open. Other events
/// that come before it are kept for that turn.
///
/// Large payloads are boxed, since events are moved several times on their way to the walk.
#[derive(Debug)]
pub(crate) enum EventKind {
    /// Opens a turn. One that was open stays as it is.
    TurnStart(TurnStart),
    /// These tools are on offer.
    Offer(Vec<String>),
    /// A model call began.
    Request { model: Option<String> },
    /// A piece of the next response's text, kept only if that response never comes.
    Partial(Text),
    /// A piece of the next response's reasoning.
    Reasoning(Text),
    /// A model call failed with this error, and is tried again.
    Retry(Option<Text>),
    /// An assistant step. Its usage adds to the turn's.
    Response(Box<AssistantStep>),
    /// A call began. It is unfinished until a result with its id comes, or without ids, its name.
    Call(Box<Call>),
    /// This tool was called. Unlike [`Call`](Self::Call), it waits for no result.
    ToolUsed(Text),
    /// A tool step. Its name and arguments are the matching call's, if there is one.
    Result(Box<ToolStep>),
    /// No result will come for the calls that are open, so their ids are free for new calls.
    CallsLapsed,
    /// Tokens or cost that belong to the turn and to no single response.
    Usage(Box<Usage>),
    /// How the open turn stands, without closing it. With no turn open, a failure of the run.
    Outcome(Box<Outcome>),
    /// The run went on to its end, which completes a derived turn that left nothing open.
    Settled,
    /// A new run began, so a turn that has already failed takes no further outcome.
    RunStart,
    /// Closes the open turn.
    TurnEnd(Box<TurnEnd>),
}

#[derive(Debug, Default)]
pub(crate) struct TurnStart {
    pub user: Option<Text>,
    /// By default, its position.
    pub index: Option<f64>,
    pub is_derived: bool,
}

#[derive(Debug, Default)]
pub(crate) struct TurnEnd {
    pub outcome: Outcome,
    pub final_answer: Option<Text>,
    /// The turn's own totals, which replace the sums so far where they have a figure.
    pub totals: Usage,
}

macro_rules! boxed_kinds {
    ($($payload:ty => $kind:ident),*) => {$(
        impl From<$payload> for EventKind {
            fn from(payload: $payload) -> Self {
                Self::$kind(Box::new(payload))
            }
        }
    )*};
}

boxed_kinds!(AssistantStep => Response, Call => Call, ToolStep => Result, Usage => Usage, Outcome => Outcome, TurnEnd => TurnEnd);
