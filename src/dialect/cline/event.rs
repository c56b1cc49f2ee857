//! One record of a task's screen, and what it means.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::message::{ModelInfo, settled};
use crate::build::{Stamp, Time};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::{self, Flaw, Peek, Text, Value};
use crate::model::{Basis, Category, Outcome, Status, Termination, Usage};

/// What is said of tools, which the history tells in full, and of the program's own housekeeping.
#[rustfmt::skip]
const PASSED_OVER: [&str; 44] = [
    "act_mode_respond", "api_req_rate_limit_wait", "api_req_rate_limited", "browser_action",
    "browser_action_launch", "browser_action_result", "browser_session_status", "checkpoint_created",
    "checkpoint_saved", "clineignore_error", "codebase_search_result", "command", "command_output",
    "command_permission_denied", "condense_context", "condense_context_error",
    "conditional_rules_applied", "diff_error", "error", "generate_explanation", "hook", "hook_output",
    "hook_output_stream", "hook_status", "image", "info", "load_mcp_documentation",
    "mcp_notification", "mcp_server_request_started", "mcp_server_response", "rooignore_error",
    "shell_integration_warning", "shell_integration_warning_with_suggestion",
    "sliding_window_truncation", "subagent", "subtask_result", "task_progress", "task_started",
    "too_many_tools_warning", "tool", "use_mcp_server", "use_subagents", "user_edit_todos",
    "user_feedback_diff",
];

/// The questions that stop the task until a call, or more work, is allowed.
#[rustfmt::skip]
const APPROVALS: [&str; 10] = [
    "auto_approval_max_req_reached", "browser_action_launch", "command", "condense", "new_task",
    "report_bug", "summarize_task", "tool", "use_mcp_server", "use_subagents",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    ts: Option<i64>,
    r#type: String,
    say: Option<String>,
    ask: Option<String>,
    text: Option<Text>,
    model_info: Option<ModelInfo>,
    /// It was still being streamed.
    #[serde(default)]
    partial: bool,
    #[serde(default)]
    is_answered: bool,
}

pub(super) struct Entry {
    pub stamp: Stamp,
    pub is_partial: bool,
    pub event: Event,
}

pub(super) enum Event {
    Task(Text),
    Feedback(Text),
    Text(Text),
    Reasoning(Text),
    Request {
        model: Option<String>,
        usage: Option<Usage>,
        outcome: Option<Outcome>,
    },
    /// Tokens of no request that is shown.
    Tokens(Option<Usage>),
    /// `choice` is the option that the user picked in reply.
    Answer {
        text: Text,
        choice: Option<Text>,
    },
    Failure(Outcome),
    /// The user had the failed request sent again.
    Resent,
    /// The program is about to send a request again, after this error.
    Retry(Option<Text>),
    Approval {
        is_waiting: bool,
    },
    /// The task was left or reopened.
    Resumption,
    /// The user is asked for the next prompt.
    Idle,
    Other,
    Unknown(UnknownKind),
}

/// The JSON in the text of a request's record.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    tokens_in: Option<u64>,
    tokens_out: Option<u64>,
    cache_reads: Option<u64>,
    cache_writes: Option<u64>,
    cost: Option<f64>,
    cancel_reason: Option<Text>,
    streaming_failed_message: Option<Text>,
}

