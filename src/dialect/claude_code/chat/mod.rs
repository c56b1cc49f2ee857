//! Adds the lines of one conversation to a builder.

mod qwen;
mod responses;

use self::qwen::Qwen;
use super::budget::Budget;
use super::denials::Denials;
use super::line::{Entry, Launch};
use super::run::{Run, failed_command};
use crate::build::{ConversationBuilder, Ending, Endings, Member, Reply, Stamp, TurnStart};
use crate::dialect::claude_sdk::{RunResult, sub_agent_fault};
use crate::json::Text;
use crate::model::{Call, Outcome, Status, Termination, ToolStep};
use crate::place::Place;

/// Tools whose result is a person's answer.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

pub(super) struct Chat {
    pub builder: Member,
    /// The id of each sub-agent that it started, and of the call that did.
    pub launches: Vec<(Text, Text)>,
    /// Retry notices that wait for their turn to open.
    pub early_retries: Vec<Option<Text>>,
    pub denials: Vec<Denials>,
    /// A command or notice, which opens a turn only if the model goes on to answer it.
    tentative: Option<(Text, Stamp)>,
    /// How the turn ends unless the model is asked again. Results of parallel calls may follow it.
    stop: Option<Box<Ending>>,
    /// The position of the latest turn.
    position: usize,
    run: Run,
    budget: Budget,
    /// The model and the tools that a stream announced.
    model: Option<String>,
    tools: Option<Vec<String>>,
    has_replied: bool,
    qwen: Option<Qwen>,
}

