//! The reason that a dump records for a turn's end, in `termination.json` or on the screen.

use serde::Deserialize;

use super::fields::{recorded_reason, status_by_reason};
use crate::build::{ConversationBuilder, Ending};
use crate::json::{self, Value};
use crate::model::{Category, Outcome, Status};
use crate::place::Place;

#[derive(Deserialize)]
pub(in crate::dialect) struct RecordedEnding {
    #[serde(default, deserialize_with = "json::present")]
    reason: Option<Value>,
}

impl RecordedEnding {
    /// Overrules what the rest of the dump implies for the open turn.
    pub(super) fn apply(self, place: Place, builder: &mut ConversationBuilder) {
        let Some(reason) = recorded_reason(self.reason.as_ref()) else { return };
        let shown = builder.open_turn().map(|turn| turn.ending().outcome).unwrap_or_default();
        let status = reason.as_ref().map_or(shown.status, |reason| {
            use Category::{Completed, ContentRefusal, OutputTruncated};
            status_by_reason(reason).unwrap_or(match reason.category {
                Completed | ContentRefusal | OutputTruncated => Status::Completed,
                _ => Status::Failed,
            })
        });
        if !builder.has_turns() && status.is_aborted() {
            // A failure is kept even if the turn that it ended is not in the dump.
            builder.at(&place).prompt_or_derive(None);
        }
        let Some(turn) = builder.open_turn() else { return };
        let place = if status == shown.status { turn.end_place().clone() } else { place };
        let errors = Some((shown.error, shown.raw_error)).filter(|_| status != Status::Completed);
        let (error, raw_error) = errors.unwrap_or_default();
        let outcome = Outcome {
            error,
            raw_error,
            termination: reason,
            is_termination_recorded: true,
            ..status.into()
        };
        turn.end(Ending::new(outcome, turn.inferred_ending().answer), &place.into());
    }
}
