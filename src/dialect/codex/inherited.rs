//! Removes from a sub-agent's rollout what is only its parent's context.
//!
//! The copy is made while the parent's turn is under way. Left in, that turn would look cancelled or
//! cut off, with its call to the sub-agent unanswered.

use super::fact::{Fact, Line};
use crate::place::Place;

/// `own_from` is the number of the sub-agent's first own line, if its header gives one.
pub(super) fn remove_parents_context(lines: &mut Vec<(Place, Line)>, own_from: Option<u64>) {
    let is_copied = |line: &Line| line.ordinal.zip(own_from).is_some_and(|(it, own)| it < own);
    if let Some(last) = lines.iter().rposition(|(_, line)| is_copied(line)) {
        lines.drain(..=last);
    } else if let Some(turn) = spawning_turn(lines) {
        lines.drain(turn);
    }
}

/// The lines of the task that the task after it names as its cause.
fn spawning_turn(lines: &[(Place, Line)]) -> Option<std::ops::Range<usize>> {
    let starts = lines.iter().enumerate().filter_map(|(at, (_, line))| match &line.fact {
        Fact::TaskStart { id, caused_by } => Some((at, id, caused_by)),
        _ => None,
    });
    starts.clone().zip(starts.skip(1)).find_map(|((start, id, _), (end, _, caused_by))| {
        (id.is_some() && id == caused_by).then_some(start..end)
    })
}
