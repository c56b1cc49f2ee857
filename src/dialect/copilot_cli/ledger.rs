//! Works out which turn spent which tokens. A response has only its output count.

use foldhash::HashSet;

use crate::build::{ConversationBuilder, Ending, RunningTotal};
use crate::log::Log;
use crate::model::Usage;
use crate::place::Place;

/// A turn, by the position of its agent in the session and its own position in that conversation.
pub(super) type TurnId = (usize, usize);

#[derive(Default)]
pub(super) struct Ledger {
    running_total: RunningTotal,
    /// The turns with a response since the last shutdown. `None` is one that is not in the report.
    spenders: HashSet<Option<TurnId>>,
    /// A live capture gave each request's own counts since the last shutdown.
    is_live: bool,
    shares: Vec<Share>,
    /// The session's latest totals, if some of them belong to no one turn.
    unshared: Option<(Usage, Place)>,
}

struct Share {
    turn: TurnId,
    usage: Usage,
    /// The key of the event that gave it.
    key: String,
    /// It comes from a shutdown, whose output count also covers requests that left no response.
    is_of_totals: bool,
}

impl Ledger {
    pub(super) fn response(&mut self, turn: Option<TurnId>) {
        self.spenders.insert(turn);
    }

    pub(super) fn request(&mut self, turn: TurnId, usage: Usage, key: String) {
        self.is_live = true;
        self.shares.push(Share { turn, usage, key, is_of_totals: false });
    }

    pub(super) fn shutdown(&mut self, totals: Usage, key: String, place: &Place) {
        let usage = self.running_total.share(totals);
        let spenders = Vec::from_iter(std::mem::take(&mut self.spenders));
        let is_counted = std::mem::take(&mut self.is_live) || spenders.is_empty();
        let mut is_unshared = self.unshared.is_some();
        match spenders[..] {
            _ if is_counted => {}
            [Some(turn)] => self.shares.push(Share { turn, usage, key, is_of_totals: true }),
            _ => is_unshared = true,
        }
        self.unshared = is_unshared.then(|| (totals, place.clone()));
    }

    /// Gives the turns their totals. `counted` has the keys that earlier sessions have used.
    pub(super) fn settle(
        self,
        agents: &mut [ConversationBuilder],
        counted: &mut HashSet<String>,
        log: &mut Log,
    ) {
        for Share { turn: (agent, position), mut usage, key, is_of_totals } in self.shares {
            if !counted.insert(key) {
                continue;
            }
            let turn = agents[agent].turn_at(position);
            if is_of_totals && turn.responses().any(|response| response.usage.is_some()) {
                usage.output_tokens = None;
            }
            let (ending, end) = (turn.ending(), turn.end_place().into());
            turn.end(Ending { totals: ending.totals + usage, ..ending }, &end);
        }
        if let Some((totals, place)) = self.unshared {
            let [input, cached, output] =
                [totals.input_tokens, totals.cache_read_tokens, totals.output_tokens]
                    .map(Option::unwrap_or_default);
            let fact = format!(
                "input tokens are not recorded for each turn. The whole session used {input} input \
                 tokens, {cached} of them from the cache, and {output} output tokens"
            );
            log.note(place, fact);
        }
    }
}
