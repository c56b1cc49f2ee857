//! The many names under which libraries count tokens.

use super::attributes::Attributes;
use crate::model::Usage;

const INPUT: &[&str] = &[
    "gen_ai.usage.input_tokens",
    "llm.token_count.prompt",
    "gen_ai.usage.prompt_tokens",
    "gen_ai.aggregated_usage.input_tokens",
    "ai.usage.inputTokens",
];
const OUTPUT: &[&str] = &[
    "gen_ai.usage.output_tokens",
    "llm.token_count.completion",
    "gen_ai.usage.completion_tokens",
    "gen_ai.aggregated_usage.output_tokens",
    "ai.usage.outputTokens",
];
const CACHE_READ: &[&str] = &[
    "gen_ai.usage.cache_read.input_tokens",
    "llm.token_count.prompt_details.cache_read",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.aggregated_usage.cache_read.input_tokens",
    "ai.usage.inputTokenDetails.cacheReadTokens",
    "ai.usage.cachedInputTokens",
];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation.input_tokens",
    "llm.token_count.prompt_details.cache_write",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.aggregated_usage.cache_creation.input_tokens",
    "ai.usage.inputTokenDetails.cacheWriteTokens",
];

pub(super) fn of(attributes: &Attributes) -> Usage {
    let cost = attributes.number::<f64>(&["llm.cost.total", "operation.cost"]);
    Usage {
        input_tokens: attributes.number(INPUT),
        output_tokens: attributes.number(OUTPUT),
        cache_read_tokens: attributes.number(CACHE_READ),
        cache_write_tokens: attributes.number(CACHE_WRITE),
        cost_usd: cost.filter(|cost| cost.is_finite()),
        ..Usage::default()
    }
}
