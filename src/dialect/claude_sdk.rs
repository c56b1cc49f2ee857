//! Records of the Claude Agent SDK, which Claude Code writes and guuey passes on.

use serde::Deserialize;

use super::content::Content;
use super::provider::AnthropicUsage;
use crate::build::Ending;
use crate::json::{Text, Value};
use crate::matching::starts_with_any;
use crate::model::{
    Basis, Call, Category, Outcome, Status, Termination, ToolFault, ToolKind, UnavailableServer,
    Usage,
};

/// The model name on a message that the SDK wrote itself, such as an error.
pub(super) const SYNTHETIC: &str = "<synthetic>";

/// The stop reason of a response that filled the context window.
pub(super) const FULL_WINDOW: &str = "model_context_window_exceeded";

/// How Qwen Code, which writes these records too, begins the text of a failed request.
pub(super) const QWEN_ERROR: &str = "[API Error: ";

#[derive(Deserialize)]
pub(super) struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
    pub stop_reason: Option<Text>,
    pub usage: Option<AnthropicUsage>,
}

/// A stream's `result` record, which says how a turn ended.
#[derive(Deserialize)]
pub(super) struct RunResult {
    pub subtype: Option<Text>,
    terminal_reason: Option<String>,
    pub stop_reason: Option<Text>,
    #[serde(default)]
    pub is_error: bool,
    pub errors: Option<Vec<Text>>,
    /// Qwen Code has this in place of the list.
    error: Option<Box<ErrorDetail>>,
    total_cost_usd: Option<f64>,
    usage: Option<AnthropicUsage>,
    duration_ms: Option<f64>,
    pub result: Option<Text>,
    pub permission_denials: Option<Vec<Denial>>,
    /// The Action's job log has this in place of the list.
    pub permission_denials_count: Option<u64>,
    structured_output: Option<Value>,
    /// Set if the prompt never reached the model.
    prompt_ending: Option<Box<PromptEnding>>,
    /// How often the model was asked.
    pub num_turns: Option<u64>,
    /// The name of the slash command that the turn consisted of.
    pub local_command: Option<Text>,
    pub result_index: Option<u64>,
}

#[derive(Deserialize)]
struct ErrorDetail {
    message: Text,
}

#[derive(Deserialize)]
struct PromptEnding {
    kind: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Denial {
    pub tool_use_id: Option<Text>,
}

/// An item of `mcp_servers` in a stream's `init` record.
#[derive(Deserialize)]
pub(super) struct ServerStatus {
    name: Option<Text>,
    status: Option<String>,
    error: Option<Text>,
}

/// A server that is still connecting, or was switched off, is not among these.
pub(super) fn unavailable_servers(servers: Option<Vec<ServerStatus>>) -> Vec<UnavailableServer> {
    let unavailable = |ServerStatus { name, status, error }| match status?.as_str() {
        "failed" => Some(UnavailableServer::failed(name?, error)),
        "needs-auth" => needing_login(name?),
        _ => None,
    };
    servers.into_iter().flatten().filter_map(unavailable).collect()
}

/// Every run lists the connectors of the user's account, whether or not anyone has set them up.
pub(super) fn needing_login(name: Text) -> Option<UnavailableServer> {
    (!name.starts_with("claude.ai ")).then(|| UnavailableServer::needing_login(name))
}

impl RunResult {
    pub(super) fn totals(&self) -> Usage {
        Usage::from(self.usage.unwrap_or_default()).with_cost(self.total_cost_usd)
    }

    /// Removes the token counts from the totals.
    pub(super) fn take_tokens(&mut self) -> Usage {
        self.usage.take().unwrap_or_default().into()
    }

    /// The model's closing answer, if the turn ended with one.
    pub(super) fn answer(&self) -> Option<&Text> {
        let is_answer = !self.is_error && self.stop_reason.as_deref() != Some("tool_use");
        self.result.as_ref().filter(|text| is_answer && !text.trim().is_empty())
    }

    /// The model ended the turn without a word.
    pub(super) fn is_empty_response(&self) -> bool {
        self.stop_reason.as_deref() == Some("end_turn")
            && self.structured_output.is_none()
            && self.result.as_ref().is_some_and(|text| text.trim().is_empty())
    }

    /// `last` is the API error or the hook's notice that came just before, which has details that a
    /// result lacks.
    pub(super) fn into_ending(mut self, last: Outcome) -> Ending {
        let outcome = self.outcome(last);
        let totals = self.totals();
        let is_stopped = outcome.termination.is_some();
        // A stopped turn has a notice or nothing in place of an answer.
        self.result.take_if(|text| is_stopped && (text.is_empty() || self.num_turns == Some(0)));
        let structured = self.structured_output.map(Value::into_text);
        let answer = match self.result {
            Some(text) if !text.is_empty() => Some(text),
            empty => structured.or(empty),
        };
        let outcome = Outcome { stop_reason: self.stop_reason, ..outcome };
        Ending { totals, duration_ms: self.duration_ms, ..Ending::new(outcome, answer) }
    }

