//! How a run ended, by the engine's `acpx.result` or `acpx.error`.

use serde::Deserialize;

use crate::json::Text;
use crate::model::{Category, Outcome, Phase, Status};

const TIMEOUT_MESSAGE: &str = "Run exceeded the adapter execution timeout";

/// An `acpx.error`. One that closes a turn has a `summary`; one that was thrown has a `phase`, a
/// `category` and the error's name.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Failure {
    message: Option<Text>,
    summary: Option<Text>,
    phase: Option<String>,
    category: Option<String>,
    error_name: Option<Text>,
    acp_code: Option<Text>,
}

impl Failure {
    /// The most telling of its codes. The categories `runtime` and `protocol` tell nothing.
    fn code(&self) -> Option<Text> {
        if self.category.as_deref() == Some("auth") {
            return Some("acpx_auth_required".into());
        }
        // For a value that is no error, the engine gives its JavaScript type as the name.
        let name = self.error_name.clone().filter(|name| {
            name.as_str() != "Error" && name.starts_with(|first: char| first.is_ascii_uppercase())
        });
        let lost = self.summary.clone().filter(|summary| summary.as_str() == "duplex_channel_lost");
        self.acp_code.clone().or(name).or(lost)
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        // A run that timed out can have the summary `completed` or `cancelled`.
        let outcome = if failure.message.as_ref().is_some_and(|it| it.starts_with(TIMEOUT_MESSAGE))
        {
            Status::TimedOut.into()
        } else if failure.summary.as_deref() == Some("cancelled") {
            Status::Cancelled.into()
        } else {
            let phase = failure.phase.as_deref().map_or(Phase::Turn, phase_named);
            Self { phase: Some(phase), ..Self::failed(None, failure.code()) }
        };
        Self { error: failure.message, ..outcome }
    }
}

/// The engine reports a result whatever reason the agent gave for stopping.
pub(super) fn finished(stop_reason: Option<Text>) -> Outcome {
    let likely_category = match stop_reason.as_deref() {
        None | Some("" | "end_turn" | "completed" | "stop") => None,
        Some("cancelled") => Some(Category::Cancelled),
        Some(_) => Some(Category::Unknown),
    };
    Outcome { stop_reason, likely_category, ..Status::Completed.into() }
}

pub(super) fn phase_named(name: &str) -> Phase {
    match name {
        "prepare_turn" | "create_runtime" | "ensure_session" | "configure_session" => {
            Phase::PrepareTurn
        }
        _ => Phase::Turn,
    }
}
