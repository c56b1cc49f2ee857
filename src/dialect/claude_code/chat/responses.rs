//! Adds the model's responses to a conversation, and the errors that came in their place.

use super::Chat;
use crate::build::{Reply, StepId};
use crate::dialect::claude_code::line::ServerWork;
use crate::dialect::claude_sdk::{FULL_WINDOW, overflow};
use crate::model::{Outcome, Status};

impl Chat {
    pub(super) fn api_error(&mut self, mut failure: Outcome) {
        let last = self.in_turn().turn().responses().next_back();
        if last.is_some_and(|last| last.stop_reason.as_deref() == Some(FULL_WINDOW))
            && failure.error_code.as_deref() == Some("max_output_tokens")
        {
            failure.termination.get_or_insert_with(|| overflow(FULL_WINDOW));
        }
        // A stream that stops here lacks its `result`, whatever the error was.
        let status = if self.is_stream() { Status::Incomplete } else { Status::Failed };
        self.stop = None;
        self.builder.error(Outcome { status, ..failure });
    }

    pub(super) fn reply(&mut self, reply: Reply, server_work: Option<Box<ServerWork>>) {
        if !self.is_continuation(&reply) {
            // A response that opens its turn has no earlier record to be timed from.
            match self.builder.open_turn() {
                Some(_) => self.builder.assume_request(),
                None => self.begin_turn(None),
            }
            self.stop = None;
        }
        self.has_replied = true;
        let step = self.builder.reply(reply);
        let is_qwen = self.is_qwen();
        let response = self.builder.response_mut(step);
        if let Some(usage) = response.usage.as_mut().filter(|it| it.output_tokens.is_some()) {
            // Claude's API sends the true count together with the stop reason.
            usage.is_output_lower_bound = response.stop_reason.is_none() && !is_qwen;
        }
        server_work.into_iter().for_each(|work| self.server_work(*work, step));
        if !self.is_stream() && self.builder.is_last(step) {
            self.judge_stop_reason(step);
        }
        self.keep_stop();
    }

    /// In a session file, a response that calls no tool is an answer unless its stop reason objects.
    fn judge_stop_reason(&mut self, step: StepId) {
        let response = self.builder.response_mut(step);
        match response.stop_reason.as_deref() {
            Some("end_turn" | "stop_sequence") => {}
            // Many versions leave the reason null on a finished answer.
            None if !response.content.is_empty() => {}
            Some(reason @ ("max_tokens" | "refusal" | FULL_WINDOW)) => {
                let termination = (reason == FULL_WINDOW).then(|| overflow(FULL_WINDOW));
                let failure = Outcome::failed(None, response.stop_reason.clone());
                self.builder.turn().may_end(Outcome { termination, ..failure });
            }
            _ => self.builder.turn().expect_more(),
        }
    }

    /// These calls are answered within the response, so they do not count among its calls.
    fn server_work(&mut self, ServerWork { calls, results, advisors }: ServerWork, step: StepId) {
        self.builder.uses_models(advisors);
        for call in calls {
            // `init` does not list the API's own tools.
            self.tools.iter_mut().for_each(|tools| tools.push(call.name.to_string()));
            self.in_turn().call(call);
        }
        for result in results {
            self.in_turn().result(result);
            self.builder.continue_response(step);
        }
    }
}
