//! Follows what `codex exec --json` printed, in either generation, through runs and turns.

use std::collections::HashMap;

use super::tokens::{Count, Meter, Tokens};
use crate::json::Text;
use crate::model::{
    AssistantStep, Call, EventKind, Outcome, Status, Thread, ToolStep, TurnEnd, TurnStart, Usage,
};
use crate::place::Place;

/// What one printed line tells.
pub(super) enum Signal {
    /// A process began. A known thread id resumes that thread.
    Run {
        thread_id: Option<Text>,
        model: Option<String>,
    },
    /// The prompt of the turn that is about to start.
    Prompt(Text),
    TurnStart,
    Reasoning(Text),
    /// All that is written so far of a message.
    Draft(Text),
    Message(Text),
    CallBegun(Call),
    /// The result of a call that has begun.
    CallEnded(ToolStep),
    /// A call and its result, whether or not it was announced.
    CallDone(ToolStep),
    Count(Count),
    /// The tokens of one request.
    Spent(Tokens),
    Retry(Option<Text>),
    /// It ends the turn only if nothing follows.
    Error(Option<Text>),
    /// With the thread's running total.
    Completed(Option<Tokens>),
    /// With the answer. The early stream ends a failed turn in the same way, after its error.
    TaskComplete(Option<Text>),
    Ended(Box<Outcome>),
    /// The turn goes on, with nothing to record.
    Progress,
    Other,
}

#[derive(Default)]
pub(super) struct Streams {
    all: Vec<Stream>,
    by_id: HashMap<Text, usize>,
}

struct Stream {
    thread: Thread,
    meter: Meter,
    model: Option<String>,
    prompt: Option<Text>,
    turn: Option<OpenTurn>,
    /// The error, if the last record was one.
    error: Option<Outcome>,
    /// The last turn of this run ended badly, which the process reports once more as it exits.
    has_aborted: bool,
    last: Place,
}

#[derive(Default)]
struct OpenTurn {
    answer: Option<Text>,
    draft: Option<Text>,
    /// Since the last message.
    reasoning: Vec<Text>,
}

pub(super) fn failure(error: Option<Text>) -> Outcome {
    Outcome { error, ..Status::Failed.into() }
}

impl Streams {
    /// Takes the signals of one file.
    pub(super) fn read(&mut self, signals: Vec<(Place, Signal)>) {
        let mut current = None;
        for (place, signal) in signals {
            let at = match (&signal, current) {
                (Signal::Run { thread_id, .. }, _) => self.find_or_add(thread_id.as_ref(), &place),
                (_, Some(at)) => at,
                (_, None) => self.find_or_add(None, &place),
            };
            current = Some(at);
            self.all[at].take(signal, place);
        }
    }

    fn find_or_add(&mut self, id: Option<&Text>, place: &Place) -> usize {
        let next = self.all.len();
        let at = id.map_or(next, |id| *self.by_id.entry(id.clone()).or_insert(next));
        if at == next {
            self.all.push(Stream::new(id.cloned(), place));
        }
        at
    }

    pub(super) fn into_threads(self) -> impl Iterator<Item = Thread> {
        let threads = self.all.into_iter().map(|mut stream| {
            stream.end_run();
            Thread { runs: stream.thread.runs.max(1), ..stream.thread }
        });
        threads.filter(|thread| !thread.events.is_empty())
    }
}

impl Stream {
    fn new(session_id: Option<Text>, place: &Place) -> Self {
        Self {
            thread: Thread {
                session_id,
                agent: Some("codex".into()),
                ..Thread::new(place.clone())
            },
            meter: Meter::default(),
            model: None,
            prompt: None,
            turn: None,
            error: None,
            has_aborted: false,
            last: place.clone(),
        }
    }

