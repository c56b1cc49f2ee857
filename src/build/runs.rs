//! The builder's methods for what concerns a run of the agent's program, and not one turn: failures
//! outside any turn, and turns that a run leaves open.

use super::builder::ConversationBuilder;
use super::stamp::Stamp;
use super::turn::{Stage, TurnBuilder};
use crate::model::{Outcome, RunFailure, Status};

impl ConversationBuilder {
    /// Sets the open turn's outcome without closing it. With no turn open, a failure is recorded
    /// for the run.
    pub(crate) fn set_outcome(&mut self, outcome: Outcome) {
        let (place, branch) = (self.stamp.place.clone(), self.branch.clone());
        let current = self.advance();
        if current.stage == Stage::Open && !current.is_of_past_run {
            (current.turn.ending_branch, current.recorded) = (branch, None);
            if outcome.status != Status::Incomplete {
                current.record(outcome.into(), place);
            }
        } else if outcome.status.is_aborted() {
            self.fail_run(outcome);
        }
    }

    /// Records a failure outside any turn.
    pub(crate) fn fail_run(&mut self, outcome: Outcome) {
        let Stamp { place, time } = self.stamp.clone();
        let unconfirmed = self.turns.last().filter(|last| last.stage == Stage::Unconfirmed);
        let after_turns = self.turns.len() - usize::from(unconfirmed.is_some());
        self.failures.push(RunFailure {
            outcome,
            place,
            time_ms: time.map(|it| it.0),
            version: self.meta.version.clone(),
            after_turns,
        });
    }

    /// A new run of the program began, which cannot change how a failed turn ended.
    pub(crate) fn begin_run(&mut self) {
        let current = self.current();
        current.is_of_past_run = current.status().is_aborted();
    }

    /// The run went on to its end. That completes a derived turn in which no model call is open.
    pub(crate) fn complete_derived_turn(&mut self) {
        let current = self.current();
        if current.stage == Stage::Open
            && current.turn.is_derived
            && current.turn.open_requests == 0
            && current.status() == Status::Incomplete
        {
            current.record(Status::Completed.into(), current.latest.place.clone());
        }
    }

    /// Leaves out an only turn that has neither prompt nor steps, and keeps its failure as the run's.
    pub(crate) fn drop_lone_empty_turn(&mut self) {
        self.turns.pop_if(|last| last.stage == Stage::Unconfirmed);
        if matches!(&self.turns[..], [only] if !only.has_steps() && only.user().is_none()) {
            let turns = self.turns.drain(..).map(TurnBuilder::finish);
            let failed = turns.filter(|turn| turn.outcome.status.is_aborted());
            self.failures.extend(failed.map(|turn| RunFailure {
                outcome: turn.outcome,
                place: turn.end,
                time_ms: turn.ended_ms.or(turn.started_ms),
                version: turn.version,
                after_turns: 0,
            }));
        }
    }
}
