//! Gives each ending a termination reason, from its status, its codes or its error's text.
//!
//! Only the error that ended the turn is read. Tool output is never read, because user data in it, such
//! as a file called `timeout.pdf`, would change the answer.

use super::error_catalogue::{by_code, by_error, by_finish_reason};
use crate::model::Category::*;
use crate::model::{Basis, Conversation, Outcome, Status, Termination};

/// Fills in the reason of each turn, and of each failure outside a turn.
pub(crate) fn classify(conversation: &mut Conversation) {
    for turn in &mut conversation.turns {
        let last_stop = turn.last_response().and_then(|(_, response)| response.stop_reason.clone());
        fill_in(&mut turn.outcome, last_stop.as_deref());
    }
    for failure in &mut conversation.failures {
        fill_in(&mut failure.outcome, None);
    }
}

/// A reason that the recording or its dialect already gave is left as it is.
fn fill_in(outcome: &mut Outcome, last_stop: Option<&str>) {
    if !outcome.is_termination_recorded && outcome.termination.is_none() {
        outcome.termination = derive(outcome, last_stop);
    }
}

/// `last_stop` is the stop reason of the turn's last response.
fn derive(outcome: &Outcome, last_stop: Option<&str>) -> Option<Termination> {
    let control = |category| Termination::new(category, Basis::Control);
    let words = || [&outcome.error_code, &outcome.stop_reason].into_iter().flatten();
    let by_word = || words().find_map(|word| by_code(word).or_else(|| by_finish_reason(word)));
    match outcome.status {
        Status::Incomplete => None,
        Status::TimedOut => Some(control(Timeout)),
        Status::Cancelled => Some(control(Cancelled)),
        Status::Paused => Some(control(Suspended)),
        Status::Completed => by_word().or_else(|| by_finish_reason(last_stop?)).or_else(|| {
            let Some(likely) = outcome.likely_category else { return Some(control(Completed)) };
            let detail = outcome.stop_reason.as_deref().map(String::from);
            Some(Termination { detail, ..control(likely) })
        }),
        Status::Failed => by_word().or_else(|| of_failure(outcome)),
    }
}

/// For a failure whose codes do not settle the matter.
fn of_failure(outcome: &Outcome) -> Option<Termination> {
    let message = outcome.best_error();
    let reason = by_error(message.map_or("", |message| message), outcome.error_code.as_deref());
    if reason.category != Unknown {
        return Some(reason);
    }
    // A host's own code may say only that the agent failed, where the agent's says how.
    let by_agents_code = outcome.stop_reason.as_deref().map(|code| by_error("", Some(code)));
    (by_agents_code.filter(|reason| reason.category != Unknown))
        .or(outcome.likely_category.map(|likely| Termination::new(likely, Basis::Error)))
        .or(message.map(|_| reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_decides_before_any_text() {
        let reason = |status: Status, error: Option<&str>, stop| {
            let outcome = Outcome { error: error.map(Into::into), ..status.into() };
            derive(&outcome, stop).map(|reason| reason.category)
        };
        assert_eq!(reason(Status::TimedOut, Some("429"), None), Some(Timeout));
        assert_eq!(reason(Status::Completed, None, Some("SAFETY")), Some(ContentRefusal));
        assert_eq!(reason(Status::Completed, None, Some("length")), Some(OutputTruncated));
        assert_eq!(reason(Status::Completed, None, Some("tool_use")), Some(Completed));
        assert_eq!(reason(Status::Failed, None, Some("length")), None);
        assert_eq!(reason(Status::Incomplete, None, Some("length")), None);
    }
}
