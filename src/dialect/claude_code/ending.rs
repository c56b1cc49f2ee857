//! How a turn ended. A stream says so; in a session file the last thing that happened decides.

use serde::Deserialize;

use super::record::{ApiError, Tokens};
use crate::json::Text;
use crate::model::{AssistantStep, Outcome, Status, ToolStep, TurnEnd, Usage};

/// A stream's `result` record.
#[derive(Deserialize)]
pub(super) struct RunResult {
    subtype: Option<Text>,
    terminal_reason: Option<String>,
    stop_reason: Option<Text>,
    #[serde(default)]
    is_error: bool,
    errors: Option<Vec<Text>>,
    total_cost_usd: Option<f64>,
    usage: Option<Tokens>,
    pub result: Option<Text>,
    pub duration_ms: Option<f64>,
    pub permission_denials: Option<Vec<Denial>>,
}

#[derive(Deserialize)]
pub(super) struct Denial {
    pub tool_use_id: Option<Text>,
}

impl RunResult {
    /// `last_error` is the API error that came just before, which has the code that a result lacks.
    pub(super) fn into_end(self, last_error: ApiError) -> TurnEnd {
        let cost = Usage { cost_usd: self.total_cost_usd, ..Usage::default() };
        let totals = self.usage.unwrap_or_default().at_least(cost);
        let unless_empty = |text: &Text| !text.is_empty();
        let errors = self.errors.map(|errors| Text::join(errors, "\n")).filter(unless_empty);
        let is_aborted =
            matches!(self.terminal_reason.as_deref(), Some("aborted_streaming" | "aborted_tools"));
        let end = match self.subtype {
            _ if is_aborted => ended(Status::Cancelled),
            Some(subtype) if subtype.starts_with("error_") => {
                failed(errors.or_else(|| Some(subtype.clone())), Some(subtype))
            }
            _ if self.is_error => {
                let error = self.result.filter(unless_empty).or(errors).or(last_error.message);
                failed(error, last_error.code)
            }
            _ => completed(self.result),
        };
        TurnEnd { totals, outcome: Outcome { stop_reason: self.stop_reason, ..end.outcome }, ..end }
    }
}

/// The end that a response makes if nothing follows it. `None` if more was due.
pub(super) fn of_response(response: &AssistantStep) -> Option<TurnEnd> {
    let answer = || completed(Some(response.content.clone()));
    match response.stop_reason.as_deref() {
        _ if response.tool_call_count != Some(0.0) => None,
        Some("end_turn" | "stop_sequence") => Some(answer()),
        // Many versions leave the reason null on a finished answer.
        None if !response.content.is_empty() => Some(answer()),
        Some("max_tokens" | "refusal") => Some(failed(None, response.stop_reason.clone())),
        _ => None,
    }
}

/// A stream may omit a sub-agent's closing answer, but the parent's call returns it.
pub(super) fn of_sub_agent(returned: &ToolStep) -> TurnEnd {
    let text = returned.result.as_ref().map(|result| result.as_str().into());
    if returned.is_error { failed(text, None) } else { completed(text) }
}

pub(super) fn ended(status: Status) -> TurnEnd {
    TurnEnd { outcome: status.into(), ..TurnEnd::default() }
}

pub(super) fn failed(error: Option<Text>, error_code: Option<Text>) -> TurnEnd {
    TurnEnd {
        outcome: Outcome { error, error_code, ..Status::Failed.into() },
        ..TurnEnd::default()
    }
}

fn completed(final_answer: Option<Text>) -> TurnEnd {
    TurnEnd { final_answer, ..ended(Status::Completed) }
}
