//! Gathers one turn of a rollout. Its prompt, its end and its items come in no fixed order.

use super::output::Output;
use crate::json::Text;
use crate::model::{
    AssistantStep, Call, Event, EventKind, Outcome, Status, ToolStep, TurnEnd, TurnStart, Usage,
};
use crate::place::Place;

/// Where and when a line was written.
#[derive(Clone)]
pub(super) struct Stamp {
    pub place: Place,
    pub time_ms: Option<i64>,
}

pub(super) struct Task {
    pub id: Option<String>,
    pub start: Stamp,
    pub model: Option<String>,
    /// It began with `task_started`.
    is_marked: bool,
    prompts: Vec<Text>,
    events: Vec<Event>,
    has_steps: bool,
    response: Option<Response>,
    /// The position in `events` of the last response, until its tokens are known.
    uncounted: Option<usize>,
    /// A count came with no response to go to, so later ones cannot be matched either.
    is_out_of_step: bool,
    /// An error event that the model has not been heard from since.
    error: Option<Outcome>,
    end: Option<(TurnEnd, Stamp, Option<f64>)>,
    last: Stamp,
}

/// A run of items, which have no id to tie them together.
#[derive(Default)]
struct Response {
    first_place: Option<Place>,
    reasoning: Vec<Text>,
    messages: Vec<Text>,
    calls: Vec<Event>,
}

impl Stamp {
    fn event(self, kind: EventKind) -> Event {
        Event { time_ms: self.time_ms, ..Event::new(kind, self.place) }
    }
}

impl Task {
    pub(super) fn marked(id: Option<String>, start: Stamp) -> Self {
        Self { id, is_marked: true, ..Self::unmarked(start) }
    }

    pub(super) fn unmarked(start: Stamp) -> Self {
        Self {
            id: None,
            last: start.clone(),
            start,
            model: None,
            is_marked: false,
            prompts: Vec::new(),
            events: Vec::new(),
            has_steps: false,
            response: None,
            uncounted: None,
            is_out_of_step: false,
            error: None,
            end: None,
        }
    }

    /// Whether a further prompt steers this turn instead of opening another.
    pub(super) fn is_running(&self) -> bool {
        self.is_marked && self.end.is_none()
    }

    /// Whether nothing has answered or ended it yet.
    pub(super) fn is_waiting(&self) -> bool {
        !self.has_steps && self.end.is_none()
    }

    /// Compaction and shell escapes are tasks too, but no turns.
    pub(super) fn is_turn(&self) -> bool {
        self.has_steps || !self.prompts.is_empty() || self.status() == Some(Status::Failed)
    }

    /// A prompt got no answer, and nothing says why.
    pub(super) fn is_unanswered(&self) -> bool {
        !self.has_steps && !self.status().is_some_and(Status::is_aborted)
    }

    fn status(&self) -> Option<Status> {
        let ended = self.end.as_ref().map(|(end, ..)| &end.outcome);
        self.error.as_ref().or(ended).map(|outcome| outcome.status)
    }

    pub(super) fn prompt(&mut self, text: Text, at: Stamp) {
        self.close_response();
        self.prompts.push(text);
        self.last = at;
    }

    pub(super) fn reason(&mut self, summary: Text, at: Stamp) {
        self.response_at(at).reasoning.extend(Some(summary).filter(|text| !text.is_empty()));
    }

    pub(super) fn say(&mut self, text: Text, at: Stamp) {
        self.response_at(at).messages.push(text);
        self.has_steps = true;
    }

    pub(super) fn call(&mut self, call: Call, at: Stamp) {
        self.response_at(at.clone()).calls.push(at.event(EventKind::from(call)));
        self.has_steps = true;
    }

    pub(super) fn output(&mut self, Output { step, duration_ms }: Output, at: Stamp) {
        self.close_response();
        self.events.push(Event { duration_ms, ..at.clone().event(EventKind::from(step)) });
        (self.has_steps, self.last) = (true, at);
    }

    pub(super) fn server_call(&mut self, step: ToolStep, at: Stamp) {
        // The line tells when the call ended, not when it began.
        self.call(step.call.clone(), at.clone());
        let begun = self.response.as_mut().and_then(|response| response.calls.last_mut());
        begun.into_iter().for_each(|call| call.time_ms = None);
        self.output(Output { step, duration_ms: None }, at);
    }

