//! The groups that are new or more frequent with other values than with one chosen value.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Share, Value};

/// The value that the others are held against.
#[derive(Debug, Serialize, JsonSchema)]
pub(in crate::batch::index) struct Baseline<'a> {
    pub value: &'a str,
    /// How many recordings have it.
    count: usize,
    /// In the order of `by`, and for one value the largest rise first.
    pub regressions: Vec<Regression<'a>>,
}

/// A group that holds a larger share of one value's recordings than of the baseline's.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::batch::index) struct Regression<'a> {
    pub value: String,
    #[serde(flatten)]
    pub share: Share<'a>,
    /// How many recordings have the value.
    of: usize,
    /// How many of the baseline's recordings have the group's fault.
    baseline_count: usize,
    pub is_new: bool,
}

impl<'a> Baseline<'a> {
    /// `None` if no recording has that value.
    pub(super) fn new(value: &'a str, values: &[Value<'a>]) -> Option<Self> {
        let base = values.iter().find(|it| it.value.as_deref() == Some(value))?;
        let counts: HashMap<_, _> = base.faults.iter().map(|it| (it.group, it.count)).collect();
        let mut regressions = Vec::new();
        for (other, name) in values.iter().filter_map(|it| Some((it, it.value.as_ref()?))) {
            let before = |share: &Share| counts.get(&share.group).copied().unwrap_or(0);
            // The difference of the two shares, times both sizes so that it is exact.
            let rise =
                |it: &Share| (it.count * base.count).saturating_sub(before(it) * other.count);
            let mut risen: Vec<_> = other.faults.iter().filter(|share| rise(share) > 0).collect();
            risen.sort_by_key(|share| std::cmp::Reverse(rise(share)));
            regressions.extend(risen.into_iter().map(|share| Regression {
                value: name.clone(),
                share: share.clone(),
                of: other.count,
                baseline_count: before(share),
                is_new: before(share) == 0,
            }));
        }
        Some(Self { value, count: base.count, regressions })
    }

    pub(in crate::batch::index) fn heading(&self) -> String {
        let lead = if self.regressions.is_empty() { "No group is new" } else { "New" };
        format!("{lead} or more frequent than with {}", self.value)
    }

    pub(in crate::batch::index) fn by_value(&self) -> impl Iterator<Item = &[Regression<'a>]> {
        self.regressions.chunk_by(|a, b| a.value == b.value)
    }

    /// "5 of 24, against 1 of 24".
    pub(in crate::batch::index) fn counts(&self, regression: &Regression) -> String {
        let Regression { share, of, baseline_count, .. } = regression;
        format!("{} of {of}, against {baseline_count} of {}", share.count, self.count)
    }
}

impl Regression<'_> {
    pub(in crate::batch::index) fn kind(&self) -> &'static str {
        if self.is_new { "new" } else { "more" }
    }
}