    fn take(&mut self, signal: Signal, place: Place) {
        self.thread.records += 1;
        match signal {
            Signal::Other => return,
            Signal::Run { .. } | Signal::Prompt(_) => self.end_run(),
            Signal::TurnStart => self.end_unfinished_turn(),
            _ => {}
        }
        let error = self.error.take();
        self.last = place;
        match signal {
            Signal::Run { model, .. } => {
                self.thread.runs += 1;
                self.model = model;
            }
            Signal::Prompt(text) => self.prompt = Some(text),
            Signal::TurnStart => self.start_turn(false),
            Signal::Reasoning(text) => self.turn().reasoning.push(text),
            Signal::Draft(text) => self.turn().draft = Some(text),
            Signal::Message(content) => {
                self.flush_reasoning();
                *self.turn() = OpenTurn { answer: Some(content.clone()), ..OpenTurn::default() };
                let model = self.model.clone();
                self.push(EventKind::from(AssistantStep { content, model, ..Default::default() }));
            }
            Signal::CallBegun(call) => self.push_in_turn(EventKind::from(call)),
            Signal::CallEnded(step) => self.push_in_turn(EventKind::from(step)),
            Signal::CallDone(step) => {
                self.push_in_turn(EventKind::from(step.call.clone()));
                self.push(EventKind::from(step));
            }
            Signal::Count(count) => {
                if let Some(usage) = self.meter.count(count) {
                    self.push(EventKind::from(usage));
                }
            }
            Signal::Spent(tokens) => self.push(Usage::from(tokens).into()),
            Signal::Retry(error) => self.push(EventKind::Retry(error)),
            Signal::Error(error) => self.error = Some(failure(error)),
            Signal::Completed(total) => {
                let final_answer = self.turn().answer.take();
                let totals = total.map(|total| self.meter.share(total)).unwrap_or_default();
                self.end_turn(TurnEnd { outcome: Status::Completed.into(), final_answer, totals });
            }
            Signal::TaskComplete(answer) => {
                let (outcome, final_answer) = match error {
                    Some(outcome) => (outcome, None),
                    None => (Status::Completed.into(), answer.or(self.turn().answer.take())),
                };
                self.end_turn(TurnEnd { outcome, final_answer, ..TurnEnd::default() });
            }
            Signal::Ended(outcome) => {
                self.end_turn(TurnEnd { outcome: *outcome, ..TurnEnd::default() });
            }
            Signal::Progress | Signal::Other => {}
        }
    }

    fn push(&mut self, kind: EventKind) {
        self.thread.push(kind, &self.last, None);
    }

    fn push_in_turn(&mut self, kind: EventKind) {
        self.turn();
        self.push(kind);
    }

    /// The open turn, or a new one if its start is missing.
    fn turn(&mut self) -> &mut OpenTurn {
        if self.turn.is_none() {
            self.start_turn(self.prompt.is_none());
        }
        self.turn.get_or_insert_default()
    }

    fn start_turn(&mut self, is_derived: bool) {
        let user = self.prompt.take();
        self.push(EventKind::TurnStart(TurnStart { user, is_derived, index: None }));
        self.turn = Some(OpenTurn::default());
    }

    fn flush_reasoning(&mut self) {
        let reasoning = std::mem::take(&mut self.turn().reasoning);
        if !reasoning.is_empty() {
            self.push(EventKind::Reasoning(Text::join(reasoning, "\n\n")));
        }
    }

    fn end_turn(&mut self, end: TurnEnd) {
        self.flush_reasoning();
        if let Some(draft) = self.turn().draft.take() {
            self.push(EventKind::Partial(draft));
        }
        (self.turn, self.has_aborted) = (None, end.outcome.status.is_aborted());
        self.push(end.into());
    }

    fn end_unfinished_turn(&mut self) {
        if self.turn.is_some() {
            let outcome = self.error.take().unwrap_or_default();
            self.end_turn(TurnEnd { outcome, ..TurnEnd::default() });
        }
    }

    fn end_run(&mut self) {
        if self.prompt.is_some() {
            self.turn();
        }
        self.end_unfinished_turn();
        if let Some(outcome) = self.error.take().filter(|_| !self.has_aborted) {
            self.push(outcome.into());
        }
        self.has_aborted = false;
    }
}
