//! Pairs results with their calls: by id, by the tool's name, or by position.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::stamp::{Stamp, Time, elapsed_ms};
use crate::json::Text;
use crate::model::{Call, Turn};

/// A call of one conversation, answered or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CallId(usize);

/// A step of one conversation, by the positions of its turn and of itself in that turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StepId {
    pub(super) turn: usize,
    pub(super) step: usize,
}

/// The calls of one conversation, in the order in which they began. A result may come turns later.
#[derive(Default)]
pub(super) struct Calls {
    all: Vec<Entry>,
    by_id: HashMap<Text, Awaited>,
    /// The calls that have no id, by the name of their tool.
    without_id: HashMap<Text, VecDeque<CallId>>,
    /// No call before this position is waiting in the latest turn.
    settled: usize,
}

pub(super) struct Entry {
    pub call: Call,
    pub began: Stamp,
    pub turn: usize,
    pub state: State,
    /// It counts among its turn's tools. One that began before its turn's start marker does not.
    pub is_listed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Waiting,
    Answered(StepId),
    /// It was announced again, or the format keeps no results for it.
    NoResultDue,
}

/// The latest call with some id, and how many calls with that id no result has answered.
struct Awaited {
    latest: CallId,
    count: usize,
}

/// What a result was found to belong to.
pub(super) enum Pairing {
    Call(CallId),
    /// A call with its id was recorded, but a later one has taken that call's place.
    Replaced,
    NoCall,
}

impl Calls {
    /// Adds a call that only its [`CallId`] can find.
    pub(super) fn add(&mut self, entry: Entry) -> CallId {
        self.all.push(entry);
        CallId(self.all.len() - 1)
    }

    /// Adds a call that [`Self::pair`] can find.
    pub(super) fn add_awaited(&mut self, entry: Entry) -> CallId {
        let next = CallId(self.all.len());
        if let Some(id) = &entry.call.id {
            let awaited =
                self.by_id.entry(id.clone()).or_insert(Awaited { latest: next, count: 0 });
            // In one turn, an id that comes again is the same call resumed. In a later turn it is a
            // new call, and the earlier one stays unfinished.
            if let Some(earlier) = self.all.get_mut(awaited.latest.0)
                && (earlier.turn, earlier.state) == (entry.turn, State::Waiting)
            {
                earlier.state = State::NoResultDue;
            }
            (awaited.latest, awaited.count) = (next, awaited.count + 1);
        } else {
            self.without_id.entry(entry.call.name.clone()).or_default().push_back(next);
        }
        self.add(entry)
    }

    /// Finds the call that a result in `turn` answers. Without an id, that is the earliest call to
    /// the same tool in the same turn.
    pub(super) fn pair(&mut self, answered: &Call, turn: usize) -> Pairing {
        let is_waiting = |call: &CallId| self.all[call.0].state == State::Waiting;
        let Some(id) = &answered.id else {
            let mut queue = self.without_id.get_mut(&answered.name);
            let mut earliest = std::iter::from_fn(|| queue.as_mut()?.pop_front());
            let call = earliest.find(|call| self.all[call.0].turn == turn && is_waiting(call));
            return call.map_or(Pairing::NoCall, Pairing::Call);
        };
        match self.by_id.get_mut(id) {
            Some(Awaited { latest, count: count @ 1.. }) => {
                *count -= 1;
                if is_waiting(latest) { Pairing::Call(*latest) } else { Pairing::Replaced }
            }
            _ => Pairing::NoCall,
        }
    }

    pub(super) fn is_waiting(&self, call: CallId) -> bool {
        self.all[call.0].state == State::Waiting
    }

    /// The calls of the latest turn that are waiting.
    pub(super) fn waiting_in(&mut self, latest_turn: usize) -> impl Iterator<Item = &Call> {
        let waits =
            move |entry: &&Entry| (entry.turn, entry.state) == (latest_turn, State::Waiting);
        self.settled += self.all[self.settled..].iter().take_while(|entry| !waits(entry)).count();
        self.all[self.settled..].iter().filter(waits).map(|entry| &entry.call)
    }

    pub(super) fn find(&self, id: &Text) -> Option<CallId> {
        self.by_id.get(id).map(|awaited| awaited.latest)
    }

    pub(super) fn get_mut(&mut self, call: CallId) -> &mut Entry {
        &mut self.all[call.0]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.all.iter()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.all.iter_mut()
    }

    /// Leaves the calls so far of the latest turn out of that turn's list of tools.
    pub(super) fn unlist(&mut self, latest_turn: usize) {
        let of_turn =
            self.all.iter_mut().rev().take_while(|it| it.turn == latest_turn && it.is_listed);
        of_turn.for_each(|entry| entry.is_listed = false);
    }

    pub(super) fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.all.into_iter()
    }

    /// Moves each call into its result's step, or among its turn's unfinished calls.
    pub(super) fn place_in(self, turns: &mut [Turn]) {
        let mut last_used_in = HashMap::<String, usize>::default();
        for Entry { call, began, turn, state, is_listed } in self.all {
            let Some(own_turn) = turns.get_mut(turn) else { continue };
            if is_listed {
                let previous = match last_used_in.get_mut(call.name.as_str()) {
                    Some(last) => Some(std::mem::replace(last, turn)),
                    None => last_used_in.insert(call.name.to_string(), turn),
                };
                if previous != Some(turn) {
                    own_turn.tools.push(call.name.to_string());
                }
            }
            match state {
                State::Waiting => {
                    own_turn.unfinished_calls.push(call);
                    own_turn.unfinished_since_ms.push(began.time.map(|time| time.0));
                }
                State::NoResultDue => {}
                State::Answered(result) => {
                    let step = &mut turns[result.turn].steps[result.step];
                    let elapsed = elapsed_ms(began.time, step.time_ms.map(Time));
                    step.duration_ms = step.duration_ms.or(elapsed);
                    if let Some(tool) = step.tool_mut() {
                        tool.call = call;
                    }
                }
            }
        }
    }
}
