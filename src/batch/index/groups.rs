//! `groups.json`: the failures of an index, grouped, and its totals.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::merge::{merge, words};
use super::row::{Row, RowVerdict, rounded_cost};
use super::succession::is_old;
use crate::analysis::grouping::title;
use crate::analysis::{BLANK, ToolCoverage};
use crate::model::{Category, Known, Side};
use crate::version::Version;

const FORMAT: &str = "turnscribe.groups.v1";

/// The failures of an [`Index`](super::Index) in groups, the largest first, and its totals.
///
/// It serializes to `groups.json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Groups<'a> {
    format: &'static str,
    pub(super) groups: Vec<Group<'a>>,
    pub(super) totals: Totals<'a>,
    /// The shards that are missing from it.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub(super) warnings: &'a [String],
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Group<'a> {
    /// What its members' messages have in common.
    pub title: String,
    pub count: usize,
    /// Why its members belong together.
    pub why: String,
    pub rule: Option<&'a str>,
    category: Option<Category>,
    tool: Option<&'a str>,
    pub side: Option<Side>,
    /// Where the fault was planted, in those members in which it only showed later.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub origins: BTreeSet<&'a str>,
    /// Only if every member is a known issue.
    pub known: Option<&'a Known>,
    pub fingerprints: BTreeSet<&'a str>,
    members: Vec<&'a str>,
    pub models: BTreeSet<&'a str>,
    /// In the order of release.
    pub versions: BTreeSet<&'a Version>,
    pub first_seen: Option<&'a str>,
    pub last_seen: Option<&'a str>,
    /// The path of its smallest recording.
    example: &'a str,
    #[serde(skip)]
    pub example_row: &'a Row,
    /// The rows of `first_seen` and `last_seen`.
    #[serde(skip)]
    pub first: Option<&'a Row>,
    #[serde(skip)]
    pub last: Option<&'a Row>,
    #[serde(skip)]
    pub rows: Vec<&'a Row>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Totals<'a> {
    pub recordings: usize,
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
    /// Over the recordings that list their tools on offer.
    pub tool_coverage: Option<ToolCoverage<'a>>,
    #[serde(skip)]
    pub rows: &'a [Row],
}

impl<'a> Groups<'a> {
    pub(super) fn new(rows: &'a [Row], warnings: &'a [String]) -> Self {
        let mut groups: Vec<_> = merge(rows).into_iter().filter_map(Group::new).collect();
        groups.sort_by(|a, b| b.count.cmp(&a.count).then(a.members.cmp(&b.members)));
        Self { format: FORMAT, groups, totals: Totals::new(rows), warnings }
    }
}

impl<'a> Group<'a> {
    fn new(mut rows: Vec<&'a Row>) -> Option<Self> {
        // Where two releases saw the failure, the later one describes it.
        let has_new = !rows.iter().all(|row| is_old(row));
        let mut latest: Vec<_> =
            rows.iter().copied().filter(|row| is_old(row) != has_new).collect();
        let why = why(&latest);
        rows.sort_by_key(|row| &row.path);
        latest.sort_by_key(|row| (row.bytes, &row.path));
        let example = *latest.first()?;
        let messages = latest.iter().filter_map(|row| row.message.as_deref()).collect();
        let dated = || rows.iter().copied().filter(|row| row.seen().is_some());
        let (first, last) =
            (dated().min_by_key(|row| row.seen()), dated().max_by_key(|row| row.seen()));
        Some(Self {
            title: title(example.message.as_deref().unwrap_or_default(), &messages),
            count: rows.len(),
            why,
            rule: example.rule.as_deref(),
            category: example.category,
            tool: example.tool.as_deref(),
            side: example.side,
            origins: rows.iter().filter_map(|row| row.cause_origin.as_deref()).collect(),
            known: example.known.as_ref().filter(|_| rows.iter().all(|row| row.known.is_some())),
            fingerprints: rows.iter().filter_map(|row| row.fingerprint.as_deref()).collect(),
            members: rows.iter().map(|row| row.path.as_str()).collect(),
            models: rows.iter().flat_map(|row| &row.models).map(String::as_str).collect(),
            versions: rows.iter().flat_map(|row| row.versions_at_cause()).collect(),
            first_seen: first.and_then(Row::seen),
            last_seen: last.and_then(Row::seen),
            example: &example.path,
            example_row: example,
            first,
            last,
            rows,
        })
    }
}

/// "same rule tool-error, tool db, words: table * is locked".
fn why(rows: &[&Row]) -> String {
    let first = rows[0];
    let mut shared = words(first);
    for others in rows.iter().filter(|row| row.pattern != first.pattern).map(|row| words(row)) {
        shared.iter_mut().filter(|word| !others.contains(word)).for_each(|word| *word = BLANK);
    }
    let parts = [
        first.rule.as_ref().map(|rule| format!("rule {rule}")),
        first
            .category
            .filter(|&it| rows.iter().all(|row| row.category == Some(it)))
            .map(|category| format!("category {}", category.name())),
        first.tool.as_ref().map(|tool| format!("tool {tool}")),
        (!shared.is_empty()).then(|| format!("words \"{}\"", shared.join(" "))),
    ];
    format!("same {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

impl<'a> Totals<'a> {
    fn new(rows: &'a [Row]) -> Self {
        let mut verdicts = BTreeMap::new();
        rows.iter().for_each(|row| *verdicts.entry(row.verdict).or_default() += 1);
        let sum = |field: fn(&Row) -> Option<u64>| {
            rows.iter().filter_map(field).reduce(u64::saturating_add)
        };
        let sum_usd = |field: fn(&Row) -> Option<f64>| {
            rows.iter().filter_map(field).reduce(|a, b| a + b).map(rounded_cost)
        };
        let listing = || rows.iter().filter(|row| row.advertised_tools.is_some());
        let offered: BTreeSet<_> =
            listing().flat_map(|row| row.advertised_tools.iter().flatten()).collect();
        let called: BTreeSet<_> = listing().flat_map(|row| &row.tools).collect();
        Self {
            recordings: rows.len(),
            verdicts,
            turns: sum(|row| Some(row.turns)).unwrap_or(0),
            input_tokens: sum(|row| row.input_tokens),
            output_tokens: sum(|row| row.output_tokens),
            output_tokens_is_lower_bound: rows
                .iter()
                .filter_map(|row| row.output_tokens_is_lower_bound)
                .max(),
            cost_usd: sum_usd(|row| row.cost_usd),
            estimated_cost_usd: sum_usd(|row| row.estimated_cost_usd),
            cost_is_lower_bound: rows.iter().find_map(|row| row.cost_is_lower_bound),
            tool_errors: sum(|row| Some(row.tool_errors)).unwrap_or(0),
            tool_coverage: listing()
                .next()
                .map(|_| ToolCoverage::new(offered, called.iter().copied())),
            rows,
        }
    }
}
