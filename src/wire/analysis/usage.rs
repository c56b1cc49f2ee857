//! The tokens and cost of a turn or a response in `analysis.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::Usage;
use crate::wire::fields::flag;

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UsageV1 {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    /// Only where the model wrote more than the recording counts.
    output_tokens_is_lower_bound: Option<bool>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    /// The part of `cacheWriteTokens` that is kept for an hour.
    hour_cache_write_tokens: Option<u64>,
    /// Only where `inputTokens` leaves cached tokens out.
    total_input_tokens: Option<u64>,
    /// As recorded.
    cost_usd: Option<f64>,
    /// By a price file, for the tokens that no recorded cost covers.
    estimated_cost_usd: Option<f64>,
    /// Only where pricing left something out, such as a model with no price.
    cost_is_lower_bound: Option<bool>,
}

impl From<Usage> for UsageV1 {
    fn from(usage: Usage) -> Self {
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            output_tokens_is_lower_bound: flag(usage.is_output_lower_bound),
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            total_input_tokens: usage.total_input_tokens().filter(|_| usage.uncounted_input > 0),
            hour_cache_write_tokens: usage.hour_cache_write_tokens,
            cost_usd: usage.cost_usd,
            estimated_cost_usd: usage.estimated_cost_usd,
            cost_is_lower_bound: flag(usage.is_cost_lower_bound),
        }
    }
}

impl From<UsageV1> for Usage {
    fn from(usage: UsageV1) -> Self {
        let total = usage.total_input_tokens.unwrap_or(0);
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            is_output_lower_bound: usage.output_tokens_is_lower_bound == Some(true),
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            cost_usd: usage.cost_usd,
            estimated_cost_usd: usage.estimated_cost_usd,
            is_cost_lower_bound: usage.cost_is_lower_bound == Some(true),
            hour_cache_write_tokens: usage.hour_cache_write_tokens,
            uncounted_input: total.saturating_sub(usage.input_tokens.unwrap_or(0)),
        }
    }
}
