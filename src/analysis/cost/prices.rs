//! The price of each model's tokens.

use std::collections::BTreeMap;

use crate::model::Usage;

/// The prices of models, read from LiteLLM's `model_prices_and_context_window.json`.
///
/// ```
/// use turnscribe::{Prices, Reader};
///
/// let file = r#"{"example-large": {"input_cost_per_token": 1e-6, "output_cost_per_token": 5e-6}}"#;
/// let reader = Reader::new().prices(Prices::parse("prices.json", file).unwrap());
/// let report = reader.read(["samples/agentfootprint/healthy.json"]);
/// let usage = report.conversations[0].turns[0].usage.unwrap();
/// assert!(usage.cost_usd.is_none() && usage.estimated_cost_usd > Some(0.0));
/// ```
// The maps are sorted, because a batch tells by `Debug` whether its reader has changed.
#[derive(Clone, Debug)]
pub struct Prices {
    models: BTreeMap<String, Model>,
    /// By the name that follows `provider/`. `None` where providers differ in their price for it.
    without_provider: BTreeMap<String, Option<Tiers>>,
}

#[derive(Clone, Debug)]
pub(super) struct Model {
    pub provider: Option<String>,
    pub tiers: Tiers,
}

/// The rates for a request, by the least number of input tokens at which they apply.
pub(super) type Tiers = BTreeMap<u64, Rates>;

/// In US dollars for one token.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rates {
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    pub hour_cache_write: Option<f64>,
}

impl Prices {
    pub(super) fn new(models: BTreeMap<String, Model>) -> Self {
        let mut without_provider = BTreeMap::<_, Option<Tiers>>::new();
        for (name, Model { tiers, .. }) in &models {
            if let Some((_, name)) = name.split_once('/') {
                let agreed = without_provider.entry(name.to_owned()).or_insert(Some(tiers.clone()));
                agreed.take_if(|agreed| agreed != tiers);
            }
        }
        Self { models, without_provider }
    }

    /// What `usage` costs, if it was used in requests with `input_tokens` each.
    pub(super) fn cost(&self, model: &str, input_tokens: u64, usage: &Usage) -> Option<f64> {
        let tiers = self.tiers(model)?.range(..=input_tokens);
        tiers.fold(Rates::default(), |lower, (_, rates)| rates.or(lower)).cost(usage)
    }

    /// Names may differ in the provider before them, and in nothing else.
    fn tiers(&self, name: &str) -> Option<&Tiers> {
        let of_provider = || {
            let (provider, name) = name.split_once('/')?;
            self.models.get(name).filter(|model| model.is_of(provider))
        };
        match self.models.get(name).or_else(of_provider) {
            Some(model) => Some(&model.tiers),
            None => self.without_provider.get(name)?.as_ref(),
        }
    }
}

impl Model {
    /// The file has some providers in parts, such as `vertex_ai-language-models` and `bedrock_converse`.
    fn is_of(&self, provider: &str) -> bool {
        let part = self.provider.as_ref().and_then(|own| own.strip_prefix(provider));
        part.is_some_and(|part| matches!(part, "" | "_converse") || part.starts_with('-'))
    }
}

impl Rates {
    fn or(self, other: Self) -> Self {
        Self {
            input: self.input.or(other.input),
            output: self.output.or(other.output),
            cache_read: self.cache_read.or(other.cache_read),
            cache_write: self.cache_write.or(other.cache_write),
            hour_cache_write: self.hour_cache_write.or(other.hour_cache_write),
        }
    }

    /// Cached tokens with no rate of their own cost as much as other input.
    fn cost(self, usage: &Usage) -> Option<f64> {
        let [input, output, read, written, for_an_hour] = [
            usage.total_input_tokens(),
            usage.output_tokens,
            usage.cache_read_tokens,
            usage.cache_write_tokens,
            usage.hour_cache_write_tokens,
        ]
        .map(|tokens| tokens.unwrap_or(0) as f64);
        let cache_write = self.cache_write.or(self.input);
        let items = [
            (input - read - written, self.input),
            (output, self.output),
            (read, self.cache_read.or(self.input)),
            (written - for_an_hour, cache_write),
            (for_an_hour, self.hour_cache_write.or(cache_write)),
        ];
        let used = items.into_iter().filter(|(tokens, _)| *tokens > 0.0);
        used.map(|(tokens, rate)| Some(tokens * rate?)).sum()
    }
}
