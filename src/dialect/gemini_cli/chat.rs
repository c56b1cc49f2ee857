//! One conversation, and the rules for turns that the sessions of both programs share.

use super::wording;
use crate::build::{ConversationBuilder, Endings, Reply, Stamp};
use crate::json::Text;
use crate::model::{Outcome, Status, ToolStep};
use crate::place::Place;

pub(in crate::dialect) struct Chat {
    pub(super) builder: ConversationBuilder,
    /// Where it begins in its file.
    pub(super) first_line: Option<u64>,
    /// If it is a sub-agent's: the id of the session that started it.
    pub(super) parent_session: Option<Text>,
    /// The id of each sub-agent that it started, and of the call that did.
    pub(super) launches: Vec<(Text, Option<Text>)>,
    /// A command, which opens a turn only if a response or an error follows.
    pub(super) command: Option<(Text, Stamp)>,
    /// A timer or a background task has woken the model, so an error can follow the answer.
    pub(super) is_woken: bool,
    /// A call of the last response has returned without being cancelled.
    has_uncancelled_result: bool,
    /// How many of that response's calls have not returned.
    open_calls: usize,
    /// An error before the first prompt, which matters only if no turn follows.
    early_error: Option<(Outcome, Stamp)>,
}

impl Chat {
    pub(super) fn new(start: &Place, endings: Endings) -> Self {
        Self {
            builder: ConversationBuilder::new(Place::file(&start.path), endings),
            first_line: start.line(),
            parent_session: None,
            launches: Vec::new(),
            command: None,
            is_woken: false,
            has_uncancelled_result: false,
            open_calls: 0,
            early_error: None,
        }
    }

    pub(super) fn prompt(&mut self, text: Text, stamp: &Stamp) {
        (self.command, self.is_woken) = (None, false);
        self.builder.at(stamp).prompt(text);
    }

    pub(super) fn reply(&mut self, reply: Reply, stamp: &Stamp) {
        self.confirm_command();
        (self.is_woken, self.has_uncancelled_result) = (false, false);
        self.open_calls = reply.calls.len();
        let has_text = reply.text.is_some();
        self.builder.at(stamp).assume_request();
        self.builder.reply(reply);
        // Some versions save a call only once it has returned.
        if !has_text {
            self.builder.turn().expect_more();
        }
    }

    /// The model is not asked again if all of a response's calls were cancelled.
    pub(super) fn result(&mut self, step: ToolStep, is_cancelled: bool, stamp: &Stamp) {
        self.builder.at(stamp).turn();
        let tool = self.builder.waiting_call(&step.call).unwrap_or(&step.call).name.clone();
        self.builder.result(wording::explain(step, &tool));
        self.has_uncancelled_result |= !is_cancelled;
        self.open_calls = self.open_calls.saturating_sub(1);
        if self.open_calls == 0 && !self.has_uncancelled_result {
            self.cancel(stamp);
        }
    }

    /// An error after the answer is about something else, such as a command or a title.
    pub(super) fn error(&mut self, failure: Outcome, stamp: &Stamp) {
        self.confirm_command();
        match self.status() {
            None => self.early_error = Some((failure, stamp.clone())),
            Some(Status::Completed) => {}
            Some(_) => self.builder.at(stamp).error(failure),
        }
    }

    /// The notice can come before the prompt that it is about, so it changes no turn that has ended.
    pub(super) fn cancel(&mut self, stamp: &Stamp) {
        if self.command.is_none() && self.status() == Some(Status::Incomplete) {
            self.builder.at(stamp).advance().may_end(Status::Cancelled);
        }
    }

    /// The program asks the model to go on, so the last response was not the answer.
    pub(super) fn nudge(&mut self) {
        if self.status() == Some(Status::Completed) {
            self.builder.turn().expect_more();
        }
    }

    pub(super) fn finish(&mut self) {
        if let Some((failure, stamp)) = self.early_error.take()
            && !self.builder.has_turns()
        {
            self.builder.at(stamp).fail_run(failure);
        }
    }

    fn confirm_command(&mut self) {
        if let Some((text, stamp)) = self.command.take() {
            self.prompt(text, &stamp);
        }
    }

    fn status(&mut self) -> Option<Status> {
        Some(match self.builder.open_turn()?.ending().outcome.status {
            Status::Completed if self.is_woken => Status::Incomplete,
            status => status,
        })
    }
}
