//! What the rows of an index add up to.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::pass_rate::PassRate;
use super::row::{Row, RowVerdict, rounded_cost};
use crate::analysis::ToolCoverage;

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Totals<'a> {
    pub recordings: usize,
    #[serde(flatten)]
    pub sums: Sums,
    /// Over the recordings that list their tools on offer.
    pub tool_coverage: Option<ToolCoverage<'a>>,
    #[serde(skip)]
    pub rows: &'a [Row],
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sums {
    #[serde(flatten)]
    pub pass_rate: Option<PassRate>,
    pub verdicts: BTreeMap<RowVerdict, usize>,
    pub turns: u64,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Only where some model wrote more than its recording counts.
    pub output_tokens_is_lower_bound: Option<bool>,
    pub cost_usd: Option<f64>,
    pub estimated_cost_usd: Option<f64>,
    pub cost_is_lower_bound: Option<bool>,
    pub tool_errors: u64,
}

impl<'a> Totals<'a> {
    pub(super) fn new(rows: &'a [Row]) -> Self {
        let listing = || rows.iter().filter(|row| row.advertised_tools.is_some());
        let offered: BTreeSet<_> =
            listing().flat_map(|row| row.advertised_tools.iter().flatten()).collect();
        let called: BTreeSet<_> = listing().flat_map(|row| &row.tools).collect();
        let tool_coverage =
            listing().next().map(|_| ToolCoverage::new(offered, called.iter().copied()));
        Self { recordings: rows.len(), sums: Sums::new(rows.iter()), tool_coverage, rows }
    }
}

impl Sums {
    pub(super) fn new<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Self {
        let mut verdicts = BTreeMap::new();
        rows.clone().for_each(|row| *verdicts.entry(row.verdict).or_default() += 1);
        let sum = |field: fn(&Row) -> Option<u64>| {
            rows.clone().filter_map(field).reduce(u64::saturating_add)
        };
        let sum_usd = |field: fn(&Row) -> Option<f64>| {
            rows.clone().filter_map(field).reduce(|a, b| a + b).map(rounded_cost)
        };
        Self {
            pass_rate: PassRate::of(rows.clone()),
            verdicts,
            turns: sum(|row| Some(row.turns)).unwrap_or(0),
            input_tokens: sum(|row| row.input_tokens),
            output_tokens: sum(|row| row.output_tokens),
            output_tokens_is_lower_bound: rows
                .clone()
                .filter_map(|row| row.output_tokens_is_lower_bound)
                .max(),
            cost_usd: sum_usd(|row| row.cost_usd),
            estimated_cost_usd: sum_usd(|row| row.estimated_cost_usd),
            cost_is_lower_bound: rows.clone().find_map(|row| row.cost_is_lower_bound),
            tool_errors: sum(|row| Some(row.tool_errors)).unwrap_or(0),
        }
    }
}
