//! Reads LiteLLM's price file: an object with an entry for each model.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::prices::{Model, Prices, Rates, Tiers};
use crate::error::{InputError, Refusal};

const ADVICE: &str = "pass LiteLLM's model_prices_and_context_window.json, or a file of its form: \
    {\"MODEL\": {\"input_cost_per_token\": 3e-6, \"output_cost_per_token\": 15e-6}}";

/// The entry that describes the format, with prose or zero for each number.
const SAMPLE: &str = "sample_spec";

impl Prices {
    /// Reads JSON text. `name` is what an error calls it.
    pub fn parse(name: &str, json: &str) -> Result<Self, InputError> {
        models(json).map(Self::new).map_err(|problem| Refusal::new(problem, ADVICE).at(name))
    }
}

fn models(json: &str) -> Result<BTreeMap<String, Model>, String> {
    let entries: Map<_, _> = serde_json::from_str(json)
        .map_err(|error| format!("it is no JSON object of models ({error})"))?;
    let mut models = BTreeMap::new();
    for (name, entry) in entries.iter().filter(|(name, _)| *name != SAMPLE) {
        let entry = entry["alias_of"].as_str().and_then(|it| entries.get(it)).unwrap_or(entry);
        let tiers = tiers(entry).map_err(|problem| format!("for the model `{name}`, {problem}"))?;
        if !tiers.is_empty() {
            let provider = entry["litellm_provider"].as_str().map(String::from);
            models.insert(name.clone(), Model { provider, tiers });
        }
    }
    if models.is_empty() {
        Err("it has no price for any model's tokens".into())
    } else {
        Ok(models)
    }
}

/// An entry has its tiers in keys that end like `_above_200k_tokens`, or in a list of ranges.
fn tiers(entry: &Value) -> Result<Tiers, String> {
    let ranges = entry["tiered_pricing"].as_array().into_iter().flatten();
    let ranges = ranges.filter_map(|tier| Some((tier["range"][0].as_f64()? as u64, tier)));
    let mut tiers = Tiers::new();
    for (start, rates) in [(0, entry)].into_iter().chain(ranges) {
        for (key, value) in rates.as_object().into_iter().flatten() {
            let (kind, above) = without_threshold(key).unwrap_or((key, start));
            let Some(rate) = rate_named(kind).filter(|_| !value.is_null()) else { continue };
            let usd = value.as_f64().filter(|usd| (0.0..=1.0).contains(usd));
            let usd = usd.ok_or_else(|| format!("`{key}` is no number of dollars from 0 to 1"))?;
            let least_tokens = if above == 0 { 0 } else { above.saturating_add(1) };
            *rate(tiers.entry(least_tokens).or_default()) = Some(usd);
        }
    }
    Ok(tiers)
}

fn without_threshold(key: &str) -> Option<(&str, u64)> {
    let (kind, thousands) = key.strip_suffix("k_tokens")?.rsplit_once("_above_")?;
    Some((kind, thousands.parse::<u64>().ok()?.checked_mul(1000)?))
}

fn rate_named(key: &str) -> Option<fn(&mut Rates) -> &mut Option<f64>> {
    Some(match key {
        "input_cost_per_token" => |rates| &mut rates.input,
        "output_cost_per_token" => |rates| &mut rates.output,
        "cache_read_input_token_cost" => |rates| &mut rates.cache_read,
        "cache_creation_input_token_cost" => |rates| &mut rates.cache_write,
        "cache_creation_input_token_cost_above_1hr" => |rates| &mut rates.hour_cache_write,
        _ => return None,
    })
}
