//! The recording of a turn stops without an ending, and no call is waiting for its result.

use crate::analysis::draft::Draft;
use crate::analysis::rule::{Rule, Scope};
use crate::model::{Category, Conversation, Severity, Side, Status, Turn};

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Conversation(check) };

const ADVICE: &str = "Check whether the process was killed, or the recording was saved too early.";

fn check(conversation: &Conversation) -> Vec<(usize, Draft)> {
    let is_cut_off = |&(position, turn): &(usize, &Turn)| {
        // When agents run in parallel, their events all go to the turn that began last. An earlier
        // agent's turn then has no ending even though nothing went wrong.
        let ends_elsewhere = turn.branch.is_some() && position + 1 < conversation.turns.len();
        turn.outcome.status == Status::Incomplete
            && turn.unfinished_calls.is_empty()
            && !ends_elsewhere
    };
    let turns = conversation.turns.iter().enumerate().filter(is_cut_off);
    turns.map(|(position, turn)| (position, describe(turn))).collect()
}

fn describe(turn: &Turn) -> Draft {
    let is_usual = turn.outcome.is_normal_end || (turn.is_derived && turn.open_requests == 0);
    if is_usual && matches!(turn.outcome.category(), None | Some(Category::Completed)) {
        let lead = "The turn has no recorded end, which is normal for such a recording";
        return Draft::new(Severity::Info, lead, (Side::Unknown, "Nothing to do."));
    }
    let when = match turn.steps.last() {
        _ if turn.open_requests > 0 || turn.partial_reply.is_some() => "during a model call",
        Some(step) if step.tool().is_some() => "after a tool's result",
        Some(_) => "after a response",
        None => "before any response",
    };
    let lead = format!("The turn's recording stops {when}");
    Draft::new(Severity::Warning, lead, (Side::Unknown, ADVICE))
}
