//! AgJSON's own turns. They are called rounds here, since several can make one turn of a chat.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::event::{RoundEnding, RoundUsage, TurnRecord};
use crate::build::RunningTotal;
use crate::json::Text;
use crate::model::{Category, Usage};
use crate::place::Place;

/// A top-level AgJSON turn.
#[derive(Default)]
pub(super) struct Round {
    id: Option<Text>,
    pub place: Option<Place>,
    pub has_messages: bool,
    /// Its messages by position, newest last. Some may have ended.
    pub open_messages: Vec<usize>,
    /// Its entries before this position were withdrawn.
    pub first_entry: usize,
    pub close: Option<Close>,
    /// A filter or a guardrail stopped it, for this reason. It may still close as a success.
    pub blocked: Option<(Category, Option<Text>)>,
    pub usage: Option<Usage>,
    /// What a snapshot says, in case the round's own end was lost.
    pub snapshot_usage: Option<Usage>,
}

pub(super) struct Close {
    pub ending: RoundEnding,
    pub finish_reason: Option<Text>,
    pub place: Place,
}

#[derive(Default)]
pub(super) struct Rounds {
    pub list: Vec<Round>,
    /// The tokens of the rounds that a snapshot left out.
    pub forgotten_usage: Usage,
    by_id: HashMap<Text, usize>,
    nested: HashSet<Text>,
    running_cost: RunningTotal,
}

impl Rounds {
    pub(super) fn nest(&mut self, id: Text) {
        self.nested.insert(id);
    }

    pub(super) fn is_nested(&self, id: Option<&Text>) -> bool {
        id.is_some_and(|id| self.nested.contains(id))
    }

    /// The position of the round with this id, begun if need be. No id means the latest.
    pub(super) fn find(&mut self, id: Option<&Text>) -> usize {
        let latest = self.list.len().checked_sub(1);
        let known = id.map_or(latest, |id| self.by_id.get(id).copied());
        known.unwrap_or_else(|| self.add(Round { id: id.cloned(), ..Round::default() }))
    }

    /// As [`Self::find`], but a new round begins if that one has closed, since producers reuse ids.
    pub(super) fn find_open(&mut self, id: Option<&Text>) -> usize {
        match self.find(id) {
            at if self.list[at].close.is_none() => at,
            _ => self.add(Round { id: id.cloned(), ..Round::default() }),
        }
    }

    fn add(&mut self, round: Round) -> usize {
        let at = self.list.len();
        self.by_id.extend(round.id.clone().map(|id| (id, at)));
        self.list.push(round);
        at
    }

    pub(super) fn block(&mut self, id: Option<&Text>, category: Category, reason: Option<Text>) {
        if !self.is_nested(id) {
            let at = self.find(id);
            self.list[at].blocked = Some((category, reason));
        }
    }

    pub(super) fn close(&mut self, record: TurnRecord, place: &Place) {
        if self.is_nested(record.turn_id.as_ref()) {
            return;
        }
        let usage = record.usage.map(|recorded| self.own_share(recorded));
        let at = self.find(record.turn_id.as_ref());
        let round = &mut self.list[at];
        round.usage = round.usage.into_iter().chain(usage).reduce(|sum, more| sum + more);
        round.end(record, place);
    }

    fn own_share(&mut self, RoundUsage { mut usage, is_cost_cumulative }: RoundUsage) -> Usage {
        if is_cost_cumulative && usage.cost_usd.is_some() {
            usage.cost_usd = self.running_cost.share(Usage::of_cost(usage.cost_usd)).cost_usd;
        }
        usage
    }

    /// Keeps only the rounds that a snapshot names, in its order, and the latest round. All lose
    /// their messages, which the snapshot replaces.
    pub(super) fn restore<'a>(
        &mut self,
        records: Vec<TurnRecord>,
        ids_of_messages: impl Iterator<Item = &'a Text>,
        place: &Place,
    ) {
        let (nested, records): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| record.parent_turn_id.is_some());
        self.nested.extend(nested.into_iter().filter_map(|record| record.turn_id));

        let mut earlier: Vec<_> = self.list.drain(..).map(Some).collect();
        let positions = mem::take(&mut self.by_id);
        let recorded = records.iter().filter_map(|record| record.turn_id.clone());
        for id in recorded.chain(ids_of_messages.cloned()) {
            if !self.nested.contains(&id) && !self.by_id.contains_key(&id) {
                let round = positions.get(&id).and_then(|&at| earlier[at].take());
                self.add(Round { id: Some(id), ..round.unwrap_or_default() });
            }
        }
        if let Some(latest) = earlier.pop().flatten() {
            self.add(latest);
        }
        let forgotten = earlier.into_iter().flatten().filter_map(|round| round.usage);
        self.forgotten_usage = self.forgotten_usage + forgotten.sum();
        for round in &mut self.list {
            (round.has_messages, round.open_messages, round.first_entry) = Default::default();
        }
        for record in records {
            let at = self.find(record.turn_id.as_ref());
            self.list[at].snapshot_usage = record.usage.map(|recorded| recorded.usage);
            self.list[at].end(record, place);
        }
    }
}

impl Round {
    /// Once a round has ended with an error, no later ending replaces it.
    fn end(&mut self, record: TurnRecord, place: &Place) {
        let has_failed =
            matches!(self.close, Some(Close { ending: RoundEnding::Error { .. }, .. }));
        if let Some(ending) = record.outcome.filter(|_| !has_failed) {
            let (finish_reason, place) = (record.finish_reason, place.clone());
            self.close = Some(Close { ending, finish_reason, place });
        }
    }

    /// The server's own question to the user, which says nothing about the agent's work.
    pub(super) fn is_consent(&self) -> bool {
        !self.has_messages && matches!(self.close, Some(Close { ending: RoundEnding::Paused, .. }))
    }
}