    pub(super) fn count(&mut self, usage: Usage, at: Stamp) {
        self.close_response();
        let uncounted = self.uncounted.take().filter(|_| !self.is_out_of_step);
        if let Some(EventKind::Response(step)) = uncounted.map(|at| &mut self.events[at].kind) {
            step.usage = Some(usage);
        } else {
            self.is_out_of_step = true;
            self.events.push(at.event(EventKind::from(usage)));
        }
    }

    pub(super) fn retry(&mut self, error: Option<Text>, at: Stamp) {
        self.events.push(at.event(EventKind::Retry(error)));
    }

    pub(super) fn error(&mut self, outcome: Outcome, at: Stamp) {
        if self.end.is_none() {
            (self.error, self.last) = (Some(outcome), at);
        }
    }

    /// The first end marker decides.
    pub(super) fn end(&mut self, end: TurnEnd, at: Stamp, duration_ms: Option<f64>) {
        self.close_response();
        if end.outcome.status != Status::Completed || end.final_answer.is_some() {
            self.error = None;
        }
        self.end.get_or_insert((end, at, duration_ms));
    }

    fn response_at(&mut self, at: Stamp) -> &mut Response {
        let response = self.response.get_or_insert_default();
        response.first_place.get_or_insert_with(|| at.place.clone());
        (self.error, self.last) = (None, at);
        response
    }

    pub(super) fn close_response(&mut self) {
        let Some(Response { first_place: Some(place), reasoning, messages, calls }) =
            self.response.take()
        else {
            return;
        };
        let at = Stamp { place, time_ms: self.last.time_ms };
        if !reasoning.is_empty() {
            self.events.push(at.clone().event(EventKind::Reasoning(Text::join(reasoning, "\n\n"))));
        }
        if !messages.is_empty() || !calls.is_empty() {
            self.uncounted = Some(self.events.len());
            self.events.push(at.event(EventKind::from(AssistantStep {
                content: Text::join(messages, "\n\n"),
                tool_call_count: Some(calls.len() as f64),
                model: self.model.clone(),
                ..AssistantStep::default()
            })));
            self.events.extend(calls);
        }
    }

    /// For a fork's copy of a turn whose original is counted.
    pub(super) fn forget_usage(&mut self) {
        self.events.retain_mut(|event| {
            if let EventKind::Response(step) = &mut event.kind {
                step.usage = None;
            }
            !matches!(event.kind, EventKind::Usage(_))
        });
    }

    pub(super) fn results(&self) -> impl Iterator<Item = &ToolStep> {
        self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Result(step) => Some(&**step),
            _ => None,
        })
    }

    /// Without task markers, a turn is complete if it stops at text that calls nothing.
    fn inferred_end(&self) -> TurnEnd {
        let last_step = self.events.iter().rev().find_map(|event| match &event.kind {
            EventKind::Response(step) => Some(Some(&step.content)),
            EventKind::Call(_) | EventKind::Result(_) => Some(None),
            _ => None,
        });
        let final_answer =
            last_step.flatten().filter(|text| !self.is_marked && !text.is_empty()).cloned();
        let status = if final_answer.is_some() { Status::Completed } else { Status::Incomplete };
        TurnEnd { outcome: status.into(), final_answer, ..TurnEnd::default() }
    }

    pub(super) fn emit(mut self, events: &mut Vec<Event>) {
        let (mut end, at, duration_ms) =
            self.end.take().unwrap_or_else(|| (self.inferred_end(), self.last.clone(), None));
        if let Some(outcome) = self.error {
            end = TurnEnd { outcome, ..TurnEnd::default() };
        }
        let user = (!self.prompts.is_empty()).then(|| Text::join(self.prompts, "\n\n"));
        let start = TurnStart { is_derived: user.is_none() && !self.is_marked, user, index: None };
        events.push(self.start.clone().event(EventKind::TurnStart(start)));
        if !self.has_steps {
            events.push(self.start.event(EventKind::Request { model: self.model }));
        }
        events.append(&mut self.events);
        events.push(Event { duration_ms, ..at.event(end.into()) });
    }
}
