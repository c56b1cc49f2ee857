//! The recordings of an index side by side, by the values of one label or key.

mod baseline;
mod figures;
mod key;
mod terminal;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ptr;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

pub(super) use self::baseline::Baseline;
pub(super) use self::figures::Figures;
pub(in crate::batch) use self::key::Question;
pub use self::key::UnknownChoice;
use super::groups::{Group, group_of_each_row};
use super::pass_rate::PassRate;
use super::row::{Row, RowVerdict};
use super::totals::Sums;
use crate::words::listed;

/// What people are shown for the recordings that have no value.
const NO_VALUE: &str = "(none)";

/// The answer to a [`Question`].
#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Breakdown<'a> {
    /// The label or index key that `by` has the values of.
    #[serde(rename = "byKey")]
    pub key: &'a str,
    /// The worst first.
    #[serde(rename = "by")]
    pub values: Vec<Value<'a>>,
    pub baseline: Option<Baseline<'a>>,
    /// What makes the values hard to compare.
    #[serde(rename = "byCaveat")]
    pub caveat: Option<String>,
}

/// The recordings that have one value.
#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Value<'a> {
    /// `null` for those that have none.
    #[serialize_always]
    value: Option<String>,
    pub count: usize,
    #[serde(flatten)]
    sums: Sums,
    /// The groups that they are in, first those with the most runs that did not pass.
    groups: Vec<Share<'a>>,
    /// How many did not pass, and are in no group.
    unexplained: Option<usize>,
    /// As `groups`, but a run that is in the group of a differing write also counts for its own fault.
    #[serde(skip)]
    faults: Vec<Share<'a>>,
    #[serde(skip)]
    pub rows: Vec<&'a Row>,
}

/// The members of one group that have one value.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Share<'a> {
    /// The group's position in `groups`, from 0.
    pub group: usize,
    pub title: String,
    /// One of the group's.
    fingerprint: &'a str,
    pub count: usize,
    /// Those of them that are not known to have passed.
    #[serde(skip)]
    pub not_passed: usize,
}

