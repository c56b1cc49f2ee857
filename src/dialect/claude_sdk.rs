//! Records of the Claude Agent SDK, which Claude Code writes and guuey passes on.

use serde::Deserialize;

use super::content::Content;
use super::provider::AnthropicUsage;
use crate::build::Ending;
use crate::json::Text;
use crate::model::{Outcome, Status, Usage};

/// The model name on a message that the SDK wrote itself, such as an error.
pub(super) const SYNTHETIC: &str = "<synthetic>";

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
    total_cost_usd: Option<f64>,
    usage: Option<AnthropicUsage>,
    duration_ms: Option<f64>,
    pub result: Option<Text>,
    pub permission_denials: Option<Vec<Denial>>,
}

#[derive(Deserialize)]
pub(super) struct Denial {
    pub tool_use_id: Option<Text>,
}

impl RunResult {
    pub(super) fn totals(&self) -> Usage {
        Usage::from(self.usage.unwrap_or_default()).with_cost(self.total_cost_usd)
    }

    /// `last_error` is the API error that came just before, which has the code that a result lacks.
    pub(super) fn into_ending(mut self, last_error: Outcome) -> Ending {
        let totals = self.totals();
        let unless_empty = |text: &Text| !text.is_empty();
        let errors = self.errors.map(|errors| Text::join(errors, "\n")).filter(unless_empty);
        let is_aborted =
            matches!(self.terminal_reason.as_deref(), Some("aborted_streaming" | "aborted_tools"));
        let outcome = match self.subtype {
            _ if is_aborted => Status::Cancelled.into(),
            Some(subtype) if subtype.starts_with("error_") => {
                Outcome::failed(errors.or_else(|| Some(subtype.clone())), Some(subtype))
            }
            _ if self.is_error => {
                let error = self.result.take().filter(unless_empty).or(errors);
                Outcome::failed(error.or(last_error.error), last_error.error_code)
            }
            _ => Status::Completed.into(),
        };
        Ending {
            totals,
            duration_ms: self.duration_ms,
            ..Ending::new(Outcome { stop_reason: self.stop_reason, ..outcome }, self.result)
        }
    }
}
