//! Turns totals that only ever grow into each turn's share.

use crate::model::Usage;

/// Remembers the previous total of a session. Every builder has one, and few use it.
#[derive(Default)]
pub(crate) struct RunningTotal(Option<Box<Usage>>);

impl RunningTotal {
    /// What `total` adds to the one before it.
    ///
    /// `None` if there was none before, or if it is lower, which means that the count started over.
    pub(crate) fn growth(&mut self, total: Usage) -> Option<Usage> {
        let before = *self.0.replace(Box::new(total))?;
        let has_fallen = total.input_tokens < before.input_tokens
            || total.output_tokens < before.output_tokens
            || total.cost_usd < before.cost_usd;
        (!has_fallen).then(|| total.since(before))
    }

    /// As [`Self::share`] for a cost alone, but `None` unless both this total and the last are known.
    pub(crate) fn cost_share(&mut self, total_usd: Option<f64>) -> Option<f64> {
        let is_last_known = self.0.as_ref().is_some_and(|last| last.cost_usd.is_some());
        self.share(Usage::of_cost(total_usd)).cost_usd.filter(|_| is_last_known)
    }

    /// As [`Self::growth`], but a total that is the first, or has started over, counts whole.
    pub(crate) fn share(&mut self, total: Usage) -> Usage {
        self.growth(total).unwrap_or(total)
    }
}
