//! A step or cost limit ended the turn.

use super::{Scene, Severity, Side, Sighting, TurnRule};
use crate::model::{Category, Turn};

pub(super) const RULE: TurnRule =
    TurnRule { id: "limit-reached", explained_by: &["tool-loop"], check };

const ADVICE: &str = "See whether the agent was making progress; if so, raise the limit.";

fn check(scene: &Scene) -> Vec<Sighting> {
    let sighting = |limit| {
        let message = format!("The turn reached its {limit} limit");
        let category = scene.turn.outcome.category();
        Sighting { category, ..Sighting::new(Severity::Warning, message, (Side::Setup, ADVICE)) }
    };
    limit(scene.turn).map(sighting).into_iter().collect()
}

fn limit(turn: &Turn) -> Option<&'static str> {
    let termination = turn.outcome.termination.as_ref()?;
    match (termination.category, termination.detail.as_deref()) {
        (Category::RecursionLimit, _) => Some("step"),
        (_, Some("cost-budget" | "error_max_budget_usd")) => Some("cost"),
        _ => None,
    }
}
