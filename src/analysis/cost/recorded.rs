//! Finds the turns that a recorded cost covers, so that no estimate counts them again.
//!
//! A response's cost is for its own tokens. A cost for a turn as a whole comes from the agent's
//! running total, which also has its sub-agents, and other turns whose results were held back.

use std::collections::HashMap;

use crate::model::{Conversation, Status, Turn};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    /// The turn has a cost as a whole.
    Own,
    /// Its cost is part of another turn's.
    Elsewhere,
    /// Its cost may be part of a later turn's.
    Doubtful,
    /// It has no cost, but for those of single responses.
    Open,
}

/// For each turn of each conversation. A sub-agent must come after its parent.
pub(super) fn coverage(conversations: &[Conversation]) -> Vec<Vec<Coverage>> {
    let mut all: Vec<Vec<_>> = Vec::new();
    let mut positions: HashMap<_, usize> = HashMap::new();
    for conversation in conversations {
        let parent = conversation.parent.as_ref().and_then(|id| positions.get(id));
        let inherited = parent.map(|&at| inherited(conversation, &conversations[at], &all[at]));
        positions.insert(&conversation.id, all.len());
        all.push(of_turns(&conversation.turns, inherited.unwrap_or(Coverage::Open)));
    }
    all
}

/// What a sub-agent takes over from the turn that started it, or from any if that is unknown.
fn inherited(agent: &Conversation, parent: &Conversation, of_parent: &[Coverage]) -> Coverage {
    let has_started_it =
        |turn: &Turn| turn.calls().any(|call| call.id.is_some() && call.id == agent.parent_call);
    match parent.turns.iter().position(has_started_it).map(|at| of_parent[at]) {
        Some(Coverage::Own) => Coverage::Elsewhere,
        Some(coverage) => coverage,
        None if of_parent.iter().all(|&it| it == Coverage::Open) => Coverage::Open,
        None if of_parent.contains(&Coverage::Open) => Coverage::Doubtful,
        None => Coverage::Elsewhere,
    }
}

fn of_turns(turns: &[Turn], inherited: Coverage) -> Vec<Coverage> {
    let with_cost: Vec<_> = (0..turns.len()).filter(|&at| has_own_cost(&turns[at])).collect();
    let coverage = turns.iter().enumerate().map(|(at, turn)| {
        // A process that died took its running total with it.
        let has_completed = turn.outcome.status == Status::Completed;
        match turn.usage.and_then(|it| it.cost_usd) {
            _ if with_cost.binary_search(&at).is_ok() => Coverage::Own,
            Some(0.0) if has_completed && with_cost.first().is_some_and(|&it| it < at) => {
                Coverage::Elsewhere
            }
            None if has_completed && with_cost.last() > Some(&at) => Coverage::Doubtful,
            _ => inherited,
        }
    });
    coverage.collect()
}

/// Whether the turn has a cost that is more than just the sum of its responses' costs.
fn has_own_cost(turn: &Turn) -> bool {
    const ROUNDING_USD: f64 = 1e-9;
    let of_responses: f64 = turn.responses().filter_map(|it| it.usage?.cost_usd).sum();
    let of_turn = turn.usage.and_then(|it| it.paid_usd());
    of_turn.is_some_and(|usd| (usd - of_responses).abs() > ROUNDING_USD)
}
