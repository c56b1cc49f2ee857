//! Turns Codex's running token totals into shares.

use serde::Deserialize;

use crate::model::Usage;

/// The input includes the cached tokens, and the output includes the reasoning.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
}

/// The `info` of a `token_count` event.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Count {
    total_token_usage: Tokens,
    last_token_usage: Option<Tokens>,
}

/// Remembers a thread's previous total.
#[derive(Default)]
pub(super) struct Meter(Option<Tokens>);

impl Meter {
    /// What a count adds, or `None` if it only repeats the total.
    ///
    /// A first total may be inherited and a lower one follows a reset, so neither is taken whole.
    pub(super) fn count(&mut self, count: Count) -> Option<Usage> {
        let total = count.total_token_usage;
        let growth = self.0.replace(total).and_then(|previous| total.since(previous));
        let added = growth.or(count.last_token_usage).unwrap_or(total);
        (added.input_tokens > Some(0) || added.output_tokens > Some(0)).then(|| added.into())
    }

    /// The share of a turn that ends with this total.
    pub(super) fn share(&mut self, total: Tokens) -> Usage {
        self.0.replace(total).and_then(|previous| total.since(previous)).unwrap_or(total).into()
    }
}

impl Tokens {
    /// `None` if the total fell.
    fn since(self, previous: Self) -> Option<Self> {
        let minus = |now: Option<u64>, then: Option<u64>| {
            now.map(|now| now.saturating_sub(then.unwrap_or(0)))
        };
        let has_fallen = self.input_tokens < previous.input_tokens
            || self.output_tokens < previous.output_tokens;
        (!has_fallen).then(|| Self {
            input_tokens: minus(self.input_tokens, previous.input_tokens),
            output_tokens: minus(self.output_tokens, previous.output_tokens),
            cached_input_tokens: minus(self.cached_input_tokens, previous.cached_input_tokens),
            cache_write_input_tokens: minus(
                self.cache_write_input_tokens,
                previous.cache_write_input_tokens,
            ),
        })
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input_tokens: tokens.input_tokens,
            output_tokens: tokens.output_tokens,
            cache_read_tokens: tokens.cached_input_tokens,
            cache_write_tokens: tokens.cache_write_input_tokens,
            ..Self::default()
        }
    }
}
