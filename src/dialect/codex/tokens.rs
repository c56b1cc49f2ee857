//! Codex's token counts, which are running totals.

use serde::Deserialize;

use crate::build::RunningTotal;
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
pub(super) struct TokenCount {
    total_token_usage: Tokens,
    last_token_usage: Option<Tokens>,
}

impl TokenCount {
    /// What it adds to the session, or `None` if it only repeats the total.
    ///
    /// A first total may include the tokens of a resumed session, and a lower total follows a
    /// reset, so for those the last request's own figures count.
    pub(super) fn added(self, session: &mut RunningTotal) -> Option<Usage> {
        let own = self.last_token_usage.unwrap_or(self.total_token_usage);
        let added = session.growth(self.total_token_usage.into()).unwrap_or(own.into());
        (added.input_tokens > Some(0) || added.output_tokens > Some(0)).then_some(added)
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(tokens.cached_input_tokens, tokens.cache_write_input_tokens)
    }
}
