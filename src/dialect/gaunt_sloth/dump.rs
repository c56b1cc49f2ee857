//! A `/debug-dump` folder, and the snapshot that a crash leaves.

use serde::Deserialize;

use super::messages::{self, Message};
use super::{Loose, Named, each, names, recorded_reason, screen, status_by_reason};
use crate::dialect::time::Time;
use crate::json::{self, Text, Value};
use crate::model::{
    Category, Event, EventKind, Outcome, Status, Thread, TurnEnd, TurnStart, Usage,
};
use crate::place::Place;

/// One file of a dump.
pub(in crate::dialect) enum Part {
    Screen(Vec<(Place, screen::Item)>),
    Messages(Vec<(Place, Message)>),
    Request(Request),
    Ending(Place, Ending),
    Env(Env),
}

#[derive(Deserialize)]
pub(in crate::dialect) struct Request {
    tools: Loose<Named>,
}

/// How the last turn ended.
#[derive(Deserialize)]
pub(in crate::dialect) struct Ending {
    #[serde(default, deserialize_with = "json::present")]
    reason: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::dialect) struct Env {
    gth_version: Option<String>,
    model: Option<String>,
}

/// The events of one turn, held back because another file may still change its ending.
pub(super) struct OpenTurn {
    events: Vec<Event>,
    pub outcome: Outcome,
    pub end: Place,
    /// The answer, should the turn prove completed.
    pub reply: Option<Text>,
}

impl OpenTurn {
    pub(super) fn new(user: Option<Text>, place: &Place) -> Self {
        let start = TurnStart { is_derived: user.is_none(), user, index: None };
        let events = vec![Event::new(EventKind::TurnStart(start), place.clone())];
        Self { events, outcome: Outcome::default(), end: place.clone(), reply: None }
    }

    /// The last of `turns`. What comes before any prompt gets a turn without one.
    pub(super) fn last<'a>(turns: &'a mut Vec<Self>, place: &Place) -> &'a mut Self {
        if turns.is_empty() {
            turns.push(Self::new(None, place));
        }
        let last = turns.len() - 1;
        &mut turns[last]
    }

    pub(super) fn push(&mut self, kind: EventKind, place: &Place) {
        self.events.push(Event::new(kind, place.clone()));
        if !self.outcome.status.is_aborted() {
            self.end = place.clone();
        }
    }

    fn end_by(&mut self, ending: &Ending, place: Place) {
        let Some(reason) = recorded_reason(ending.reason.as_ref()) else { return };
        let status = reason.as_ref().map_or(self.outcome.status, |reason| {
            use Category::{Completed, ContentRefusal, OutputTruncated};
            status_by_reason(reason).unwrap_or(match reason.category {
                Completed | ContentRefusal | OutputTruncated => Status::Completed,
                _ => Status::Failed,
            })
        });
        if status != self.outcome.status {
            self.end = place;
        }
        let error = self.outcome.error.take().filter(|_| status != Status::Completed);
        self.outcome =
            Outcome { error, termination: reason, is_termination_recorded: true, ..status.into() };
    }
}

pub(super) struct Dump(Vec<Part>);

impl Dump {
    pub(super) fn of(part: Part) -> Self {
        Self(vec![part])
    }

    pub(super) fn lacks(&self, part: &Part) -> bool {
        self.0.iter().all(|own| std::mem::discriminant(own) != std::mem::discriminant(part))
    }

    pub(super) fn add(&mut self, part: Part) {
        self.0.push(part);
    }

    /// `None` if the dump was made before the first prompt.
    pub(super) fn into_thread(self) -> Option<Thread> {
        let (mut items, mut messages) = (Vec::new(), Vec::new());
        let (mut tools, mut ending, mut env) = (None, None, Env::default());
        for part in self.0 {
            match part {
                Part::Screen(part) => items = part,
                Part::Messages(part) => messages = part,
                Part::Request(request) => tools = names(request.tools),
                Part::Ending(place, part) => ending = Some((place, part)),
                Part::Env(part) => env = part,
            }
        }
        let has_prompt = items.iter().any(|(_, item)| matches!(item, screen::Item::User { .. }));
        let (records, mut turns) = if has_prompt || messages.is_empty() {
            (items.len(), screen::turns(items))
        } else {
            (messages.len(), messages::turns(messages))
        };
        if let Some((place, ending)) = ending {
            let mut unseen = OpenTurn::new(None, &place);
            turns.last_mut().unwrap_or(&mut unseen).end_by(&ending, place);
            // A failure is told even if the turn that it ended is not in the dump.
            turns.extend(Some(unseen).filter(|turn| turn.outcome.status.is_aborted()));
        }
        let source = Place::file(&turns.first()?.events[0].place.path);
        let mut thread = thread(source.clone(), turns, env);
        if let Some(tools) = tools {
            thread.push(EventKind::Offer(tools), &source, None);
        }
        Some(Thread { records: records as u64, ..thread })
    }
}

fn thread(source: Place, turns: Vec<OpenTurn>, env: Env) -> Thread {
    let version = env.gth_version.filter(|version| version != "unknown");
    let mut thread = Thread { version, runs: 1, ..Thread::new(source) };
    for OpenTurn { mut events, outcome, end, reply } in turns {
        for event in &mut events {
            if let EventKind::Response(response) = &mut event.kind {
                response.model = response.model.take().or_else(|| env.model.clone());
            }
        }
        thread.events.append(&mut events);
        let final_answer = reply.filter(|_| outcome.status == Status::Completed);
        thread.push(TurnEnd { outcome, final_answer, totals: Usage::default() }.into(), &end, None);
    }
    thread
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::dialect) struct Crash {
    timestamp: Option<Time>,
    error: Option<Thrown>,
    env: Option<Env>,
    transcript_tail: Loose<Message>,
}

#[derive(Default, Deserialize)]
struct Thrown {
    name: Option<Text>,
    message: Option<Text>,
}

impl Crash {
    /// The last few messages, and then a failure of the whole process.
    pub(super) fn into_thread(self, place: Place) -> Thread {
        let tail = each(self.transcript_tail).map(|message| (place.clone(), message)).collect();
        let mut thread = thread(place.clone(), messages::turns(tail), self.env.unwrap_or_default());
        let Thrown { name, message } = self.error.unwrap_or_default();
        let failure = Outcome { error: message, error_code: name, ..Status::Failed.into() };
        thread.push(failure.into(), &place, self.timestamp.map(|time| time.0));
        Thread { records: 1, ..thread }
    }
}
