//! One turn while it is being built.

use super::ending::{Ending, Endings, Last};
use super::stamp::{Stamp, Time, elapsed_ms};
use crate::json::Text;
use crate::model::{
    AssistantStep, Count, Outcome, Phase, Retries, Status, Step, ToolStep, Turn, Usage,
};
use crate::place::Place;

/// What a recording says as a turn begins.
#[derive(Debug, Default)]
pub(crate) struct TurnStart {
    pub user: Option<Text>,
    /// By default, its position.
    pub index: Option<Count>,
    /// The recording does not mark this start.
    pub is_derived: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// It has had no start marker and no step. It only gathers what may precede a first step.
    Unconfirmed,
    Open,
    Closed,
    /// It is left out of the conversation.
    Discarded,
}

pub(crate) struct TurnBuilder {
    pub(super) turn: Turn,
    pub(super) stage: Stage,
    pub(super) index: Option<Count>,
    pub(super) endings: Endings,
    pub(super) last: Last,
    /// The last record that added to the turn.
    pub(super) latest: Stamp,
    /// The time of the last such record that has one.
    latest_time: Option<Time>,
    /// The ending that the recording gave, and where.
    pub(super) recorded: Option<(Box<Ending>, Place)>,
    /// Tokens that belong to no single response.
    pub(super) other_usage: Usage,
    pub(super) has_asked_model: bool,
    /// The model that was last asked, and when, until it responds.
    pub(super) model: Option<String>,
    pub(super) asked: Option<Time>,
    /// It failed in a run that is over, so nothing later can change its outcome or its end.
    pub(super) is_of_past_run: bool,
}

impl TurnBuilder {
    pub(super) fn new(start: &Stamp, endings: Endings) -> Self {
        Self {
            turn: Turn::new(start.place.clone(), start.time.map(|time| time.0)),
            stage: Stage::Unconfirmed,
            index: None,
            endings,
            last: Last::MoreDue,
            latest: start.clone(),
            latest_time: None,
            recorded: None,
            other_usage: Usage::default(),
            has_asked_model: false,
            model: None,
            asked: None,
            is_of_past_run: false,
        }
    }

    /// Where it starts.
    pub(crate) fn place(&self) -> &Place {
        &self.turn.place
    }

    pub(crate) fn user(&self) -> Option<&Text> {
        self.turn.user.as_ref()
    }

    pub(crate) fn has_steps(&self) -> bool {
        !self.turn.steps.is_empty()
    }

    pub(crate) fn responses(&self) -> impl DoubleEndedIterator<Item = &AssistantStep> {
        self.turn.responses()
    }

    pub(crate) fn responses_mut(&mut self) -> impl Iterator<Item = &mut AssistantStep> {
        self.turn.steps.iter_mut().filter_map(Step::assistant_mut)
    }

    pub(crate) fn results(&self) -> impl Iterator<Item = &ToolStep> {
        self.turn.steps.iter().filter_map(Step::tool)
    }

    /// The text of the last response.
    pub(crate) fn last_reply(&self) -> Option<Text> {
        self.responses().next_back().map(|response| response.content.clone())
    }

    /// The text of a response that has not finished. The next response replaces it.
    pub(crate) fn partial_reply(&mut self) -> &mut Option<Text> {
        &mut self.turn.partial_reply
    }

    /// Reasoning that the next response takes as its own.
    pub(crate) fn partial_reasoning(&mut self) -> &mut Option<Text> {
        &mut self.turn.partial_reasoning
    }

    pub(crate) fn add_retries(&mut self, later: Retries) {
        let retries = &mut self.turn.retries;
        retries.count = retries.count.saturating_add(later.count);
        retries.last_error = later.last_error.or(retries.last_error.take());
    }

    /// The recording reports this many denied calls that have no step.
    pub(crate) fn add_unlisted_denials(&mut self, count: u64) {
        self.turn.unlisted_denials = self.turn.unlisted_denials.saturating_add(count);
    }

    /// How the turn ends if nothing more is added.
    pub(crate) fn ending(&self) -> Ending {
        self.recorded.as_ref().map_or_else(|| self.inferred_ending(), |(ending, _)| *ending.clone())
    }

    /// How the turn would end by the last thing in it, whatever ending was recorded.
    pub(crate) fn inferred_ending(&self) -> Ending {
        self.last.ending(&self.turn.steps, self.endings)
    }

