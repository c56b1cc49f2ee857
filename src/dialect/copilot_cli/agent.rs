//! Adds the events of the main agent, or of one sub-agent, to a builder.

use foldhash::{HashMap, HashSet};

use super::event::{Completion, Failure, Kind, Prompt, Response, ToolError};
use crate::build::{ConversationBuilder, Ending, Endings, Reply, Stamp, Time, TurnStart};
use crate::dialect::claude_sdk::unavailable_servers;
use crate::json::Text;
use crate::model::{
    Basis, Call, Category, Outcome, Status, Termination, ToolFault, ToolStep, Usage,
};
use crate::place::Place;

pub(super) struct Agent {
    pub builder: ConversationBuilder,
    /// The position of the latest turn.
    pub turn: Option<usize>,
    /// The id of the turn's last response, and its output tokens so far.
    response: Option<(String, Usage)>,
    /// When each call that is under way began to run, which is after any wait for approval.
    started: HashMap<Text, Time>,
    user_calls: HashSet<Text>,
    /// The requests for approval that have no answer.
    open_requests: HashSet<Option<String>>,
}

impl Agent {
    pub(super) fn new(source: Place) -> Self {
        let mut builder = ConversationBuilder::new(source, Endings::Inferred);
        builder.meta.agent = Some("Copilot CLI".into());
        Self {
            builder,
            turn: None,
            response: None,
            started: HashMap::default(),
            user_calls: HashSet::default(),
            open_requests: HashSet::default(),
        }
    }

    /// `key` is the same for the event and its copies in other files, and for no other event.
    pub(super) fn take(&mut self, kind: Kind, key: String, stamp: Stamp) {
        let time = stamp.time;
        self.builder.at(stamp);
        match kind {
            Kind::Prompt(prompt) => self.prompt(prompt),
            Kind::Response(response) => self.response(response, key),
            Kind::Delta(delta) => {
                let reply = self.in_turn().turn().partial_reply().get_or_insert_default();
                reply.push(&delta.delta_content.unwrap_or_default());
            }
            Kind::UserCall(request) => self.user_calls.extend(request.tool_call_id),
            Kind::CallStart(request) if self.is_users(request.tool_call_id.as_ref()) => {}
            Kind::CallStart(request) => {
                let call = Call::from(request);
                self.started.extend(call.id.clone().zip(time));
                if self.builder.waiting_call(&call).is_none() {
                    self.in_turn().call(call);
                }
            }
            Kind::CallEnd(end)
                if end.is_user_requested || self.is_users(end.tool_call_id.as_ref()) => {}
            Kind::CallEnd(end) => self.result(end, time),
            Kind::Asked(request) => self.open_requests.extend([request.request_id]),
            Kind::Answered(request) => drop(self.open_requests.remove(&request.request_id)),
            Kind::Error(failure) if self.turn.is_none() => self.builder.fail_run(failure.into()),
            Kind::Error(failure) => self.builder.error(failure.into()),
            Kind::Abort if self.status().is_some_and(|it| it != Status::Completed) => {
                self.builder.advance().may_end(Status::Cancelled);
            }
            Kind::TaskComplete(task) if task.success != Some(false) => {
                self.in_turn().advance().may_end(Ending::completed(task.summary));
            }
            Kind::SubAgentFailed(failed) => {
                // The error that came first has the details.
                let first = self.in_turn().advance().take_error();
                let first = first.unwrap_or_else(|| Status::Failed.into());
                self.builder.error(Outcome { error: failed.error.or(first.error), ..first });
            }
            Kind::Servers(list) => self.builder.lacks_servers(unavailable_servers(list.servers)),
            _ => {}
        }
    }

    /// The program crashed. That fails a turn that it left under way.
    pub(super) fn crash(&mut self, reason: Option<Text>, stamp: &Stamp) {
        self.pause_if_asking();
        let failure = Outcome::failed(reason, None);
        match self.status() {
            None if self.builder.is_empty() => self.builder.at(stamp).fail_run(failure),
            Some(Status::Incomplete) => self.builder.at(stamp).advance().may_end(failure),
            _ => {}
        }
    }

    /// A turn that stops while it waits for approval is paused.
    pub(super) fn pause_if_asking(&mut self) {
        if !self.open_requests.is_empty() && self.status() == Some(Status::Incomplete) {
            self.builder.turn().may_end(Status::Paused);
        }
        self.open_requests.clear();
    }

    fn status(&mut self) -> Option<Status> {
        Some(self.builder.open_turn()?.ending().outcome.status)
    }

    fn is_users(&self, call: Option<&Text>) -> bool {
        call.is_some_and(|id| self.user_calls.contains(id))
    }