impl<'a> Breakdown<'a> {
    pub(super) fn new(question: &'a Question, rows: &'a [Row], groups: &[Group<'a>]) -> Self {
        let group_of = group_of_each_row(groups);
        let mut by_value: BTreeMap<_, Vec<_>> = BTreeMap::new();
        rows.iter().for_each(|row| by_value.entry(question.value_of(row)).or_default().push(row));
        let value = |(value, rows)| Value::new(value, rows, groups, &group_of);
        let mut values: Vec<_> = by_value.into_iter().map(value).collect();
        values.sort_by(|a, b| {
            let orders = a.merit().into_iter().zip(b.merit()).map(|(a, b)| a.total_cmp(&b));
            orders.fold(a.value.is_none().cmp(&b.value.is_none()), std::cmp::Ordering::then)
        });
        let baseline = question.baseline.as_deref().and_then(|it| Baseline::new(it, &values));
        let caveat = question.is_of_setup().then(|| uneven_tasks(&values)).flatten();
        Self { key: &question.key, values, baseline, caveat }
    }
}

/// A value that was spared the hard tasks looks better than it is.
fn uneven_tasks(values: &[Value]) -> Option<String> {
    let values = values.iter().filter(|it| it.value.is_some());
    let tasks: Vec<(_, BTreeSet<_>)> = values
        .map(|it| (it.name(), it.rows.iter().filter_map(|row| row.labels.task()).collect()))
        .collect();
    let all = tasks.iter().flat_map(|(_, own)| own).collect::<BTreeSet<_>>().len();
    let short = tasks.iter().filter(|(_, own)| own.len() < all);
    let short: Vec<_> = short.map(|(name, own)| format!("{name} ran {}", own.len())).collect();
    let names = listed(&short, short.len());
    (!short.is_empty()).then(|| format!("Not all of them ran the same tasks: of {all}, {names}."))
}

impl<'a> Value<'a> {
    fn new(
        value: Option<String>,
        rows: Vec<&'a Row>,
        groups: &[Group<'a>],
        group_of: &HashMap<*const Row, usize>,
    ) -> Self {
        let members =
            rows.iter().filter_map(|&row| Some((*group_of.get(&ptr::from_ref(row))?, row)));
        let displaced = rows.iter().filter_map(|&row| {
            let own = row.own_fingerprint.as_deref()?;
            Some((groups.iter().position(|group| group.fingerprints.contains(own))?, row))
        });
        let faults = Share::all(members.clone().chain(displaced), groups);
        let groups = Share::all(members, groups);
        let sums = Sums::new(rows.iter().copied());
        let unexplained =
            sums.pass_rate.map(|_| rows.iter().filter(|row| is_unexplained(row)).count());
        Self { value, count: rows.len(), sums, groups, unexplained, faults, rows }
    }

    pub(super) fn name(&self) -> &str {
        self.value.as_deref().unwrap_or(NO_VALUE)
    }

    /// Its main groups, without those in which all its runs passed.
    pub(super) fn reasons(&self) -> &[Share<'a>] {
        const MOST: usize = 3;
        &self.groups[..self.groups.partition_point(|it| it.not_passed > 0).min(MOST)]
    }

    /// What [`Self::reasons`] leaves out: "4 in other groups, 2 with no cause found (task refund)".
    pub(super) fn other_reasons(&self) -> Option<String> {
        let others: usize =
            self.groups[self.reasons().len()..].iter().map(|it| it.not_passed).sum();
        let others = (others > 0).then(|| format!("{others} in other groups"));
        // With no cause, the task is the only lead.
        let failed = self.rows.iter().filter(|row| is_unexplained(row));
        let tasks: BTreeSet<_> =
            failed.filter_map(|row| row.labels.task()).filter(|&it| it != self.name()).collect();
        let tasks = match tasks.len() {
            0 => String::new(),
            1 => format!(" (task {})", listed(tasks, 1)),
            many => format!(" (tasks {})", listed(tasks, many)),
        };
        let unexplained = self.unexplained.filter(|&count| count > 0);
        let unexplained = unexplained.map(|count| format!("{count} with no cause found{tasks}"));
        others.into_iter().chain(unexplained).reduce(|a, b| format!("{a}, {b}"))
    }

    /// Less is worse, and each figure only breaks the ties of those before it.
    fn merit(&self) -> [f64; 4] {
        let share = |count: f64| count / self.count as f64;
        let verdicts = |verdict| self.sums.verdicts.get(&verdict).map_or(0.0, |&it| it as f64);
        [
            self.sums.pass_rate.map_or(f64::INFINITY, PassRate::share),
            -share(verdicts(RowVerdict::Failed)),
            share(verdicts(RowVerdict::Ok)),
            -share(self.sums.tool_errors as f64),
        ]
    }
}

impl<'a> Share<'a> {
    /// Counts rows by the position of their group.
    fn all(rows: impl Iterator<Item = (usize, &'a Row)>, groups: &[Group<'a>]) -> Vec<Self> {
        let mut shares = BTreeMap::new();
        for (group, row) in rows {
            let share = shares.entry(group).or_insert_with(|| Self {
                group,
                title: groups[group].title.clone(),
                fingerprint: groups[group].example_row.fingerprint.as_deref().unwrap_or_default(),
                count: 0,
                not_passed: 0,
            });
            share.count += 1;
            share.not_passed += usize::from(row.labels.passed != Some(true));
        }
        let mut shares: Vec<_> = shares.into_values().collect();
        shares.sort_by_key(|share| Reverse(share.not_passed));
        shares
    }
}

fn is_unexplained(row: &Row) -> bool {
    row.labels.passed == Some(false) && row.fingerprint.is_none()
}
