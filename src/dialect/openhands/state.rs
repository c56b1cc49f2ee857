//! The counts of tokens that both generations keep, and the few things that are taken from the SDK's
//! `base_state.json`, which also holds settings and secrets.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use crate::frame::Record;
use crate::json::{Flaw, Peek, Text};
use crate::model::Usage;
use crate::place::Place;

pub(super) struct State {
    pub place: Place,
    pub fields: Fields,
}

#[derive(Default, Deserialize)]
pub(super) struct Fields {
    pub id: Option<Text>,
    #[serde(alias = "agent_status")]
    pub execution_status: Option<String>,
    pub stats: Option<Stats>,
}

/// The counts of each model in use, such as the agent's and the condenser's.
#[derive(Deserialize)]
pub(super) struct Stats {
    #[serde(alias = "service_to_metrics")]
    usage_to_metrics: BTreeMap<String, Metrics>,
}

#[derive(Deserialize)]
pub(super) struct Metrics {
    accumulated_cost: Option<f64>,
    accumulated_token_usage: Option<Tokens>,
    token_usages: Option<Vec<Tokens>>,
    costs: Option<Vec<Cost>>,
}

/// The input count includes the cached tokens.
#[derive(Deserialize)]
struct Tokens {
    model: Option<String>,
    response_id: Option<String>,
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Cost {
    cost: f64,
}

/// What one response took, and of which model.
#[derive(Default)]
pub(super) struct Spent {
    pub model: Option<String>,
    pub usage: Usage,
}

pub(super) fn is_state<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    (get("execution_status").is_string() || get("agent_status").is_string())
        && get("id").is_string()
        && get("agent").is_object()
        && (get("stats").is_object() || get("agent").has("llm"))
}

impl State {
    pub(super) fn parse(record: Record) -> Result<Self, Flaw> {
        Ok(Self { place: record.place(), fields: record.parse()? })
    }

    /// A benchmark's result has only the counts.
    pub(super) fn of_metrics(metrics: Metrics, place: Place) -> Self {
        let stats = Stats { usage_to_metrics: [(String::new(), metrics)].into() };
        Self { place, fields: Fields { stats: Some(stats), ..Fields::default() } }
    }
}

impl Stats {
    pub(super) fn total(&self) -> Option<Usage> {
        self.usage_to_metrics.values().filter_map(Metrics::total).sum::<Usage>().recorded()
    }

    pub(super) fn by_response(self) -> HashMap<String, Spent> {
        let mut by_response = HashMap::<_, Spent>::default();
        for Metrics { token_usages, costs, .. } in self.usage_to_metrics.into_values() {
            let responses = token_usages.unwrap_or_default();
            // A cost names no response, so it can only be placed if every response has one.
            let mut costs = costs.filter(|it| it.len() == responses.len()).into_iter().flatten();
            for tokens in responses {
                let cost = costs.next().map(|it| it.cost).filter(|&cost| cost > 0.0);
                let usage = tokens.usage().with_cost(cost);
                let spent = by_response.entry(tokens.response_id.unwrap_or_default()).or_default();
                *spent = Spent { model: tokens.model, usage: spent.usage + usage };
            }
        }
        by_response
    }
}

impl Metrics {
    /// The running total. A zero stands for a count or a price that is not known.
    pub(super) fn total(&self) -> Option<Usage> {
        let tokens = self.accumulated_token_usage.as_ref().filter(|it| it.prompt_tokens > Some(0));
        let cost = self.accumulated_cost.filter(|&cost| cost > 0.0);
        tokens.map(Tokens::usage).unwrap_or_default().with_cost(cost).recorded()
    }
}

impl Tokens {
    fn usage(&self) -> Usage {
        Usage::of_tokens(self.prompt_tokens, self.completion_tokens)
            .with_cache(self.cache_read_tokens, self.cache_write_tokens)
    }
}
