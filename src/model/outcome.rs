//! How a turn ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Termination};
use crate::json::Text;

/// How a turn ended, as the recording tells it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The ending in one word.
    pub status: Status,
    /// How far a failed, timed-out or cancelled turn had got.
    pub phase: Option<Phase>,
    /// The error as it was recorded.
    pub error: Option<Text>,
    /// The original error, where the producer reworded it.
    pub raw_error: Option<Text>,
    /// The recorded code or type of the error.
    pub error_code: Option<Text>,
    /// Why it ended. `None` if nothing classified the ending.
    pub termination: Option<Termination>,
    /// `termination` is the source's own, even if it is `None`, and is not derived again.
    pub(crate) is_termination_recorded: bool,
    /// Why the agent stopped, where that is recorded for the turn: `max-iterations`, `end_turn`.
    pub(crate) stop_reason: Option<Text>,
    /// What the dialect takes the error for, should its text match nothing.
    pub(crate) likely_category: Option<Category>,
    /// The format normally stops like this, so being incomplete is no fault.
    pub(crate) is_normal_end: bool,
}

/// A turn's ending in one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// The agent answered.
    Completed,
    /// An error ended it.
    Failed,
    /// A time limit ended it.
    TimedOut,
    /// Someone stopped it.
    Cancelled,
    /// It waits for a person, and can go on.
    Paused,
    /// The recording just stops.
    #[default]
    Incomplete,
}

/// How far a turn had got when it was ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// The model had not been asked yet.
    PrepareTurn,
    /// The turn was under way.
    Turn,
}

impl Status {
    /// The word that `analysis.json` uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::TimedOut => "timed-out",
            Self::Cancelled => "cancelled",
            Self::Paused => "paused",
            Self::Incomplete => "incomplete",
        }
    }

    /// Failed, timed out or cancelled: the statuses that have a [`Phase`].
    pub(crate) fn is_aborted(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut | Self::Cancelled)
    }
}

impl Outcome {
    /// A failure of a turn that was under way.
    pub(crate) fn failed(error: Option<Text>, error_code: Option<Text>) -> Self {
        Self { error, error_code, ..Status::Failed.into() }
    }

    /// The best account of the error: the original where there is one.
    pub(crate) fn best_error(&self) -> Option<&Text> {
        self.raw_error.as_ref().or(self.error.as_ref())
    }

    pub(crate) fn category(&self) -> Option<Category> {
        self.termination.as_ref().map(|termination| termination.category)
    }
}

/// An outcome with no details. One that needs a phase gets [`Phase::Turn`].
impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        Self { status, phase: status.is_aborted().then_some(Phase::Turn), ..Self::default() }
    }
}
