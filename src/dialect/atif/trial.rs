//! Harbor's `result.json`, the only record of how a trajectory's run ended.

use serde::Deserialize;

use crate::json::Text;
use crate::model::{Outcome, Phase, Status};
use crate::place::Place;

pub(super) struct Trial {
    pub place: Place,
    pub exception: Option<Exception>,
}

#[derive(Deserialize)]
pub(super) struct Exception {
    exception_type: Option<Text>,
    exception_message: Option<Text>,
}

impl Trial {
    /// How the agent's run ended and where that is recorded, if it ended badly.
    pub(super) fn into_failure(self) -> Option<(Outcome, Place)> {
        let Exception { exception_type, exception_message } = self.exception?;
        let (status, phase) = match exception_type.as_deref().unwrap_or_default() {
            "AgentTimeoutError" => (Status::TimedOut, None),
            "AgentSetupTimeoutError" | "EnvironmentStartTimeoutError" => {
                (Status::TimedOut, Some(Phase::PrepareTurn))
            }
            name if name.contains("Cancel") => (Status::Cancelled, None),
            // The verifier runs once the agent is done.
            name if name.starts_with("Verifier") => return None,
            _ => (Status::Failed, None),
        };
        let outcome = Outcome {
            phase: phase.or(Some(Phase::Turn)),
            error: exception_message,
            error_code: exception_type,
            ..status.into()
        };
        Some((outcome, self.place))
    }
}
