//! What the HTTP API says about a run.

use serde::Deserialize;

use super::acpx::Breakdown;
use super::ending::phase_named;
use crate::build::Time;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Peek, Text};
use crate::model::{Outcome, Phase, Status, Usage};

/// A byte range of a run's log.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page {
    pub run_id: String,
    pub content: String,
    /// Where it ends, if more follows.
    pub next_offset: Option<u64>,
    /// Its file is cut off, so it may lack its end and its offset.
    #[serde(skip)]
    pub is_cut_off: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunEvent {
    pub run_id: String,
    pub created_at: Option<Time>,
    event_type: String,
    payload: Option<Payload>,
}

#[derive(Deserialize)]
struct Payload {
    prompt: Option<Text>,
}

impl RunEvent {
    pub(super) fn into_prompt(self) -> Option<Text> {
        self.payload?.prompt.filter(|_| self.event_type == "adapter.invoke")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunRecord {
    pub id: String,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    pub session_id_after: Option<Text>,
    status: RunStatus,
    error: Option<Text>,
    error_code: Option<Text>,
    usage_json: Option<RunUsage>,
    result_json: Option<RunResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RunStatus {
    Succeeded,
    Failed,
    TimedOut,
    Cancelled,
    Interrupted,
    #[serde(alias = "queued", alias = "scheduled_retry")]
    Running,
    #[serde(rename = "$unknown")]
    Unknown(String),
}

/// The server has already worked out this run's share.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunUsage {
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cost_usd: Option<f64>,
    usage_source: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize)]
struct RunResult {
    summary: Option<Text>,
    phase: Option<String>,
    usage: Option<Breakdown>,
}

impl RunRecord {
    /// `None` while the run is queued or running.
    pub(super) fn final_status(&self) -> Option<Status> {
        match self.status {
            RunStatus::Succeeded => Some(Status::Completed),
            RunStatus::Failed => Some(Status::Failed),
            RunStatus::TimedOut => Some(Status::TimedOut),
            RunStatus::Cancelled => Some(Status::Cancelled),
            RunStatus::Interrupted => Some(Status::Incomplete),
            RunStatus::Running | RunStatus::Unknown(_) => None,
        }
    }

    pub(super) fn unknown_status(&self) -> Option<UnknownKind> {
        let RunStatus::Unknown(status) = &self.status else { return None };
        Some(UnknownKind::new(&format!("run result {status}"), Peek::default()))
    }

    /// The final status that the server recorded, with the details that only the log has.
    pub(super) fn overrule(&self, logged: Outcome) -> Outcome {
        let Some(status) = self.final_status() else { return logged };
        let own_phase = self.result_json.as_ref().and_then(|result| result.phase.as_deref());
        let reached = if self.started_at.is_some() { Phase::Turn } else { Phase::PrepareTurn };
        let phase = logged.phase.or(own_phase.map(phase_named)).unwrap_or(reached);
        let agreed = if logged.status == status { logged } else { status.into() };
        Outcome {
            phase: Some(phase),
            error: self.error.clone().or(agreed.error),
            error_code: self.error_code.clone(),
            // A wrapped CLI's own code, such as a turn limit, says more than `adapter_failed`.
            stop_reason: agreed.error_code.or(agreed.stop_reason),
            ..agreed
        }
    }

    pub(super) fn usage(&self) -> Usage {
        let Some(usage) = &self.usage_json else { return Usage::default() };
        let is_raw_per_run = usage.usage_source.as_deref() != Some("session_delta");
        let raw = self.result_json.as_ref().and_then(|it| it.usage).filter(|_| is_raw_per_run);
        Usage::of_tokens(usage.input_tokens, usage.output_tokens)
            .with_cache(usage.cached_input_tokens, raw.and_then(|raw| raw.cached_write_tokens))
            .with_cache_reads_apart()
            .with_cost(usage.cost_usd)
    }

    pub(super) fn model(&self) -> Option<&str> {
        self.usage_json.as_ref()?.model.as_deref().filter(|&model| model != "unknown")
    }

    pub(super) fn summary(&self) -> Option<Text> {
        self.result_json.as_ref()?.summary.clone()
    }
}
