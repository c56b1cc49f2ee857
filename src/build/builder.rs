//! The builder to which a dialect adds the records of one conversation.

use std::sync::Arc;

use foldhash::HashMap;

use super::calls::{Calls, StepId};
use super::ending::{Ending, Endings, Last};
use super::metadata::Metadata;
use super::names::Names;
use super::running_total::RunningTotal;
use super::servers::Servers;
use super::stamp::Stamp;
use super::turn::{Stage, TurnBuilder, TurnStart};
use crate::json::Text;
use crate::model::{Conversation, Outcome, Retries, RunFailure, Step, StepKind, Usage};
use crate::place::Place;

/// Builds one conversation.
///
/// For each record, a dialect sets its place and time with [`Self::at`], and then calls the methods
/// for what the record holds. Every method applies to the open turn. If there is none, a response,
/// a result or an ending opens a derived turn, which also gets whatever else was added since the
/// last turn closed.
pub(crate) struct ConversationBuilder {
    pub meta: Metadata,
    /// The first file that it came from.
    pub source: Place,
    /// For the turns that begin from now on.
    pub endings: Endings,
    /// For a format that gives the session's totals in place of each turn's.
    pub running_total: RunningTotal,
    /// The parallel agent that the records come from at present.
    pub branch: Option<Arc<str>>,
    pub(super) stamp: Stamp,
    pub(super) turns: Vec<TurnBuilder>,
    pub(super) calls: Calls,
    /// The responses that have an id.
    pub(super) responses: HashMap<String, StepId>,
    /// The places of the results that match no recorded call.
    pub(super) strays: Vec<Place>,
    pub(super) models: Names,
    pub(super) offered: Option<Names>,
    pub(super) failures: Vec<RunFailure>,
    pub(super) servers: Servers,
    /// If it was finished early, the conversation whose turns are spooled. Only `meta` is then in use.
    pub(super) spooled: Option<Box<Conversation>>,
}

impl ConversationBuilder {
    pub(crate) fn new(source: Place, endings: Endings) -> Self {
        Self {
            meta: Metadata { runs: 1, ..Metadata::default() },
            stamp: source.clone().into(),
            source,
            endings,
            running_total: RunningTotal::default(),
            branch: None,
            turns: Vec::new(),
            calls: Calls::default(),
            responses: HashMap::default(),
            strays: Vec::new(),
            models: Names::default(),
            offered: None,
            failures: Vec::new(),
            servers: Servers::default(),
            spooled: None,
        }
    }

    /// As [`Self::new`], for a dialect that counts each run with [`Metadata::count_run`].
    pub(crate) fn without_runs(source: Place, endings: Endings) -> Self {
        Self { meta: Metadata::default(), ..Self::new(source, endings) }
    }

    /// Sets where and when the things that follow were recorded.
    pub(crate) fn at(&mut self, stamp: impl Into<Stamp>) -> &mut Self {
        self.stamp = stamp.into();
        self
    }

    /// Begins a turn with this prompt. A turn that is still open gets its inferred ending.
    pub(crate) fn prompt(&mut self, user: impl Into<Option<Text>>) {
        self.begin_turn(TurnStart { user: user.into(), ..TurnStart::default() });
    }

    /// As [`Self::prompt`], but a turn that has no prompt is marked as derived.
    pub(crate) fn prompt_or_derive(&mut self, user: Option<Text>) {
        self.begin_turn(TurnStart { is_derived: user.is_none(), user, index: None });
    }

    /// As [`Self::prompt`], for a format that says more of a turn's start. Returns its position.
    pub(crate) fn begin_turn(&mut self, TurnStart { user, index, is_derived }: TurnStart) -> usize {
        if self.turns.pop_if(|last| last.stage == Stage::Unconfirmed).is_some() {
            self.calls.unlist(self.turns.len());
        }
        self.turns.push(TurnBuilder::new(&self.stamp, self.endings));
        let begun = self.advance();
        (begun.stage, begun.index) = (Stage::Open, index);
        (begun.turn.user, begun.turn.is_derived) = (user, is_derived);
        self.turns.len() - 1
    }

    /// Adds a paragraph to the open turn's prompt.
    pub(crate) fn add_to_prompt(&mut self, text: Text) {
        Text::add_paragraph(&mut self.turn().turn.user, text);
    }

    /// As [`Self::prompt`], but a turn that still waits for its first response takes it in.
    pub(crate) fn queue_prompt(&mut self, text: Text) {
        match self.open_turn() {
            Some(turn) if !turn.has_steps() && !turn.ending().outcome.status.is_aborted() => {
                self.add_to_prompt(text);
            }
            _ => self.prompt(text),
        }
    }

    /// The open turn. If there is none, one begins that has no prompt and is not derived.
    pub(crate) fn turn(&mut self) -> &mut TurnBuilder {
        if self.open_turn().is_none() {
            self.prompt(None);
        }
        self.current()
    }

    pub(crate) fn open_turn(&mut self) -> Option<&mut TurnBuilder> {
        self.turns.last_mut().filter(|last| last.stage == Stage::Open)
    }

    /// The turn at the position that [`Self::begin_turn`] gave.
    pub(crate) fn turn_at(&mut self, position: usize) -> &mut TurnBuilder {
        &mut self.turns[position]
    }

    pub(crate) fn turns(&self) -> impl DoubleEndedIterator<Item = &TurnBuilder> {
        self.turns.iter().filter(|turn| matches!(turn.stage, Stage::Open | Stage::Closed))
    }

    pub(crate) fn has_turns(&self) -> bool {
        self.spooled.is_some() || self.turns().next().is_some()
    }

