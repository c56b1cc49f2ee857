//! `groups.json`: the failures of an index, grouped, and its totals.

use std::collections::{BTreeSet, HashMap};
use std::iter::repeat;
use std::ptr;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::Index;
use super::breakdown::Breakdown;
use super::difference::Difference;
use super::label_check::LabelCheck;
use super::merge::{merge, words};
use super::pass_rate::PassRate;
use super::row::Row;
use super::succession::is_old;
use super::totals::Totals;
use crate::analysis::BLANK;
use crate::analysis::grouping::title;
use crate::model::{Category, Known, Side};
use crate::version::Version;

const FORMAT: &str = "turnscribe.groups.v1";

/// The failures of an [`Index`] in groups, and its totals.
///
/// The largest group is first, or with the label `passed` the one that most surely goes with failure.
/// It serializes to `groups.json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Groups<'a> {
    format: &'static str,
    pub(super) groups: Vec<Group<'a>>,
    pub(super) totals: Totals<'a>,
    #[serde(flatten)]
    pub(super) breakdown: Option<Breakdown<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<LabelCheck<'a>>,
    /// The shards that are missing from it, and what its labels leave open.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub(super) warnings: Vec<String>,
    /// Whether shards are missing.
    #[serde(skip)]
    pub(super) is_part: bool,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Group<'a> {
    /// What its members' messages have in common.
    pub title: String,
    pub count: usize,
    #[serde(flatten)]
    pass_rate: Option<PassRate>,
    /// How many more failed runs have its fault, but are in the group of a write that differs.
    pub failed_elsewhere: Option<usize>,
    /// Why its members belong together.
    pub why: String,
    pub rule: Option<&'a str>,
    category: Option<Category>,
    tool: Option<&'a str>,
    /// Only failed runs are compared, so no member of a group that has this can have passed.
    pub difference: Option<Difference>,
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

impl<'a> Groups<'a> {
    pub(super) fn new(index: &'a Index) -> Self {
        let Index { rows, gaps, question, .. } = index;
        let mut displaced = HashMap::new();
        let own_faults = rows.iter().filter_map(|row| row.own_fingerprint.as_deref());
        own_faults.for_each(|fingerprint| *displaced.entry(fingerprint).or_default() += 1);
        let group = |rows| Group::new(rows, &displaced);
        let mut groups: Vec<_> = merge(rows).into_iter().filter_map(group).collect();
        let failing = |it: &Group| it.whole_pass_rate().map_or(0.0, PassRate::least_failure_rate);
        groups.sort_by(|a, b| {
            let by_size = || b.count.cmp(&a.count).then(a.members.cmp(&b.members));
            failing(b).total_cmp(&failing(a)).then_with(by_size)
        });
        let labels = index.label_check();
        let of_labels = labels.iter().flat_map(LabelCheck::sentences);
        Self {
            format: FORMAT,
            breakdown: question.as_ref().map(|question| Breakdown::new(question, rows, &groups)),
            groups,
            totals: Totals::new(rows),
            warnings: gaps.iter().cloned().chain(of_labels).collect(),
            labels,
            is_part: !gaps.is_empty(),
        }
    }
}

impl<'a> Group<'a> {
    /// `displaced` counts the runs by the fingerprints that they would have without a comparison.
    fn new(mut rows: Vec<&'a Row>, displaced: &HashMap<&str, usize>) -> Option<Self> {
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
        let fingerprints: BTreeSet<_> =
            rows.iter().filter_map(|row| row.fingerprint.as_deref()).collect();
        Some(Self {
            title: match example.difference.zip(example.tool.as_ref()) {
                Some((difference, tool)) => difference.title(tool),
                None => title(example.message.as_deref().unwrap_or_default(), &messages),
            },
            count: rows.len(),
            pass_rate: PassRate::of(rows.iter().copied()),
            failed_elsewhere: fingerprints
                .iter()
                .filter_map(|it| displaced.get(it).copied())
                .reduce(|a, b| a + b),
            why,
            rule: example.rule.as_deref(),
            category: example.category,
            tool: example.tool.as_deref(),
            difference: example.difference,
            side: example.side,
            origins: rows.iter().filter_map(|row| row.cause_origin.as_deref()).collect(),
            known: example.known.as_ref().filter(|_| rows.iter().all(|row| row.known.is_some())),
            fingerprints,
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

    /// Of all runs with its fault. A comparison takes only failed runs out of a group, so that its
    /// members alone would make the fault look harmless.
    pub(super) fn whole_pass_rate(&self) -> Option<PassRate> {
        let own = self.pass_rate?;
        Some(PassRate { labelled: own.labelled + self.failed_elsewhere.unwrap_or(0), ..own })
    }
}

/// The position of each row's group. Rows go by their addresses, as two batches may share a path.
pub(super) fn group_of_each_row(groups: &[Group]) -> HashMap<*const Row, usize> {
    let members = groups.iter().enumerate().flat_map(|(at, it)| it.rows.iter().zip(repeat(at)));
    members.map(|(&row, at)| (ptr::from_ref(row), at)).collect()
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