    fn outcome(&self, last: Outcome) -> Outcome {
        let reason = self.terminal_reason.as_deref().filter(|&reason| reason != "completed");
        let subtype = self.subtype.as_deref().filter(|&subtype| subtype != "success");
        let stop_reason = self.stop_reason.as_deref();
        let repeats_error =
            last.error_code.is_some() && last.error.is_some() && last.error == self.result;
        if matches!(reason, Some("aborted_streaming" | "aborted_tools")) {
            Status::Cancelled.into()
        } else if self.is_error
            || repeats_error
            || self.result.as_ref().is_some_and(|text| text.starts_with(QWEN_ERROR))
            || subtype.is_some_and(|subtype| subtype.starts_with("error"))
            || reason.is_some_and(|reason| FAILURES.contains(&reason))
        {
            self.failure(last)
        } else if [reason, stop_reason].contains(&Some("tool_deferred")) {
            Status::Paused.into()
        } else if let Some(PromptEnding { kind }) = self.prompt_ending.as_deref() {
            let kind = kind.as_deref().unwrap_or("prompt_ending");
            stopped(category_of(kind), kind, last.error.or_else(|| self.result.clone()))
        } else if let Some(word) =
            reason.or(subtype).or(stop_reason.filter(|&it| it == FULL_WINDOW))
        {
            stopped(category_of(word), word, last.error)
        } else if last.category() == Some(Category::ApprovalStop) {
            last
        } else {
            Status::Completed.into()
        }
    }

    fn failure(&self, last: Outcome) -> Outcome {
        let unless_empty = |text: &Text| !text.is_empty();
        let errors = self.errors.clone().map(|it| Text::join(it, "\n")).filter(unless_empty);
        let errors = errors.or_else(|| Some(self.error.as_ref()?.message.clone()));
        let reason = self.terminal_reason.as_deref().unwrap_or_default();
        let mut failure = match self.subtype.clone().filter(|it| it.starts_with("error")) {
            Some(subtype) => Outcome::failed(errors.or(Some(subtype.clone())), Some(subtype)),
            None => {
                let error = self.result.clone().filter(unless_empty).or(errors).or(last.error);
                // Unless it is marked as an error, only the reason says that the turn failed.
                let code = last
                    .error_code
                    .or((!self.is_error && !reason.is_empty()).then(|| reason.into()));
                Outcome { likely_category: last.likely_category, ..Outcome::failed(error, code) }
            }
        };
        failure.termination =
            last.termination.filter(|it| it.category == Category::ContextOverflow);
        match category_of(reason) {
            Category::ContextOverflow => failure.termination = Some(overflow(reason)),
            Category::Unknown => {}
            likely => failure.likely_category = Some(likely),
        }
        failure
    }
}

/// The values of `terminal_reason` that mean a failure, whatever the other keys say.
#[rustfmt::skip]
const FAILURES: [&str; 12] = [
    "api_error", "blocking_limit", "budget_exhausted", "image_error", "malformed_tool_use_exhausted",
    "max_turns", "model_error", "prompt_too_long", "rapid_refill_breaker",
    "structured_output_retry_exhausted", "tool_deferred_unavailable", "turn_setup_failed",
];

/// The kind of ending that a `terminal_reason`, a `prompt_ending` or a stop reason names.
fn category_of(word: &str) -> Category {
    match word {
        "blocking_limit" | "prompt_too_long" | "rapid_refill_breaker" | FULL_WINDOW => {
            Category::ContextOverflow
        }
        "five_hour_line_reached" => Category::RateLimited,
        "image_error" => Category::InvalidRequest,
        _ if word.contains("hook") => Category::ApprovalStop,
        _ => Category::Unknown,
    }
}

/// A turn that ended with no error, but not because the model had finished.
pub(super) fn stopped(category: Category, word: &str, notice: Option<Text>) -> Outcome {
    Outcome {
        termination: Some(Termination::new(category, Basis::Control).with_detail(word)),
        error: notice.filter(|notice| !notice.is_empty()),
        ..Status::Completed.into()
    }
}

pub(super) fn overflow(word: &str) -> Termination {
    Termination::new(Category::ContextOverflow, Basis::Error).with_detail(word)
}

/// When an API error ends a sub-agent, its caller can get the error's text as an ordinary result.
pub(super) fn sub_agent_fault(call: &Call, result: Option<&Value>) -> Option<ToolFault> {
    (is_api_error(result?.as_str()) && call.kind() == ToolKind::SubAgent)
        .then_some(ToolFault::Failed)
}

fn is_api_error(text: &str) -> bool {
    const LEADS: &[&str] =
        &["API Error: ", "API Error (", "Agent terminated early due to an API error"];
    /// An answer could begin like these, so they count only as a whole line, or before a hint.
    const MESSAGES: &[&str] = &[
        "Claude AI usage limit reached",
        "Credit balance is too low",
        "Invalid API key",
        "Not logged in",
        "Prompt is too long",
        "Request timed out",
        "You're out of extra usage",
    ];
    let message = || text.split(['\n', '·', '|']).next().unwrap_or_default().trim_end();
    starts_with_any(text, LEADS)
        || (starts_with_any(text, MESSAGES) && MESSAGES.contains(&message()))
        || (text.starts_with("You've hit your ") && message().ends_with(" limit"))
}
