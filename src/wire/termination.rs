//! `terminationReason`, as `analysis.json` and `turn-results.json` write it.
//!
//! It is read back as any recorded reason is, by [`Termination`], which keeps the JSON unchanged.

use std::borrow::Borrow;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use crate::json::Value;
use crate::model::{Basis, Category, Termination};

/// For `#[serde(serialize_with)]`.
pub(crate) fn serialize<S: Serializer>(
    reason: &Option<impl Borrow<Termination>>,
    out: S,
) -> Result<S::Ok, S::Error> {
    reason.as_ref().map(|reason| TerminationV1::from(reason.borrow())).serialize(out)
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(crate) enum TerminationV1<'a> {
    Derived {
        category: Category,
        source: &'static str,
        retryable_as_is: bool,
        retryable_after_remedy: bool,
        remedy: Option<&'static str>,
        provider: Option<&'static str>,
        detail: Option<&'a str>,
    },
    Recorded(&'a Value),
}

impl<'a> From<&'a Termination> for TerminationV1<'a> {
    fn from(Termination { category, detail, provider, basis }: &'a Termination) -> Self {
        Self::Derived {
            source: match basis {
                Basis::Recorded(recorded) => return Self::Recorded(recorded),
                Basis::FinishReason => "metadata",
                Basis::Error => "exception",
                Basis::Control => "control",
            },
            category: *category,
            retryable_as_is: category.is_retryable_as_is(),
            retryable_after_remedy: category.remedy().is_some(),
            remedy: category.remedy(),
            provider: *provider,
            detail: detail.as_deref(),
        }
    }
}
