//! Gives an excerpt the findings that it had as a part of the whole conversation.
//!
//! The rules see only its turns, so they may miss a finding, count too few repeats, or blame the
//! wrong origin. Those that they add are taken out by [`StoredFindings::apply`].
//!
//! [`StoredFindings::apply`]: crate::model::StoredFindings::apply

use foldhash::HashSet;

use super::check::Reported;
use super::draft::Planted;
use super::rule::Subject;
use super::rules;
use crate::model::{Conversation, RuleId, StoredOrigin};

/// The rules whose wording depends on other turns.
const WORDED_BY_THE_WHOLE: [RuleId; 3] =
    [RuleId::HistoryPoisoned, RuleId::RepeatedError, RuleId::ToolError];

pub(super) fn recall(conversation: &Conversation, reported: &mut Vec<Reported>) {
    let Conversation { excerpt: Some(_), stored_findings: Some(stored), turns, .. } = conversation
    else {
        return;
    };
    let key = |it: &Reported| match it.subject {
        Subject::Turn(turn) => (it.id, Some(turn), it.draft.step),
        Subject::Failure(_) => (it.id, None, None),
    };
    // The positions come from a file, which may have been edited.
    let exists = |turn: usize, step: Option<usize>| {
        turns.get(turn).is_some_and(|turn| step.is_none_or(|step| step < turn.steps.len()))
    };

    let found: HashSet<_> = reported.iter().map(key).collect();
    let missed = stored.by_key.keys().filter(|key| !found.contains(key));
    reported.extend(missed.filter_map(|&(id, turn, step)| {
        let turn = turn.filter(|&turn| exists(turn, step))?;
        let draft = rules::draft_unchecked(id, &turns[turn], step)?;
        Some(Reported { id, subject: Subject::Turn(turn), draft })
    }));

    for it in reported {
        let Some(stored) = stored.by_key.get(&key(it)).and_then(|all| all.front()) else {
            continue;
        };
        if WORDED_BY_THE_WHOLE.contains(&it.id) {
            it.draft.lead.clone_from(&stored.lead);
        }
        let origin = stored.origin.clone().filter(|origin| exists(origin.turn, origin.step));
        it.draft.origin = origin.map(|StoredOrigin { turn, step, description }| Planted {
            turn,
            step,
            description,
        });
        it.draft.origin_left_out.clone_from(&stored.origin_left_out);
    }
}