impl Chat {
    pub(super) fn new(source: Place) -> Self {
        let mut builder = Member::new(ConversationBuilder::new(source, Endings::Inferred));
        builder.meta.agent = Some("Claude Code".into());
        Self {
            builder,
            launches: Vec::new(),
            early_retries: Vec::new(),
            denials: Vec::new(),
            tentative: None,
            stop: None,
            position: 0,
            run: Run::default(),
            budget: Budget::default(),
            model: None,
            tools: None,
            has_replied: false,
            qwen: None,
        }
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
            if let Entry::CommandOutput { error: Some(error), .. } = &entry {
                self.builder.turn().may_end(failed_command(error.clone()));
            }
        }
        let is_in_turn = self.builder.open_turn().is_some();
        match entry {
            Entry::Other => {}
            Entry::Servers(servers) => self.builder.lacks_servers(servers),
            Entry::Tentative(_) if self.is_stream() && is_in_turn => {}
            Entry::Tentative(text) => self.tentative = Some((text, stamp)),
            entry => {
                let time = stamp.time;
                self.builder.at(stamp.clone());
                self.add(entry, stamp, is_in_turn);
                // Older streams give a time only to tool results.
                if self.is_stream() {
                    self.builder.open_turn().into_iter().for_each(|turn| turn.start_by(time));
                }
            }
        }
    }

    fn add(&mut self, entry: Entry, stamp: Stamp, is_in_turn: bool) {
        let is_stream = self.is_stream();
        match entry {
            Entry::Prompt(text) if !is_stream => self.prompt(Some(text)),
            Entry::Prompt(text) | Entry::Queued(text) => self.in_turn().add_to_prompt(text),
            Entry::Interrupt(prompt) => {
                match (is_in_turn, is_stream) {
                    (true, true) => self.builder.advance().expect_more(),
                    (true, false) => self.builder.advance().may_end(Status::Cancelled),
                    (false, _) => {}
                }
                prompt
                    .into_iter()
                    .for_each(|it| self.add(Entry::Prompt(it), stamp.clone(), is_in_turn));
            }
            Entry::CommandOutput { error, .. } => {
                self.run.is_command = true;
                self.run.command_error = error.or(self.run.command_error.take());
            }
            Entry::ApiError(failure) => self.api_error(*failure),
            Entry::Reply(reply, _) if self.is_qwen() => self.qwen_reply(*reply),
            Entry::Reply(reply, server_work) => self.reply(*reply, server_work),
            Entry::EmptyReply if is_in_turn && !is_stream => {
                let termination = Some(Termination::empty_response());
                // After structured output, the model has nothing left to say.
                if self.stop.is_none() {
                    self.builder
                        .advance()
                        .may_end(Outcome { termination, ..Status::Completed.into() });
                }
            }
            Entry::Results { results, launch, ends_turn } => {
                self.results(results, launch, ends_turn)
            }
            Entry::Stop(ending) if is_in_turn || is_stream => self.stop(*ending),
            Entry::Blocked { prompt, outcome } => {
                if !is_stream || !is_in_turn {
                    self.prompt(prompt);
                }
                self.stop((*outcome).into());
            }
            Entry::Retry(error) if is_in_turn && self.tentative.is_none() => {
                self.builder.retry(error)
            }
            Entry::Retry(error) => self.early_retries.push(error),
            Entry::Delta(text) if is_in_turn && !text.is_empty() => {
                self.builder.turn().partial_reply().get_or_insert_default().push(&text);
            }
            Entry::TurnDuration(duration_ms) if is_in_turn && self.tentative.is_none() => {
                self.builder.turn().set_duration(duration_ms);
            }
            Entry::CostLimit(usd) => self.budget.set_limit(usd, self.position == 0),
            Entry::SessionCost(usd) => {
                if let Some(outcome) = self.budget.end_run(usd).filter(|_| is_in_turn) {
                    self.stop(outcome.into());
                }
            }
            Entry::TaskStart(task) => self.run.has_background |= task.is_backgrounded,
            Entry::TaskEnd(task) => self.run.was_notified |= task.reason.is_none(),
            Entry::Init { tools, model, servers, is_qwen } => {
                if is_qwen {
                    self.set_qwen();
                }
                self.run.next_turn(&mut self.builder, self.position);
                self.builder.lacks_servers(servers);
                (self.model, self.run.began) = (model, stamp.time);
                tools.into_iter().for_each(|tools| self.offer(tools));
            }
            Entry::RunResult(result) => self.end_run(*result, stamp),
            _ => {}
        }
    }

    /// Adds what only the end of the file shows.
    pub(super) fn finish(&mut self) {
        self.pause_if_asking();
        let Some(mut tools) = self.tools.take() else { return };
        // `init` lists the sub-agent tool by its former name.
        if self.builder.calls().any(|call| call.name.as_str() == "Agent") {
            tools.iter_mut().filter(|name| *name == "Task").for_each(|name| *name = "Agent".into());
        }
        self.builder.offer(tools);
    }

    /// A session that stops while it waits for a person's answer is paused.
    fn pause_if_asking(&mut self) {
        let asks = |call: &Call| QUESTIONS.contains(&call.name.as_str());
        if !self.is_stream()
            && self.builder.waiting_calls().any(asks)
            && let Some(turn) = self.builder.open_turn()
            && turn.ending().outcome.status == Status::Incomplete
        {
            turn.may_end(Status::Paused);
        }
    }

    /// Every turn's `init` lists the tools again, and mostly the same ones.
    fn offer(&mut self, tools: Vec<String>) {
        let offered = self.tools.get_or_insert_default();
        if !offered.ends_with(&tools) {
            offered.extend(tools);
        }
    }

    /// Whether the entry shows that what came before it was meant as a turn.
    fn answers_tentative(&self, entry: &Entry) -> bool {
        match entry {
            _ if self.tentative.is_none() => false,
            Entry::Prompt(_) => self.is_stream(),
            Entry::Reply(reply, _) => !self.is_continuation(reply),
            Entry::CommandOutput { error, is_headless } => error.is_some() && *is_headless,
            Entry::Queued(_)
            | Entry::Interrupt(_)
            | Entry::ApiError(_)
            | Entry::EmptyReply
            | Entry::Stop(_)
            | Entry::RunResult(_) => true,
            _ => false,
        }
    }

    fn is_continuation(&self, reply: &Reply) -> bool {
        reply.id.as_ref().is_some_and(|id| self.builder.has_response(id))
    }

    fn prompt(&mut self, user: Option<Text>) {
        (self.tentative, self.early_retries) = (None, Vec::new());
        self.budget.forget_limit();
        self.begin_turn(user);
    }

    fn begin_turn(&mut self, user: Option<Text>) {
        self.position = self.builder.begin_turn(TurnStart { user, ..TurnStart::default() });
        self.builder.turn().start_by(self.run.began.take());
        self.stop = None;
        self.early_retries.drain(..).for_each(|error| self.builder.retry(error));
    }

    /// The builder, with a turn open. Whatever comes with none open begins one that has no prompt.
    fn in_turn(&mut self) -> &mut ConversationBuilder {
        if self.builder.open_turn().is_none() {
            self.begin_turn(None);
        }
        &mut self.builder
    }

    /// An answer that came before the stop stays the turn's answer.
    fn stop(&mut self, mut ending: Ending) {
        let so_far = self.in_turn().turn().inferred_ending();
        // An error or an interrupt that came first is why the turn ended.
        if so_far.outcome.status.is_aborted() {
            return;
        }
        if ending.outcome.status == Status::Completed {
            ending.answer = ending.answer.or(so_far.answer);
        }
        self.builder.advance().may_end(ending.clone());
        self.stop = Some(Box::new(ending));
    }

    /// A result or a late part of a response does not undo a stop.
    fn keep_stop(&mut self) {
        let is_answered = self.stop.is_some() && self.builder.waiting_calls().next().is_none();
        self.stop.take_if(|stop| stop.outcome.status == Status::Paused && is_answered);
        if let (Some(stop), Some(turn)) = (&self.stop, self.builder.open_turn()) {
            turn.may_end(*stop.clone());
        }
    }

    fn results(
        &mut self,
        results: Vec<ToolStep>,
        mut launch: Option<Box<Launch>>,
        ends_turn: bool,
    ) {
        self.in_turn();
        self.end_qwen_response();
        self.run.has_background |= launch.as_ref().is_some_and(|launch| launch.is_background);
        for mut step in results {
            if let Some(call @ Call { id: Some(id), .. }) = self.builder.waiting_call(&step.call) {
                self.launches.extend(launch.take().map(|launch| (launch.agent_id, id.clone())));
                if !step.is_error {
                    step.fault = sub_agent_fault(call, step.result.as_ref());
                }
            }
            self.builder.result(step);
        }
        if ends_turn {
            self.stop.get_or_insert_with(|| Box::new(Ending::completed(None)));
        }
        self.keep_stop();
    }

    fn end_run(&mut self, mut result: RunResult, stamp: Stamp) {
        if let Some(position) = self.run.take_held(&mut self.builder, &result) {
            self.denials.extend(Denials::take(&mut result, position));
            return Run::end_held(&mut self.builder, position, result, stamp);
        }
        // The Action's job log shows a run's totals and none of its text.
        let is_bare = self.builder.open_turn().is_none() && result.result.is_none();
        self.builder.meta.is_content_withheld |= is_bare;
        self.in_turn().turn().start_by(stamp.time);
        if !self.has_replied && self.model.is_some() {
            self.builder.request(self.model.clone());
        }
        if self.is_qwen() {
            self.correct_qwen_result(&mut result);
        }
        self.denials.extend(Denials::take(&mut result, self.position));
        self.run.end_open(&mut self.builder, result);
    }
}
