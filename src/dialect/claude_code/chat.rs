//! Adds the lines of one conversation to a builder.

use super::line::Entry;
use crate::build::{ConversationBuilder, Ending, Endings, Reply, Stamp};
use crate::dialect::claude_sdk::RunResult;
use crate::json::Text;
use crate::model::{Call, Outcome, Status, ToolStep};
use crate::place::Place;

/// Tools whose result is a person's answer.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

pub(super) struct Chat {
    pub builder: ConversationBuilder,
    /// The id of each sub-agent that it started, and of the call that did.
    pub launches: Vec<(Text, Text)>,
    /// Retry notices that wait for their turn to open.
    pub early_retries: Vec<Option<Text>>,
    /// A command or notice, which opens a turn only if the model goes on to answer it.
    tentative: Option<(Text, Stamp)>,
    /// The model that a stream announced.
    model: Option<String>,
    has_replied: bool,
}

impl Chat {
    pub(super) fn new(source: Place) -> Self {
        let mut builder = ConversationBuilder::new(source, Endings::Inferred);
        builder.meta.agent = Some("Claude Code".into());
        let (launches, early_retries) = Default::default();
        Self { builder, launches, early_retries, tentative: None, model: None, has_replied: false }
    }

    /// A stream's turns end with a `result` record, and a session file's with the next prompt.
    pub(super) fn is_stream(&self) -> bool {
        self.builder.endings == Endings::Recorded
    }

    pub(super) fn set_stream(&mut self, is_stream: bool) {
        let endings = if is_stream { Endings::Recorded } else { Endings::Inferred };
        self.builder.endings = endings;
        self.builder.open_turn().into_iter().for_each(|turn| turn.set_endings(endings));
    }

    pub(super) fn is_between_turns(&mut self) -> bool {
        self.builder.has_turns() && self.builder.open_turn().is_none()
    }

    pub(super) fn take(&mut self, entry: Entry, stamp: Stamp) {
        self.builder.meta.records += 1;
        if self.answers_tentative(&entry)
            && let Some((text, stamp)) = self.tentative.take()
        {
            self.builder.at(stamp);
            self.begin_turn(Some(text));
        }
        let (is_stream, is_in_turn) = (self.is_stream(), self.builder.open_turn().is_some());
        match entry {
            Entry::Other => return,
            Entry::Tentative(_) if is_stream && is_in_turn => return,
            Entry::Tentative(text) => return self.tentative = Some((text, stamp)),
            _ => self.builder.at(stamp),
        };
        match entry {
            Entry::Prompt(text) if !is_stream => {
                (self.tentative, self.early_retries) = (None, Vec::new());
                self.begin_turn(Some(text));
            }
            Entry::Prompt(text) | Entry::Queued(text) => self.in_turn().add_to_prompt(text),
            Entry::Interrupt if is_in_turn && is_stream => self.builder.advance().expect_more(),
            Entry::Interrupt if is_in_turn => self.builder.advance().may_end(Status::Cancelled),
            Entry::ApiError { message, code } => {
                // A stream that stops here lacks its `result`, whatever the error was.
                let status = if is_stream { Status::Incomplete } else { Status::Failed };
                self.in_turn().error(Outcome { status, ..Outcome::failed(message, code) });
            }
            Entry::Reply(reply) => self.reply(*reply),
            Entry::Results { results, agent_id } => self.results(results, agent_id),
            Entry::Retry(error) if is_in_turn && self.tentative.is_none() => {
                self.builder.retry(error);
            }
            Entry::Retry(error) => self.early_retries.push(error),
            Entry::Delta(text) if is_in_turn && !text.is_empty() => {
                self.builder.turn().partial_reply().get_or_insert_default().push(&text);
            }
            Entry::TurnDuration(duration_ms) if is_in_turn && self.tentative.is_none() => {
                self.builder.turn().set_duration(duration_ms);
            }
            Entry::Init { tools, model } => {
                self.builder.close_turn();
                self.model = model;
                tools.into_iter().for_each(|tools| self.builder.offer(tools));
            }
            Entry::RunResult(result) => self.end_run(*result),
            _ => {}
        }
    }

