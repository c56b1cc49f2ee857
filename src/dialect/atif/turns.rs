//! Finds the turns in a list of steps, and infers how each ended.

use super::pairing::{Paired, pair};
use super::step::{Marker, Speaker, Step, text_of};
use super::trial::Trial;
use crate::json::Text;
use crate::model::{
    AssistantStep, Event, EventKind, Outcome, Status, Thread, TurnEnd, TurnStart, Usage,
};
use crate::place::Place;

/// The tools by which an agent says that it is done.
const CLOSING_TOOLS: [&str; 2] = ["finish", "mark_task_complete"];

struct Turn {
    start: Place,
    start_ms: Option<i64>,
    marker: Option<Box<Marker>>,
    prompts: Vec<Text>,
    events: Vec<Event>,
    last_reply: Option<Reply>,
}

/// What an agent step says about its turn, should it be the last.
struct Reply {
    text: Text,
    place: Place,
    /// It has calls or an observation.
    has_acted: bool,
    is_closing: bool,
}

/// Adds the steps of one conversation to `thread`.
pub(super) fn translate(steps: Vec<(Place, Step)>, trial: Option<Trial>, thread: &mut Thread) {
    let mut turns = divide(steps);
    let last = turns.pop();
    turns.into_iter().for_each(|turn| turn.emit(None, thread));
    match last {
        Some(turn) => turn.emit(trial, thread),
        None => thread.events.extend(trial.and_then(|trial| trial.into_failure(EventKind::from))),
    }
}

fn divide(steps: Vec<(Place, Step)>) -> Vec<Turn> {
    let has_markers = steps.iter().any(|(_, step)| step.has_marker());
    let mut turns: Vec<Turn> = Vec::new();
    let mut follows_context_change = false;
    for (place, mut step) in steps {
        let extra = step.extra.take().unwrap_or_default();
        let reply = turns.last().and_then(|turn| turn.last_reply.as_ref());
        let is_hand_off = std::mem::take(&mut follows_context_change)
            && !has_markers
            && reply.is_some_and(|reply| reply.has_acted);
        let opens_turn = match step.source {
            _ if extra.turnscribe.is_some() => true,
            Speaker::System => false,
            _ if turns.is_empty() => true,
            Speaker::User => !has_markers && !is_hand_off && reply.is_some(),
            Speaker::Agent => false,
        };
        if opens_turn {
            turns.push(Turn::new(&place, &step, extra.turnscribe));
        }
        match (step.source, turns.last_mut()) {
            (Speaker::User, Some(turn)) if !is_hand_off => {
                turn.prompts.push(step.message.and_then(text_of).unwrap_or_default());
            }
            (Speaker::Agent, Some(turn)) => turn.add_reply(place, step, extra.stop_reason),
            (Speaker::System, _) => follows_context_change = extra.context_management.is_some(),
            _ => {}
        }
    }
    turns
}

impl Turn {
    fn new(place: &Place, first: &Step, marker: Option<Box<Marker>>) -> Self {
        Self {
            start: place.clone(),
            start_ms: first.timestamp.map(|time| time.0),
            marker,
            prompts: Vec::new(),
            events: Vec::new(),
            last_reply: None,
        }
    }

    fn add_reply(&mut self, place: Place, step: Step, stop_reason: Option<Text>) {
        let has_acted = !step.tool_calls.is_empty() || !step.results().is_empty();
        let results = step.observation.map(|observation| observation.results).unwrap_or_default();
        let Paired { calls, steps, has_unanswered } = pair(step.tool_calls, results);
        let is_closing = calls.iter().any(|call| CLOSING_TOOLS.contains(&call.name.as_str()));
        let text = step.message.and_then(text_of).unwrap_or_default();
        let usage = step.metrics.map(Usage::from).and_then(Usage::recorded);

        let response = match step.llm_call_count {
            Some(0) => EventKind::from(usage.unwrap_or_default()),
            _ => EventKind::from(AssistantStep {
                content: text.clone(),
                stop_reason,
                reasoning: step.reasoning_content,
                model: step.model_name,
                usage,
                tool_call_count: Some(calls.len() as f64),
            }),
        };
        // A step has one time, which tells nothing of how long its calls took.
        let time_ms = step.timestamp.map(|time| time.0);
        self.events.push(Event { time_ms, ..Event::new(response, place.clone()) });
        let tools = (calls.into_iter().map(EventKind::from))
            .chain(steps.into_iter().map(EventKind::from))
            .chain(has_unanswered.then_some(EventKind::CallsLapsed));
        self.events.extend(tools.map(|kind| Event::new(kind, place.clone())));
        self.last_reply = Some(Reply { text, place, has_acted, is_closing });
    }

    /// `trial` is the result of the run, if this turn is its last.
    fn emit(mut self, trial: Option<Trial>, thread: &mut Thread) {
        let user = (!self.prompts.is_empty()).then(|| Text::join(self.prompts, "\n\n"));
        let index = self.marker.as_ref().and_then(|marker| marker.turn);
        let start = TurnStart { user, index, is_derived: false };
        thread.push(EventKind::TurnStart(start), &self.start, self.start_ms);
        thread.events.append(&mut self.events);

        let reply = self.last_reply;
        let place = reply.as_ref().map_or(self.start, |reply| reply.place.clone());
        let is_done = (reply.as_ref())
            .is_some_and(|reply| !reply.has_acted || reply.is_closing || trial.is_some());
        let end = |outcome: Outcome| {
            let answer = reply.as_ref().filter(|_| outcome.status == Status::Completed);
            let final_answer = answer.map(|reply| reply.text.clone());
            EventKind::from(TurnEnd { outcome, final_answer, ..TurnEnd::default() })
        };
        let marked = self.marker.and_then(|marker| marker.into_outcome());
        let failure = trial.filter(|_| marked.is_none()).and_then(|trial| trial.into_failure(end));
        let inferred = if is_done { Status::Completed } else { Status::Incomplete };
        let ordinary = || Event::new(end(marked.unwrap_or_else(|| inferred.into())), place);
        thread.events.push(failure.unwrap_or_else(ordinary));
    }
}
