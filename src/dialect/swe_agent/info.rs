//! A trajectory's `info`: how the run ended, and what it cost.

use serde::Deserialize;

use crate::json::Text;
use crate::model::{Basis, Category, Outcome, Status, Termination, Usage};

#[derive(Default, Deserialize)]
pub(super) struct Info {
    exit_status: Option<String>,
    pub submission: Option<Text>,
    pub exception_str: Option<Text>,
    pub swe_agent_version: Option<String>,
    pub mini_version: Option<String>,
    model_stats: Option<Stats>,
    config: Option<Config>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Stats {
    tokens_sent: Option<u64>,
    tokens_received: Option<u64>,
    instance_cost: Option<f64>,
    api_calls: Option<u64>,
}

#[derive(Deserialize)]
struct Config {
    agent: Limits,
}

#[derive(Deserialize)]
struct Limits {
    step_limit: u64,
}

impl Info {
    /// `None` while the run goes on. `submitted (exit_cost)` gives `exit_cost`, because it means that
    /// the work so far was handed in after that failure.
    pub(super) fn status(&self) -> Option<&str> {
        let status = self.exit_status.as_deref().filter(|it| !it.is_empty())?;
        let failure = status.strip_prefix("submitted (").and_then(|it| it.strip_suffix(')'));
        Some(failure.unwrap_or(status))
    }

    pub(super) fn is_submitted(&self) -> bool {
        matches!(self.status(), Some("submitted" | "Submitted"))
    }

    /// Replays and models of unknown price record zeros, which stand for no figure.
    pub(super) fn usage(&self) -> Usage {
        let stats = self.model_stats.unwrap_or_default();
        let is_counted = stats.tokens_sent.max(stats.tokens_received) > Some(0);
        let tokens = Usage::of_tokens(stats.tokens_sent, stats.tokens_received);
        let tokens = if is_counted { tokens } else { Usage::default() };
        tokens.with_cost(stats.instance_cost.filter(|&cost| cost > 0.0))
    }

    /// `error` is what the program said as it stopped, which only matters if it failed.
    pub(super) fn outcome(&self, error: Option<Text>) -> Outcome {
        let code = match self.status() {
            None => return Status::Incomplete.into(),
            Some(_) if self.is_submitted() => return Status::Completed.into(),
            Some(code) => code,
        };
        let category = match code {
            "exit_context" => Some(Category::ContextOverflow),
            "exit_format" | "RepeatedFormatError" => Some(Category::ToolErrorBudget),
            "exit_total_execution_time" | "exit_command_timeout" | "TimeExceeded" => {
                Some(Category::Timeout)
            }
            "LimitsExceeded" if self.has_reached_step_limit() => Some(Category::RecursionLimit),
            "LimitsExceeded" | "exit_cost" => Some(Category::Unknown),
            _ => None,
        };
        let error = error.or_else(|| self.exit_status.as_deref().map(Text::from));
        Outcome {
            status: if category == Some(Category::Timeout) {
                Status::TimedOut
            } else {
                Status::Failed
            },
            termination: category.map(|it| Termination::new(it, Basis::Control).with_detail(code)),
            ..Outcome::failed(error, Some(code.into()))
        }
    }

    fn has_reached_step_limit(&self) -> bool {
        let calls = self.model_stats.and_then(|stats| stats.api_calls).unwrap_or(0);
        self.config.as_ref().is_some_and(|config| (1..=calls).contains(&config.agent.step_limit))
    }
}