#[derive(Default, Deserialize)]
struct Question {
    #[serde(alias = "response")]
    question: Option<Text>,
    selected: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Error {
    #[serde(alias = "errorMessage")]
    message: Option<Text>,
    code: Option<Value>,
    status: Option<u16>,
    /// The program has given up retrying.
    #[serde(default)]
    failed: bool,
}

/// A quick test of a value that may be cut off.
pub(super) fn may_be_record(value: Peek) -> bool {
    value.get("say").is_string() || value.get("ask").is_string()
}

pub(super) fn is_record(value: Peek) -> bool {
    let kind = value.get("type").str().filter(|kind| matches!(*kind, "say" | "ask"));
    kind.is_some_and(|kind| value.get(kind).is_string()) && value.has("ts")
}

pub(super) fn parse(record: Record) -> Result<Option<Entry>, Flaw> {
    let shown: Shown = record.parse()?;
    let (stamp, is_partial) = (Stamp::new(record.place(), shown.ts.map(Time)), shown.partial);
    Ok(Some(Entry { stamp, is_partial, event: shown.into_event(record.peek()) }))
}

impl Shown {
    fn into_event(self, record: Peek) -> Event {
        let text = self.text.unwrap_or_default();
        let is_question = self.r#type == "ask";
        let kind = if is_question { self.ask } else { self.say }.unwrap_or(self.r#type);
        let answer = |text: &str, choice| match text.trim() {
            "" => Event::Idle,
            _ if self.partial => Event::Text(text.into()),
            text => Event::Answer { text: text.into(), choice },
        };
        match kind.as_str() {
            "task" => Event::Task(text),
            "user_feedback" => Event::Feedback(text),
            "text" => Event::Text(text),
            "reasoning" => Event::Reasoning(text),
            "api_req_started" => {
                let request: Request = decode(&text);
                let model = self.model_info.map(|model| model.id);
                Event::Request { model, usage: request.usage(), outcome: request.into_outcome() }
            }
            "api_req_finished" | "api_req_deleted" | "deleted_api_reqs" | "subagent_usage" => {
                Event::Tokens(decode::<Request>(&text).usage())
            }
            "completion_result" => answer(text.strip_suffix("HAS_CHANGES").unwrap_or(&text), None),
            "followup" | "plan_mode_respond" | "plan_mode_response" => {
                let Question { question, selected } = decode(&text);
                answer(&question.unwrap_or(text), selected)
            }
            "api_req_failed" => Event::Failure(failure(text)),
            "mistake_limit_reached" => Event::Failure(Outcome {
                termination: Some(
                    Termination::new(Category::ToolErrorBudget, Basis::Control).with_detail(kind),
                ),
                ..failure(text)
            }),
            "api_req_retried" => Event::Resent,
            "error_retry" => match decode(&text) {
                Error { failed: true, .. } => Event::Other,
                Error { message, .. } => Event::Retry(message.and_then(|it| failure(it).error)),
            },
            // Roo Code also announces the pauses that its user has set between requests like this.
            "api_req_retry_delayed" if text.starts_with("Rate limiting for") => Event::Other,
            "api_req_retry_delayed" => Event::Retry(Some(text)),
            "resume_task" | "resume_completed_task" => Event::Resumption,
            "command_output" if is_question => Event::Approval { is_waiting: false },
            kind if is_question && APPROVALS.contains(&kind) => {
                // A sub-task of Roo Code ends by asking whether to go back to its parent.
                let is_over = Peek::new(text.as_bytes()).get("tool").str() == Some("finishTask");
                Event::Approval { is_waiting: !(self.partial || self.is_answered || is_over) }
            }
            kind if PASSED_OVER.contains(&kind) => Event::Other,
            kind => Event::Unknown(UnknownKind::new(kind, record)),
        }
    }
}

impl Request {
    fn usage(&self) -> Option<Usage> {
        let tokens = Usage::of_tokens(self.tokens_in, self.tokens_out);
        settled(tokens.with_cache(self.cache_reads, self.cache_writes).with_cost(self.cost))
    }

    fn into_outcome(self) -> Option<Outcome> {
        Some(match self.cancel_reason? {
            reason if &*reason == "user_cancelled" => Status::Cancelled.into(),
            reason => failure(self.streaming_failed_message.unwrap_or(reason)),
        })
    }
}

/// `text` is the error's message, or JSON that holds it.
fn failure(text: Text) -> Outcome {
    let Error { message, code, status, .. } = decode(&text);
    let message = Some(message.unwrap_or(text)).filter(|message| !message.is_empty());
    Outcome {
        stop_reason: status.map(|status| status.to_string().into()),
        ..Outcome::failed(message, code.map(Value::into_text))
    }
}

fn decode<T: DeserializeOwned + Default>(text: &str) -> T {
    json::parse(text.as_bytes()).unwrap_or_default()
}
