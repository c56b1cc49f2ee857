//! The only walk from events to turns. It knows no format.

use std::sync::Arc;

use foldhash::HashSet;

use super::calls::{OpenCall, OpenCalls};
use super::{
    Conversation, Event, EventKind, Outcome, Phase, RunFailure, Status, Step, StepKind, Thread,
    Turn, TurnEnd, Usage,
};
use crate::place::Place;

/// Folds a thread's events into a conversation, which has no turns if nothing was said.
pub(crate) fn walk(thread: Thread, id: String, dialect: &'static str) -> Conversation {
    let mut walk = Walk::default();
    thread.events.into_iter().for_each(|event| walk.take(event));
    walk.close();

    let Walk { mut turns, calls, models, offered, mut failures, .. } = walk;
    for OpenCall { call, turn, .. } in calls.into_unfinished() {
        if let Some(turn) = turns.get_mut(turn) {
            turn.unfinished_calls.push(call);
        }
    }
    if let [only] = &turns[..]
        && thread.drops_lone_empty_turn
        && only.steps.is_empty()
        && only.user.is_none()
    {
        // The turn goes, but not its failure.
        let failed = turns.drain(..).filter(|turn| turn.outcome.status.is_aborted());
        failures.extend(failed.map(|Turn { outcome, end, started_ms, .. }| RunFailure {
            outcome,
            place: end,
            time_ms: started_ms,
            after_turns: 0,
        }));
    }
    Conversation {
        id,
        session_id: thread.session_id,
        dialect,
        source: thread.source,
        parent: None,
        models: models.names,
        advertised_tools: offered.map(|offered| offered.names),
        turns,
        parent_call: thread.parent_call,
        agent: thread.agent,
        version: thread.version,
        is_content_withheld: thread.is_content_withheld,
        failures,
    }
}

#[derive(Default)]
struct Walk {
    turns: Vec<Turn>,
    current: Option<Current>,
    calls: OpenCalls,
    models: Distinct,
    offered: Option<Distinct>,
    failures: Vec<RunFailure>,
}

/// The turn that events go to.
struct Current {
    turn: Turn,
    /// False while it only gathers what comes before a turn's first step.
    is_open: bool,
    /// Its run is over and ended it, though nothing closed it.
    is_past: bool,
    has_asked_model: bool,
    tools: Distinct,
    model: Option<String>,
    requested_ms: Option<i64>,
    ended_ms: Option<i64>,
}

impl Walk {
    fn take(&mut self, event: Event) {
        let Event { kind, place, time_ms, duration_ms, branch } = event;
        if matches!(kind, EventKind::TurnStart(_)) {
            self.settle();
            self.close();
        }
        let position = self.turns.len();
        let current = self.current.get_or_insert_with(|| Current::new(position, &place, time_ms));
        let is_news =
            !matches!(kind, EventKind::Settled | EventKind::RunStart | EventKind::Offer(_));
        if is_news && !current.is_past {
            current.ended_ms = time_ms.or(current.ended_ms);
            if current.turn.outcome.status == Status::Incomplete {
                current.turn.end = place.clone();
            }
        }
        let turn = &mut current.turn;
        if turn.branch.is_none() {
            turn.branch.clone_from(&branch);
        }
        let since = |began: Option<i64>| duration_ms.or(elapsed(began, time_ms));

        match kind {
            EventKind::TurnStart(start) => {
                current.is_open = true;
                (turn.user, turn.is_derived) = (start.user, start.is_derived);
                turn.index = start.index.unwrap_or(turn.index);
            }
            EventKind::Offer(tools) => {
                let offered = self.offered.get_or_insert_default();
                tools.iter().for_each(|tool| offered.add(tool));
            }
            EventKind::Request { model } => {
                model.iter().for_each(|model| self.models.add(model));
                (current.model, current.requested_ms) = (model, time_ms);
                current.has_asked_model = true;
                turn.open_requests += 1;
            }
            EventKind::Partial(text) => turn.partial_reply.get_or_insert_default().push(&text),
            EventKind::Reasoning(text) => {
                turn.partial_reasoning.get_or_insert_default().push(&text)
            }
            EventKind::Retry(error) => turn.retries.push(error),
            EventKind::Usage(usage) => turn.add_usage(*usage),
            EventKind::Response(mut response) => {
                response.model.iter().for_each(|model| self.models.add(model));
                response.model = response.model.or_else(|| current.model.clone());
                response.reasoning = response.reasoning.or(turn.partial_reasoning.take());
                turn.add_usage(response.usage.unwrap_or_default());
                turn.partial_reply = None;
                turn.open_requests = turn.open_requests.saturating_sub(1);
                let (kind, duration_ms) =
                    (StepKind::Assistant(response), since(current.requested_ms.take()));
                turn.steps.push(Step { kind, place, time_ms, duration_ms, branch });
                (current.is_open, current.has_asked_model) = (true, true);
            }
            EventKind::Call(call) => {
                current.tools.add(&call.name);
                self.calls.begin(OpenCall { call: *call, turn: position, time_ms });
            }
            EventKind::ToolUsed(name) => current.tools.add(&name),
            EventKind::Result(mut tool) => {
                let open = self.calls.finish(&tool.call, position);
                let duration_ms = since(open.as_ref().and_then(|open| open.time_ms));
                tool.call = open.map_or(tool.call, |open| open.call);
                let kind = StepKind::Tool(tool);
                turn.steps.push(Step { kind, place, time_ms, duration_ms, branch });
                current.is_open = true;
            }
            EventKind::CallsLapsed => self.calls.lapse(),
            EventKind::Outcome(outcome) if current.is_open && !current.is_past => {
                current.end_with(*outcome, place, branch);
            }
            EventKind::Outcome(outcome) if outcome.status.is_aborted() => {
                let after_turns = position + usize::from(current.is_open);
                self.failures.push(RunFailure { outcome: *outcome, place, time_ms, after_turns });
            }
            EventKind::Outcome(_) => {}
            EventKind::Settled => self.settle(),
            EventKind::RunStart => current.is_past = turn.outcome.status.is_aborted(),
            EventKind::TurnEnd(end) => {
                let TurnEnd { outcome, final_answer, totals } = *end;
                (turn.final_answer, turn.duration_ms) = (final_answer, duration_ms);
                turn.usage = totals.or(turn.usage.unwrap_or_default()).recorded();
                current.is_open = true;
                current.end_with(outcome, place, branch);
                self.close();
            }
        }
    }