    /// The builder, with a turn open. Whatever comes before the first prompt begins one.
    fn in_turn(&mut self) -> &mut ConversationBuilder {
        self.turn.get_or_insert_with(|| self.builder.begin_turn(TurnStart::default()));
        &mut self.builder
    }

    fn prompt(&mut self, Prompt { content, source, delivery }: Prompt) {
        // Autopilot sends an empty message to keep the model going.
        if content.trim().is_empty() || source.is_some_and(|it| it.starts_with("skill-")) {
            return;
        }
        if delivery.as_deref() == Some("steering") {
            self.in_turn().add_to_prompt(content);
            if self.status() == Some(Status::Completed) {
                self.builder.turn().expect_more();
            }
        } else {
            self.pause_if_asking();
            let start = TurnStart { user: Some(content), ..TurnStart::default() };
            (self.turn, self.response) = (Some(self.builder.begin_turn(start)), None);
        }
    }

    fn response(&mut self, response: Response, key: String) {
        let earlier = self.response.take().filter(|_| response.chunk_index > Some(0));
        if earlier.is_none() {
            self.in_turn().assume_request();
        }
        let (id, so_far) = earlier.unwrap_or((key, Usage::default()));
        let usage = so_far + Usage::of_tokens(None, response.output_tokens);
        self.response = Some((id.clone(), usage));
        self.open_requests.clear();
        self.builder.reply(Reply {
            id: Some(id),
            model: response.model,
            text: response.content.filter(|text| !text.is_empty()),
            reasoning: response.reasoning_text.filter(|text| !text.is_empty()),
            calls: response.tool_requests.into_iter().map(Call::from).collect(),
            usage: usage.recorded(),
            stop_reason: None,
        });
    }

    fn result(&mut self, end: Completion, time: Option<Time>) {
        let started = end.tool_call_id.as_ref().and_then(|id| self.started.remove(id));
        let elapsed = time.zip(started).map(|(end, start)| (end.0 - start.0) as f64);
        self.open_requests.clear();
        // The calls that an abort or an error cut short report after it.
        let so_far = self.in_turn().turn().ending();
        let step = self.builder.result(end.into());
        self.builder.set_duration(step, elapsed.filter(|&it| it >= 0.0));
        match so_far.outcome.status {
            Status::Failed => self.builder.error(so_far.outcome),
            Status::Cancelled => self.builder.turn().may_end(so_far),
            _ => {}
        }
    }
}

impl From<Completion> for ToolStep {
    fn from(Completion { tool_call_id, success, result, error, .. }: Completion) -> Self {
        let has_failed = success.map_or(error.is_some(), |success| !success);
        let ToolError { message, code } = error.unwrap_or_default();
        let result = result.and_then(|output| output.content).or(message);
        // A command that fails counts as a success.
        let exit_code = result.as_ref().and_then(|result| exit_code(result.as_str()));
        let is_error = has_failed || exit_code.is_some_and(|code| code != 0);
        let fault = match code.as_deref() {
            Some("denied") => Some(ToolFault::Denied),
            Some("rejected") => Some(ToolFault::RefusedByUser),
            _ => None,
        };
        Self { exit_code, fault, ..Self::answering(tool_call_id, result, is_error) }
    }
}

fn exit_code(result: &str) -> Option<i64> {
    let (before, code) = result.trim_end().strip_suffix('>')?.rsplit_once(' ')?;
    code.parse().ok().filter(|_| before.ends_with("with exit code"))
}

impl From<Failure> for Outcome {
    fn from(Failure { error_type, message, status_code }: Failure) -> Self {
        let named = |category, detail: &dyn ToString| {
            Some(Termination::new(category, Basis::Error).with_detail(detail.to_string()))
        };
        let termination = match (error_type.as_deref(), status_code) {
            (Some(name @ ("rate_limit" | "quota")), _) => named(Category::RateLimited, &name),
            (Some(name @ ("authentication" | "authorization")), _) => {
                named(Category::AuthFailed, &name)
            }
            (Some(name @ "context_limit"), _) => named(Category::ContextOverflow, &name),
            (_, Some(status @ (401 | 403))) => named(Category::AuthFailed, &status),
            (_, Some(status @ 429)) => named(Category::RateLimited, &status),
            (_, Some(status @ (408 | 504))) => named(Category::Timeout, &status),
            (_, Some(status @ 500..)) => named(Category::ProviderError, &status),
            _ => None,
        };
        // Other statuses cover many causes, which only the text tells apart.
        let likely_category = status_code.and_then(|status| match status {
            402 => Some(Category::OutOfCredit),
            400..500 => Some(Category::InvalidRequest),
            _ => None,
        });
        Self { termination, likely_category, ..Self::failed(message, error_type) }
    }
}