    /// A stream may omit a sub-agent's closing answer, but the parent's call returns it.
    pub(super) fn end_with_result(&mut self, returned: Text, is_error: bool, stamp: Stamp) {
        self.builder.at(stamp);
        match is_error {
            true => self.in_turn().end(Outcome::failed(Some(returned), None)),
            false => self.in_turn().end(Ending::completed(Some(returned))),
        }
    }

    /// A session that stops while it waits for a person's answer is paused.
    pub(super) fn pause_if_asking(&mut self) {
        let asks = |call: &Call| QUESTIONS.contains(&call.name.as_str());
        if !self.is_stream()
            && self.builder.waiting_calls().any(asks)
            && let Some(turn) = self.builder.open_turn()
            && turn.ending().outcome.status == Status::Incomplete
        {
            turn.may_end(Status::Paused);
        }
    }

    /// Whether the entry shows that the model was asked about what came before it.
    fn answers_tentative(&self, entry: &Entry) -> bool {
        match entry {
            _ if self.tentative.is_none() => false,
            Entry::Prompt(_) => self.is_stream(),
            Entry::Reply(reply) => !self.is_continuation(reply),
            Entry::Queued(_) | Entry::Interrupt | Entry::ApiError { .. } | Entry::RunResult(_) => {
                true
            }
            _ => false,
        }
    }

    fn is_continuation(&self, reply: &Reply) -> bool {
        reply.id.as_ref().is_some_and(|id| self.builder.has_response(id))
    }

    fn begin_turn(&mut self, user: Option<Text>) {
        self.builder.prompt(user);
        self.early_retries.drain(..).for_each(|error| self.builder.retry(error));
    }

    /// The builder, with a turn open. Whatever comes with none open begins one that has no prompt.
    fn in_turn(&mut self) -> &mut ConversationBuilder {
        if self.builder.open_turn().is_none() {
            self.begin_turn(None);
        }
        &mut self.builder
    }

    fn reply(&mut self, reply: Reply) {
        if !self.is_continuation(&reply) {
            self.in_turn().assume_request();
        }
        self.has_replied = true;
        let step = self.builder.reply(reply);
        if self.is_stream() || !self.builder.is_last(step) {
            return;
        }
        let response = self.builder.response_mut(step);
        match response.stop_reason.as_deref() {
            Some("end_turn" | "stop_sequence") => {}
            // Many versions leave the reason null on a finished answer.
            None if !response.content.is_empty() => {}
            Some("max_tokens" | "refusal") => {
                let failure = Outcome::failed(None, response.stop_reason.clone());
                self.builder.turn().may_end(failure);
            }
            _ => self.builder.turn().expect_more(),
        }
    }

    fn results(&mut self, results: Vec<ToolStep>, mut agent_id: Option<Text>) {
        self.in_turn();
        for step in results {
            let is_awaited = |id: &&Text| {
                self.builder.find_call(id).is_some_and(|call| self.builder.is_waiting(call))
            };
            if let Some(call) =
                step.call.id.as_ref().filter(|_| agent_id.is_some()).filter(is_awaited)
            {
                self.launches.extend(agent_id.take().map(|agent| (agent, call.clone())));
            }
            self.builder.result(step);
        }
    }

    fn end_run(&mut self, result: RunResult) {
        // The Action's job log shows a run's totals and none of its text.
        let is_bare = self.builder.open_turn().is_none() && result.result.is_none();
        self.builder.meta.is_content_withheld |= is_bare;
        let ending = result.into_ending(self.in_turn().turn().take_error().unwrap_or_default());
        if !self.has_replied && self.model.is_some() {
            self.builder.request(self.model.clone());
        }
        if ending.totals.output_tokens.is_some() {
            // A streamed message's own output count is a placeholder.
            let usages = self.builder.turn().responses_mut().filter_map(|it| it.usage.as_mut());
            usages.for_each(|usage| usage.output_tokens = None);
        }
        self.builder.end(ending);
    }
}
