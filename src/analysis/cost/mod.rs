//! Estimates the cost of the tokens that no recorded cost covers.

mod price_file;
mod prices;
mod recorded;

use std::collections::BTreeSet;

pub use self::prices::Prices;
use self::recorded::Coverage;
use crate::model::{AssistantStep, Conversation, Turn, Usage};

/// Gives the turns their estimates, in place of any that a stored report had.
pub(super) fn estimate(conversations: &mut [Conversation], prices: &Prices) {
    let coverage = recorded::coverage(conversations);
    for (conversation, coverage) in conversations.iter_mut().zip(coverage) {
        let Conversation { turns, models, .. } = conversation;
        let mut unpriced = BTreeSet::new();
        for (turn, coverage) in turns.iter_mut().zip(coverage) {
            let mut bill =
                Bill { prices, models, unpriced: &mut unpriced, usd: None, is_short: false };
            match coverage {
                Coverage::Own | Coverage::Elsewhere => {}
                Coverage::Doubtful => bill.is_short = true,
                Coverage::Open => bill.add_turn(turn),
            }
            if let Some(usage) = &mut turn.usage {
                (usage.estimated_cost_usd, usage.is_cost_lower_bound) = (bill.usd, bill.is_short);
            }
        }
        conversation.unpriced_models = unpriced.into_iter().collect();
    }
}

/// The estimate for one turn, while it is added up.
struct Bill<'a> {
    prices: &'a Prices,
    /// The conversation's models, which stand in for one that a response does not name.
    models: &'a [String],
    unpriced: &'a mut BTreeSet<Option<String>>,
    usd: Option<f64>,
    /// Some tokens cost more than `usd` has for them.
    is_short: bool,
}

/// A request to a model, as far as its price depends on it.
#[derive(Clone, Copy, Default)]
struct Request<'a> {
    model: Option<&'a String>,
    input_tokens: u64,
}

impl<'a> Request<'a> {
    fn of(response: &'a AssistantStep) -> Self {
        let input_tokens = response.usage.and_then(|it| it.total_input_tokens()).unwrap_or(0);
        Self { model: response.model.as_ref(), input_tokens }
    }
}

impl Bill<'_> {
    /// Prices each response by its own tokens, and then what only the turn's totals count.
    fn add_turn(&mut self, turn: &Turn) {
        let Some(totals) = turn.usage else { return };
        for response in turn.responses() {
            if let Some(usage) = response.usage.filter(|it| it.paid_usd().is_none()) {
                self.add(usage, &[Request::of(response)]);
            }
        }

        let rest = totals.since(turn.responses().filter_map(|it| it.usage).sum());
        let mut requests: Vec<_> = turn.responses().map(Request::of).collect();
        match &mut requests[..] {
            [] => requests.push(Request::default()),
            // In any other turn, the totals are those of several requests of unknown size.
            [only] if turn.steps.len() == 1 && only.input_tokens == 0 => {
                only.input_tokens = totals.total_input_tokens().unwrap_or(0)
            }
            _ => {}
        }
        self.add(rest, &requests);

        let lacks_tokens =
            totals.is_output_lower_bound || totals.input_tokens.and(totals.output_tokens).is_none();
        self.is_short |= self.usd.is_some() && lacks_tokens;
    }

    /// Adds tokens that any of `requests` may have used, at the lowest of their prices.
    fn add(&mut self, usage: Usage, requests: &[Request]) {
        if !usage.has_tokens() {
            return;
        }
        let mut costs = Vec::new();
        for Request { model, input_tokens } in requests {
            let models = model.map_or(self.models, std::slice::from_ref);
            for model in models.iter().map(Some).chain(models.is_empty().then_some(None)) {
                let cost = model.and_then(|it| self.prices.cost(it, *input_tokens, &usage));
                if cost.is_none() {
                    self.unpriced.insert(model.cloned());
                }
                costs.push(cost);
            }
        }
        let lowest =
            costs.iter().try_fold(f64::INFINITY, |lowest, cost| Some(lowest.min((*cost)?)));
        self.is_short |= lowest.is_none() || costs.iter().any(|cost| *cost != lowest);
        self.usd = self.usd.into_iter().chain(lowest).reduce(|sum, cost| sum + cost);
    }
}
