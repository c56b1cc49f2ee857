//! Finds where a session reached its cost limit. Its file records the limit and the cost, but no ending.

use crate::model::Outcome;

#[derive(Default)]
pub(super) struct Budget {
    /// The session's cost when its previous run ended.
    spent_usd: Option<f64>,
    /// What the run that is under way may cost.
    limit_usd: Option<f64>,
}

impl Budget {
    /// A run's own cost is known only if that of the turns before it is.
    pub(super) fn set_limit(&mut self, limit_usd: f64, is_first_turn: bool) {
        if is_first_turn || self.spent_usd.is_some() {
            self.limit_usd = Some(limit_usd);
        }
    }

    /// The limit is recorded again after each prompt, unless a run that has none resumed the session.
    pub(super) fn forget_limit(&mut self) {
        self.limit_usd = None;
    }

    /// Takes the session's cost at the end of a run. Returns the run's ending if it cost too much.
    pub(super) fn end_run(&mut self, total_usd: f64) -> Option<Outcome> {
        let cost_usd = total_usd - self.spent_usd.replace(total_usd).unwrap_or(0.0);
        let limit_usd = self.limit_usd.take().filter(|&limit_usd| cost_usd >= limit_usd)?;
        // In a stream's words, so that both recordings of a run have one fingerprint.
        let error = format!("Reached maximum budget (${limit_usd})");
        Some(Outcome::failed(Some(error.into()), Some("error_max_budget_usd".into())))
    }
}
