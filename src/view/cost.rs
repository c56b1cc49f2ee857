//! The wording of costs: recorded, estimated, and left out for want of a price.

use std::collections::BTreeSet;

use crate::model::{Conversation, Report, Usage};
use crate::words::listed;

/// "$1.20", "about $1.20 (estimate)", or "at least $1.20 (partly an estimate)".
pub(crate) fn cost(usage: &Usage) -> Option<String> {
    let (usd, hedge, mark) = match (usage.paid_usd(), usage.estimated_cost_usd) {
        (None, None) => return None,
        (Some(paid), None) => (paid, "", ""),
        (None, Some(estimate)) => (estimate, "about ", " (estimate)"),
        (Some(paid), Some(estimate)) => (paid + estimate, "about ", " (partly an estimate)"),
    };
    let hedge = if usage.is_cost_lower_bound { "at least " } else { hedge };
    Some(format!("{hedge}${usd:.0$}{mark}", if usd < 1.0 { 4 } else { 2 }))
}

/// A sentence that names the models with no price, if there are any.
pub(super) fn unpriced<'a>(
    conversations: impl Iterator<Item = &'a Conversation> + Clone,
) -> Option<String> {
    let all = || conversations.clone().flat_map(|it| &it.unpriced_models);
    let names: BTreeSet<_> = all().flatten().collect();
    let left_out = [
        (!names.is_empty())
            .then(|| format!("{}, for which there is no price", listed(&names, names.len()))),
        all().any(Option::is_none).then(|| "tokens whose model is not recorded".to_owned()),
    ];
    let left_out = left_out.into_iter().flatten().reduce(|a, b| format!("{a}, and {b}"))?;
    Some(format!("The cost leaves out {left_out}."))
}

/// What a price file adds to a report, in sentences. A cost that is just as recorded needs none.
pub(crate) fn notes(report: &Report) -> Vec<String> {
    let turns = report.conversations.iter().flat_map(|it| &it.turns);
    let usage: Usage = turns.filter_map(|turn| turn.usage).sum();
    let is_priced = usage.estimated_cost_usd.is_some() || usage.is_cost_lower_bound;
    let total = cost(&usage).filter(|_| is_priced).map(|cost| format!("The cost is {cost}."));
    total.into_iter().chain(unpriced(report.conversations.iter())).collect()
}
