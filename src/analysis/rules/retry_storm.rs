//! Model calls had to be tried again and again.

use super::{Scene, Severity, Side, Sighting, TurnRule};

pub(super) const RULE: TurnRule = TurnRule { id: "retry-storm", explained_by: &[], check };

/// One or two retries in a turn are everyday weather.
const STORM: usize = 3;
const ADVICE: &str = "Check the provider's status and the account's rate limits.";

fn check(&Scene { turn, .. }: &Scene) -> Vec<Sighting> {
    if turn.retries.len() < STORM {
        return Vec::new();
    }
    let message = format!("Model calls were retried {} times", turn.retries.len());
    let last_error = turn.retries.iter().flatten().next_back().map(|error| error.as_str());
    vec![Sighting::new(Severity::Warning, message, (Side::Provider, ADVICE)).quoting(last_error)]
}
