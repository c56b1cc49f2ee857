//! How turns begin and end, which is the same in both generations.
//!
//! No ending is final before the next prompt, because a run that has stopped can be resumed.

use crate::build::{ConversationBuilder, Ending, Endings, Reply, Stamp, StepId};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::Text;
use crate::model::{Basis, Category, Outcome, Status, Termination, ToolStep, Usage};
use crate::place::Place;

/// The tool with which the agent gives its answer. It does not count as a call.
pub(super) const FINISH: &str = "finish";

pub(super) struct Session {
    pub builder: ConversationBuilder,
    pub unknown: UnknownKinds,
    /// The conversation's running total, if the open turn has given one.
    pub total: Option<Usage>,
}

impl Session {
    pub(super) fn new(file: Place) -> Self {
        let mut builder = ConversationBuilder::new(file, Endings::Recorded);
        builder.meta.agent = Some("OpenHands".into());
        Self { builder, unknown: UnknownKinds::default(), total: None }
    }

    pub(super) fn prompt(&mut self, text: Option<Text>) {
        self.close_turn();
        self.builder.prompt(text);
    }

    pub(super) fn reply(&mut self, reply: Reply) -> StepId {
        self.derive_turn();
        self.builder.assume_request();
        self.builder.reply(reply)
    }

    /// A result that comes after the turn has ended does not make it go on.
    pub(super) fn result(&mut self, result: ToolStep) {
        self.derive_turn();
        let ending = self.builder.turn().inferred_ending();
        self.builder.result(result);
        self.builder.turn().may_end(ending);
    }

    pub(super) fn answer(&mut self, text: Option<Text>) {
        self.builder.advance().may_end(Ending::completed(text));
    }

    pub(super) fn fail(&mut self, outcome: Outcome) {
        if self.builder.has_turns() {
            self.builder.advance().may_end(outcome);
        } else {
            self.builder.fail_run(outcome);
        }
    }

    /// Pauses or cancels a turn that is under way.
    pub(super) fn halt(&mut self, status: Status) {
        if matches!(self.status(), Some(Status::Incomplete | Status::Paused)) {
            self.builder.advance().may_end(status);
        }
    }

    /// The turn goes on after all, if it had ended in one of these ways.
    pub(super) fn resume_from(&mut self, statuses: &[Status]) {
        if self.status().is_some_and(|status| statuses.contains(&status)) {
            self.builder.turn().expect_more();
        }
    }

    /// Whether the last turn has an ending, or with no turn, whether the run has failed.
    pub(super) fn has_ended(&mut self) -> bool {
        self.status().map_or(!self.builder.is_empty(), |status| status != Status::Incomplete)
    }

    pub(super) fn finish(mut self) -> (ConversationBuilder, UnknownKinds) {
        self.close_turn();
        (self.builder, self.unknown)
    }

    fn status(&mut self) -> Option<Status> {
        self.builder.open_turn().map(|turn| turn.inferred_ending().outcome.status)
    }

    fn derive_turn(&mut self) {
        if !self.builder.has_turns() {
            self.builder.prompt_or_derive(None);
        }
    }

    fn close_turn(&mut self) {
        let share = self.total.take().map(|total| self.builder.running_total.share(total));
        let is_spent = |it: &Usage| it.input_tokens > Some(0) || it.cost_usd > Some(0.0);
        if let Some(turn) = self.builder.open_turn() {
            let totals = share.filter(is_spent).unwrap_or_default();
            let end = Stamp::from(turn.end_place());
            turn.end(Ending { totals, ..turn.inferred_ending() }, &end);
        }
    }
}

/// The result of a call. A command whose code is -1 is still running.
pub(super) fn result_of(id: Option<Text>, text: Option<Text>, code: Option<i64>) -> ToolStep {
    let exit_code = code.filter(|&code| code != -1);
    let is_error = exit_code.is_some_and(|code| code != 0);
    ToolStep {
        exit_code,
        ..ToolStep::answering(id, Some(text.unwrap_or_default().into()), is_error)
    }
}

/// The reason for a failure that OpenHands has a name for.
pub(super) fn named_reason(category: Category, name: &str) -> Termination {
    let is_own_decision =
        matches!(category, Category::RecursionLimit | Category::ToolLoopGuard | Category::Unknown);
    let basis = if is_own_decision { Basis::Control } else { Basis::Error };
    Termination::new(category, basis).with_detail(name)
}
