//! Tokens and cost.

use std::ops::Add;

/// Tokens and cost. What was not recorded is `None`, never 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// As the source counts it, with or without the cached tokens.
    pub input_tokens: Option<u64>,
    /// Tokens that the model wrote.
    pub output_tokens: Option<u64>,
    /// The model wrote more than `output_tokens`, and the recording does not say how much more.
    pub is_output_lower_bound: bool,
    /// Input that was read from the provider's cache.
    pub cache_read_tokens: Option<u64>,
    /// Input that was written to it.
    pub cache_write_tokens: Option<u64>,
    /// As recorded, in US dollars.
    pub cost_usd: Option<f64>,
    /// What the tokens that no recorded cost covers come to by the reader's [`Prices`](crate::Prices).
    /// It is in addition to `cost_usd`, and only a turn has it.
    pub estimated_cost_usd: Option<f64>,
    /// Pricing left something out of those two, such as a model with no price.
    pub is_cost_lower_bound: bool,
    /// The part of `cache_write_tokens` that is kept for an hour, which costs more.
    pub(crate) hour_cache_write_tokens: Option<u64>,
    /// The part of the cached tokens that `input_tokens` leaves out.
    pub(crate) uncounted_input: u64,
}

impl Usage {
    /// All input, with the cached tokens counted exactly once whatever the source does.
    pub fn total_input_tokens(&self) -> Option<u64> {
        sum(self.input_tokens, Some(self.uncounted_input).filter(|&tokens| tokens > 0))
    }

    /// The input that was not read from the cache.
    pub(crate) fn fresh_input_tokens(&self) -> Option<u64> {
        Some(self.total_input_tokens()?.saturating_sub(self.cache_read_tokens.unwrap_or(0)))
    }

    pub(crate) fn has_tokens(&self) -> bool {
        self.total_input_tokens().max(self.output_tokens) > Some(0)
    }

    /// The recorded cost, unless it is the 0 that agents write when they know no price.
    pub(crate) fn paid_usd(&self) -> Option<f64> {
        self.cost_usd.filter(|&usd| usd > 0.0)
    }

    pub(crate) fn of_tokens(input_tokens: Option<u64>, output_tokens: Option<u64>) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// Sets the cached tokens, which are taken to be part of the input count.
    pub(crate) fn with_cache(self, read: Option<u64>, written: Option<u64>) -> Self {
        Self { cache_read_tokens: read, cache_write_tokens: written, ..self }
    }

    pub(crate) fn with_cost(self, cost_usd: Option<f64>) -> Self {
        Self { cost_usd, ..self }
    }

    /// For a source whose input count has the cache's writes and leaves out its reads.
    pub(crate) fn with_cache_reads_apart(self) -> Self {
        Self { uncounted_input: self.cache_read_tokens.unwrap_or(0), ..self }
    }

    /// For a source whose input count leaves out the cache's reads and writes.
    pub(crate) fn with_cache_apart(self) -> Self {
        let cached = sum(self.cache_read_tokens, self.cache_write_tokens);
        Self { uncounted_input: cached.unwrap_or(0), ..self }
    }

    /// `None` if nothing was recorded.
    pub(crate) fn recorded(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }

    /// A cost with no tokens.
    pub(crate) fn of_cost(cost_usd: Option<f64>) -> Self {
        Self { cost_usd, ..Self::default() }
    }

    /// The larger of each pair of figures.
    pub(crate) fn at_least(self, other: Self) -> Self {
        let output = if self.output_tokens >= other.output_tokens { self } else { other };
        let larger = Self {
            input_tokens: self.input_tokens.max(other.input_tokens),
            output_tokens: output.output_tokens,
            is_output_lower_bound: output.is_output_lower_bound,
            cache_read_tokens: self.cache_read_tokens.max(other.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.max(other.cache_write_tokens),
            cost_usd: self.cost_usd.into_iter().chain(other.cost_usd).reduce(f64::max),
            hour_cache_write_tokens: self
                .hour_cache_write_tokens
                .max(other.hour_cache_write_tokens),
            ..Self::default()
        };
        let is_cache_apart = self.uncounted_input > 0 || other.uncounted_input > 0;
        if is_cache_apart { larger.with_cache_apart() } else { larger }
    }

    /// What these figures have beyond the `earlier` ones.
    pub(crate) fn since(self, earlier: Self) -> Self {
        let minus = |now: Option<u64>, then: Option<u64>| {
            now.map(|now| now.saturating_sub(then.unwrap_or(0)))
        };
        Self {
            input_tokens: minus(self.input_tokens, earlier.input_tokens),
            output_tokens: minus(self.output_tokens, earlier.output_tokens),
            is_output_lower_bound: self.is_output_lower_bound,
            cache_read_tokens: minus(self.cache_read_tokens, earlier.cache_read_tokens),
            cache_write_tokens: minus(self.cache_write_tokens, earlier.cache_write_tokens),
            cost_usd: self.cost_usd.map(|now| now - earlier.cost_usd.unwrap_or(0.0)),
            hour_cache_write_tokens: minus(
                self.hour_cache_write_tokens,
                earlier.hour_cache_write_tokens,
            ),
            uncounted_input: self.uncounted_input.saturating_sub(earlier.uncounted_input),
            ..Self::default()
        }
    }

    /// These figures, and `other`'s where these have none.
    pub(crate) fn or(self, other: Self) -> Self {
        let has_cache = self.cache_read_tokens.or(self.cache_write_tokens).is_some();
        let cache = if has_cache { self } else { other };
        let output = if self.output_tokens.is_some() { self } else { other };
        Self {
            input_tokens: self.input_tokens.or(other.input_tokens),
            output_tokens: output.output_tokens,
            is_output_lower_bound: output.is_output_lower_bound,
            cost_usd: self.cost_usd.or(other.cost_usd),
            estimated_cost_usd: self.estimated_cost_usd.or(other.estimated_cost_usd),
            is_cost_lower_bound: self.is_cost_lower_bound || other.is_cost_lower_bound,
            ..cache
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: sum(self.input_tokens, other.input_tokens),
            output_tokens: sum(self.output_tokens, other.output_tokens),
            is_output_lower_bound: self.is_output_lower_bound || other.is_output_lower_bound,
            cache_read_tokens: sum(self.cache_read_tokens, other.cache_read_tokens),
            cache_write_tokens: sum(self.cache_write_tokens, other.cache_write_tokens),
            cost_usd: sum_usd(self.cost_usd, other.cost_usd),
            estimated_cost_usd: sum_usd(self.estimated_cost_usd, other.estimated_cost_usd),
            is_cost_lower_bound: self.is_cost_lower_bound || other.is_cost_lower_bound,
            hour_cache_write_tokens: sum(
                self.hour_cache_write_tokens,
                other.hour_cache_write_tokens,
            ),
            uncounted_input: self.uncounted_input.saturating_add(other.uncounted_input),
        }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Self::add)
    }
}

fn sum(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.into_iter().chain(b).reduce(u64::saturating_add)
}

fn sum_usd(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::add)
}
