//! How a failed run's writes differ from those of the passing runs of its task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Finding, RuleId};

/// A write that no passing run made, one with other arguments than theirs, or the lack of one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Difference {
    Extra,
    Changed,
    Missing,
}

impl Difference {
    pub(super) fn of(finding: &Finding) -> Option<Self> {
        match (finding.rule_id, finding.variant) {
            (RuleId::DiffersFromGood, "extra") => Some(Self::Extra),
            (RuleId::DiffersFromGood, "changed") => Some(Self::Changed),
            (RuleId::DiffersFromGood, "missing") => Some(Self::Missing),
            _ => None,
        }
    }

    /// The title of a group, whose messages share only the tool, as each quotes its own arguments.
    pub(super) fn title(self, tool: &str) -> String {
        match self {
            Self::Extra => format!("{tool} made a write that no passing run made"),
            Self::Changed => format!("{tool} had other arguments than in passing runs"),
            Self::Missing => format!("{tool} did not make a write that every passing run made"),
        }
    }
}