    /// A derived turn has no end marker, so it is complete if the run went on with nothing open.
    fn settle(&mut self) {
        if let Some(Current { turn, is_open: true, .. }) = &mut self.current
            && turn.is_derived
            && turn.open_requests == 0
            && turn.outcome.status == Status::Incomplete
        {
            turn.outcome = Status::Completed.into();
        }
    }

    fn close(&mut self) {
        if let Some(Current { mut turn, is_open: true, tools, ended_ms, .. }) = self.current.take()
        {
            turn.tools = tools.names;
            turn.duration_ms = turn.duration_ms.or(elapsed(turn.started_ms, ended_ms));
            self.turns.push(turn);
        }
    }
}

impl Current {
    fn new(position: usize, place: &Place, started_ms: Option<i64>) -> Self {
        let turn = Turn {
            user: None,
            steps: Vec::new(),
            final_answer: None,
            is_derived: true,
            outcome: Outcome::default(),
            usage: None,
            tools: Vec::new(),
            unfinished_calls: Vec::new(),
            partial_reply: None,
            duration_ms: None,
            place: place.clone(),
            end: place.clone(),
            index: position as f64,
            started_ms,
            partial_reasoning: None,
            retries: Vec::new(),
            open_requests: 0,
            branch: None,
            ending_branch: None,
        };
        Self {
            turn,
            is_open: false,
            is_past: false,
            has_asked_model: false,
            tools: Distinct::default(),
            model: None,
            requested_ms: None,
            ended_ms: None,
        }
    }

    fn end_with(&mut self, outcome: Outcome, place: Place, branch: Option<Arc<str>>) {
        self.turn.ending_branch = branch;
        let reached = if self.has_asked_model { Phase::Turn } else { Phase::PrepareTurn };
        let phase = outcome.status.is_aborted().then(|| outcome.phase.unwrap_or(reached));
        (self.turn.outcome, self.turn.end) = (Outcome { phase, ..outcome }, place);
    }
}

impl Turn {
    fn add_usage(&mut self, usage: Usage) {
        self.usage = (self.usage.unwrap_or_default() + usage).recorded();
    }
}

fn elapsed(from_ms: Option<i64>, to_ms: Option<i64>) -> Option<f64> {
    Some(to_ms?.checked_sub(from_ms?).filter(|&elapsed| elapsed >= 0)? as f64)
}

/// Names in order of first appearance.
#[derive(Default)]
struct Distinct {
    names: Vec<String>,
    seen: HashSet<String>,
}

impl Distinct {
    fn add(&mut self, name: &str) {
        if !self.seen.contains(name) {
            self.seen.insert(name.to_owned());
            self.names.push(name.to_owned());
        }
    }
}
