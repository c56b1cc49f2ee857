//! A run failed outside any turn, such as while starting.

use super::Sighting;
use crate::analysis::blame::blame;
use crate::model::Outcome;

pub(super) const ID: &str = "run-failed";

pub(super) fn check(outcome: &Outcome) -> Sighting {
    Sighting::of_failure("The run failed outside any turn", outcome, blame(outcome.category()))
}