    /// Where [`Self::ending`] was recorded, or else the place of the turn's last record.
    pub(crate) fn end_place(&self) -> &Place {
        self.recorded.as_ref().map_or(&self.latest.place, |(_, place)| place)
    }

    /// The turn had begun by this time. That becomes its start, unless an earlier one is known.
    pub(crate) fn start_by(&mut self, time: Option<Time>) {
        let times = self.turn.started_ms.into_iter().chain(time.map(|time| time.0));
        self.turn.started_ms = times.min();
    }

    pub(crate) fn set_endings(&mut self, endings: Endings) {
        self.endings = endings;
    }

    /// Records how long the turn has taken. The figure is dropped if the turn continues.
    pub(crate) fn set_duration(&mut self, duration_ms: Option<f64>) {
        self.turn.duration_ms = duration_ms;
    }

    /// Sets the ending that applies unless the turn continues or another ending is recorded.
    pub(crate) fn may_end(&mut self, ending: impl Into<Ending>) {
        self.last = Last::Stop(Box::new(ending.into()));
    }

    /// Says that the last thing in the turn, even if it was a response, does not end it.
    pub(crate) fn expect_more(&mut self) {
        self.last = Last::MoreDue;
    }

    /// Removes and returns the error that the turn would end with.
    pub(crate) fn take_error(&mut self) -> Option<Outcome> {
        match std::mem::take(&mut self.last) {
            Last::Error(outcome) => Some(*outcome),
            other => {
                self.last = other;
                None
            }
        }
    }

    /// Closes the turn with the ending that was recorded at `stamp`.
    pub(crate) fn end(&mut self, ending: Ending, stamp: &Stamp) {
        self.move_to(stamp);
        self.record(ending, stamp.place.clone());
        self.stage = Stage::Closed;
    }

    /// Leaves the turn out of the conversation.
    pub(crate) fn discard(&mut self) {
        self.stage = Stage::Discarded;
    }

    /// For a copy of a turn whose tokens are counted in another conversation.
    pub(crate) fn forget_tokens(&mut self) {
        self.other_usage = Usage::default();
        self.responses_mut().for_each(|response| response.usage = None);
    }

    /// The turn's own totals, and the sum of its parts where those have no figure.
    pub(super) fn usage(&self) -> Usage {
        let of_responses: Usage = self.responses().filter_map(|response| response.usage).sum();
        let totals = self.recorded.as_ref().map(|(ending, _)| ending.totals);
        totals.unwrap_or_default().or(of_responses + self.other_usage)
    }

    pub(super) fn status(&self) -> Status {
        self.recorded.as_ref().map_or(Status::Incomplete, |(ending, _)| ending.outcome.status)
    }

    pub(super) fn move_to(&mut self, stamp: &Stamp) {
        if !self.is_of_past_run {
            self.latest.clone_from(stamp);
            self.latest_time = stamp.time.or(self.latest_time);
            self.turn.duration_ms = None;
        }
    }

    /// An error after which the model was asked again did not end the turn.
    pub(super) fn retry_last_error(&mut self) {
        if let Some(outcome) = self.take_error() {
            self.add_retries(Retries { count: 1, last_error: outcome.error });
        }
    }

    pub(super) fn record(&mut self, mut ending: Ending, place: Place) {
        ending.outcome.phase = self.phase_of(&ending.outcome);
        self.recorded = Some((Box::new(ending), place));
    }

    fn phase_of(&self, outcome: &Outcome) -> Option<Phase> {
        let reached = if self.has_asked_model { Phase::Turn } else { Phase::PrepareTurn };
        outcome.status.is_aborted().then(|| outcome.phase.unwrap_or(reached))
    }

    pub(super) fn finish(mut self) -> Turn {
        let usage = self.usage().recorded();
        let (ending, end) = match self.recorded.take() {
            Some((ending, place)) => (*ending, place),
            None => (self.inferred_ending(), self.latest.place.clone()),
        };
        let ended = self.latest.time.or(self.latest_time);
        // A producer's own figure may leave out the time in which it waited for a person, and the
        // stamps may leave out the turn's start.
        let elapsed = elapsed_ms(self.turn.started_ms.map(Time), ended);
        let durations = ending.duration_ms.or(self.turn.duration_ms).into_iter().chain(elapsed);
        Turn {
            outcome: Outcome { phase: self.phase_of(&ending.outcome), ..ending.outcome },
            final_answer: ending.answer,
            duration_ms: durations.reduce(f64::max),
            ended_ms: ended.map(|time| time.0),
            usage,
            end,
            ..self.turn
        }
    }
}
