//! The events that `gemini -o stream-json` prints.

use serde::Deserialize;

use super::tokens::Tokens;
use super::wording;
use crate::build::{ConversationBuilder, Ending, Reply, StepId};
use crate::json::{Text, Value};
use crate::model::{Basis, Call, Category, Count, Outcome, Status, Termination, ToolStep};

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Event {
    Init {
        session_id: Option<Text>,
        model: Option<String>,
    },
    Message {
        role: Role,
        content: Text,
    },
    ToolUse {
        tool_id: Option<Text>,
        tool_name: Option<Text>,
        parameters: Option<Value>,
    },
    ToolResult {
        tool_id: Option<Text>,
        status: Option<String>,
        output: Option<Value>,
        error: Option<Failure>,
    },
    Error {
        severity: Option<String>,
        message: Option<Text>,
    },
    Result {
        status: Option<String>,
        error: Option<Failure>,
        stats: Option<Stats>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    User,
    Assistant,
}

#[derive(Default, Deserialize)]
pub(super) struct Failure {
    r#type: Option<Text>,
    message: Option<Text>,
    /// In `-o json`, the HTTP status or else the exit code.
    code: Option<u16>,
}

/// The totals of one process, and so of one turn.
#[derive(Default, Deserialize)]
pub(super) struct Stats {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_tokens: Option<u64>,
    cached: Option<u64>,
    duration_ms: Option<f64>,
}

#[derive(Default)]
pub(super) struct Stream {
    model: Option<String>,
    /// The response that text and calls still add to.
    response: Option<StepId>,
    /// The turn's last `error` event, which its `result` need not repeat.
    error: Option<Text>,
}

impl Stream {
    /// Returns the text of a warning.
    pub(super) fn take(&mut self, event: Event, builder: &mut ConversationBuilder) -> Option<Text> {
        match event {
            Event::Init { model, .. } => {
                builder.close_turn();
                *self = Self { model, ..Self::default() };
            }
            Event::Message { role: Role::User, content } => {
                (self.response, self.error) = (None, None);
                builder.prompt(content);
            }
            Event::Message { role: Role::Assistant, content } => {
                let step = self.response(builder);
                builder.continue_response(step).content.push(&content);
            }
            Event::ToolUse { tool_id, tool_name, parameters } => {
                let step = self.response(builder);
                let response = builder.continue_response(step);
                response.tool_call_count = Some(Count::Whole(response.call_count() + 1));
                builder.call(Call::new(tool_name, tool_id, parameters));
            }
            Event::ToolResult { tool_id, status, output, error } => {
                self.response = None;
                let is_error = error.is_some() || status.as_deref() == Some("error");
                let result = error.and_then(|error| error.message).map(Value::from).or(output);
                let step =
                    ToolStep::answering(tool_id, Some(result.unwrap_or("".into())), is_error);
                builder.turn();
                // The output is the command's own here, so no line of it is an exit code.
                builder.result(wording::explain(step, ""));
            }
            Event::Error { severity, message } if severity.as_deref() == Some("warning") => {
                return message;
            }
            Event::Error { message, .. } => {
                self.error = Some(message.unwrap_or_default());
                let failure = Outcome::failed(self.error.clone(), None);
                builder.error(Outcome { status: Status::Incomplete, ..failure });
            }
            Event::Result { status, error, stats } => {
                let has_failed = status.as_deref() == Some("error") || self.error.is_some();
                self.end(builder, error.or(has_failed.then(Failure::default)), stats);
            }
        }
        None
    }

    fn response(&mut self, builder: &mut ConversationBuilder) -> StepId {
        *self.response.get_or_insert_with(|| {
            builder.assume_request();
            builder.reply(Reply { model: self.model.clone(), ..Reply::default() })
        })
    }

    fn end(
        &mut self,
        builder: &mut ConversationBuilder,
        error: Option<Failure>,
        stats: Option<Stats>,
    ) {
        let earlier = self.error.take();
        let outcome = error.map_or(Status::Completed.into(), |error| {
            Failure { message: error.message.or(earlier), ..error }.into_outcome()
        });
        let answer = self.response.take().map(|step| builder.response_mut(step).content.clone());
        let Stats {
            input_tokens: input,
            output_tokens: output,
            total_tokens: total,
            cached,
            duration_ms,
        } = stats.unwrap_or_default();
        let totals = Tokens { input, output, cached, total, tool: None }.into_usage();
        builder.uses_models(&self.model);
        builder.turn();
        builder.end(Ending {
            totals: totals.unwrap_or_default(),
            duration_ms: duration_ms.filter(|&it| it > 0.0),
            ..Ending::new(outcome, answer)
        });
    }
}

impl Failure {
    pub(super) fn into_outcome(self) -> Outcome {
        let status = self.code.filter(|&code| code >= 400).map(|code| code.to_string().into());
        let name = self.r#type.filter(|name| name.as_str() != "Error");
        let mut outcome = Outcome::failed(self.message, name.clone().or(status));
        match name.as_deref() {
            Some("FatalCancellationError") => outcome.status = Status::Cancelled,
            Some(name @ "FatalTurnLimitedError") => {
                let limit = Termination::new(Category::RecursionLimit, Basis::Control);
                outcome.termination = Some(limit.with_detail(name));
            }
            Some("FatalAuthenticationError") => {
                outcome.likely_category = Some(Category::AuthFailed)
            }
            Some("FatalToolExecutionError") => outcome.likely_category = Some(Category::ToolError),
            _ => {}
        }
        outcome
    }
}