    /// It has neither a turn nor a failure.
    pub(crate) fn is_empty(&self) -> bool {
        !self.has_turns() && self.failures.is_empty()
    }

    /// As [`Self::is_empty`], and it has no unconfirmed turn either, as a lone retry would leave.
    pub(crate) fn is_untouched(&self) -> bool {
        self.turns.is_empty() && self.failures.is_empty()
    }

    /// The open turn, or else an unconfirmed one, which is dropped unless a step or an ending
    /// follows.
    pub(crate) fn current(&mut self) -> &mut TurnBuilder {
        if !matches!(self.turns.last(), Some(it) if matches!(it.stage, Stage::Unconfirmed | Stage::Open))
        {
            self.turns.push(TurnBuilder::new(&self.stamp, self.endings));
        }
        let current = self.turns.last_mut().expect("a turn was just added");
        if current.turn.branch.is_none() {
            current.turn.branch.clone_from(&self.branch);
        }
        current
    }

    /// Moves the turn's end to the current record. Adding a step or a call does this too.
    pub(crate) fn advance(&mut self) -> &mut TurnBuilder {
        self.current();
        let current = self.turns.last_mut().expect("there is a current turn");
        current.move_to(&self.stamp);
        if !current.is_of_past_run && current.turn.version != self.meta.version {
            current.turn.version.clone_from(&self.meta.version);
        }
        current
    }

    /// These tools are on offer to the model.
    pub(crate) fn offer(&mut self, tools: impl IntoIterator<Item = impl AsRef<str>>) {
        self.offered.get_or_insert_default().extend(tools);
    }

    /// Adds tokens or cost that belong to the turn and to no single response.
    pub(crate) fn tokens(&mut self, usage: Usage) {
        let current = self.current();
        current.other_usage = current.other_usage + usage;
    }

    /// A model call failed with this error, and is tried again.
    pub(crate) fn retry(&mut self, error: Option<Text>) {
        self.current().add_retries(Retries { count: 1, last_error: error });
    }

    /// A model call failed. The turn ends with this outcome, unless the model is asked again, in
    /// which case the error counts as a retry.
    pub(crate) fn error(&mut self, outcome: Outcome) {
        self.turn().retry_last_error();
        self.advance().last = Last::Error(Box::new(outcome));
    }

    /// Closes the open turn as the recording says.
    pub(crate) fn end(&mut self, ending: impl Into<Ending>) {
        let (stamp, branch) = (self.stamp.clone(), self.branch.clone());
        let current = self.advance();
        current.turn.ending_branch = branch;
        current.end(ending.into(), &stamp);
    }

    /// Closes the open turn, if there is one. Its ending is inferred from the last thing in it.
    pub(crate) fn close_turn(&mut self) {
        self.open_turn().into_iter().for_each(|turn| turn.stage = Stage::Closed);
    }

    pub(super) fn add_step(&mut self, kind: StepKind, duration_ms: Option<f64>) -> StepId {
        let (Stamp { place, time }, branch) = (self.stamp.clone(), self.branch.clone());
        let current = self.advance();
        current.stage = Stage::Open;
        let steps = &mut current.turn.steps;
        steps.push(Step { kind, place, time_ms: time.map(|it| it.0), duration_ms, branch });
        StepId { step: steps.len() - 1, turn: self.turns.len() - 1 }
    }

    /// Replaces the time since a step's request or call with the duration that was recorded, if any.
    pub(crate) fn set_duration(&mut self, id: StepId, duration_ms: Option<f64>) {
        let step = self.step(id);
        step.duration_ms = duration_ms.or(step.duration_ms);
    }

    pub(super) fn step(&mut self, id: StepId) -> &mut Step {
        &mut self.turns[id.turn].turn.steps[id.step]
    }

    /// The conversation, which may have no turns.
    pub(crate) fn finish(mut self, id: String, dialect: &'static str) -> Conversation {
        if let Some(spooled) = self.spooled {
            return Conversation { id, parent_call: self.meta.parent_call, ..*spooled };
        }
        self.turns.pop_if(|last| last.stage == Stage::Unconfirmed);
        let kept: Vec<_> =
            self.turns.iter().map(|it| (it.stage != Stage::Discarded, it.index)).collect();
        let positions: Vec<_> = (0..kept.len()).filter(|&at| kept[at].0).collect();
        let mut turns: Vec<_> = self.turns.into_iter().map(TurnBuilder::finish).collect();
        self.calls.place_in(&mut turns);
        let (mut kept, mut position) = (kept.into_iter(), 0);
        turns.retain_mut(|turn| {
            let Some((true, index)) = kept.next() else { return false };
            turn.index = index.unwrap_or(position.into());
            let of_steps = turn.steps.iter().filter_map(|step| step.duration_ms);
            turn.duration_ms = turn.duration_ms.map(|own| of_steps.fold(own, f64::max));
            position += 1;
            true
        });

        let Metadata { session_id, parent_call, agent, version, is_content_withheld, .. } =
            self.meta;
        Conversation {
            id,
            session_id,
            dialect,
            source: self.source,
            parent: None,
            models: self.models.into_list(),
            advertised_tools: self.offered.map(Names::into_list),
            turns,
            parent_call,
            agent,
            version,
            is_content_withheld,
            unpriced_models: self.meta.unpriced_models,
            failures: self.failures,
            unavailable_servers: self.servers.finish(&positions),
            stored_findings: self.meta.stored_findings,
            excerpt: self.meta.excerpt,
            spooled: None,
        }
    }
}
