//! How a turn ends: as the recording says, or else by the last thing that happened in it.

use crate::json::Text;
use crate::model::{AssistantStep, Outcome, Status, Step, Usage};

/// What is known of a turn when it ends.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub answer: Option<Text>,
    /// The turn's own totals. Where they have a figure, it replaces the sum of the steps.
    pub totals: Usage,
    /// As recorded. It counts if it is longer than the time from the turn's start to its end.
    pub duration_ms: Option<f64>,
}

impl Ending {
    pub(crate) fn completed(answer: Option<Text>) -> Self {
        Self::new(Status::Completed, answer)
    }

    /// `reply` is the turn's answer only if the turn completed.
    pub(crate) fn new(outcome: impl Into<Outcome>, reply: Option<Text>) -> Self {
        let outcome = outcome.into();
        let answer = reply.filter(|_| outcome.status == Status::Completed);
        Self { outcome, answer, ..Self::default() }
    }
}

impl<T: Into<Outcome>> From<T> for Ending {
    fn from(outcome: T) -> Self {
        Self::new(outcome, None)
    }
}

/// What it means in a format when a turn stops with no recorded ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Endings {
    /// The format records endings, so such a turn is incomplete.
    Recorded,
    /// The turn is complete if it stops at a response that calls no tool.
    Inferred,
    /// As `Inferred`, but the recording is a request to a model, so it is normal to stop short.
    OfRequest,
}

/// The last thing that happened in a turn.
#[derive(Default)]
pub(super) enum Last {
    /// A prompt, a call or a result, after which the model has more to say.
    #[default]
    MoreDue,
    /// The response at this position among the steps, which calls no tool.
    Response(usize),
    /// A model call failed. If the model is asked again, this was only a retry.
    Error(Box<Outcome>),
    /// Something that ends the turn in this way, unless the turn goes on after all.
    Stop(Box<Ending>),
}

impl Last {
    pub(super) fn response(position: usize, response: &AssistantStep) -> Self {
        if response.call_count() == 0 { Self::Response(position) } else { Self::MoreDue }
    }

    /// The ending of a turn that stops here.
    pub(super) fn ending(&self, steps: &[Step], endings: Endings) -> Ending {
        let answer = match self {
            Self::Error(outcome) => return Outcome::clone(outcome).into(),
            Self::Stop(ending) => return Ending::clone(ending),
            Self::Response(at) if endings != Endings::Recorded => steps[*at].assistant(),
            Self::Response(_) | Self::MoreDue => None,
        };
        match answer {
            Some(response) => Ending::completed(Some(response.content.clone())),
            None => Outcome { is_normal_end: endings == Endings::OfRequest, ..Outcome::default() }
                .into(),
        }
    }
}
