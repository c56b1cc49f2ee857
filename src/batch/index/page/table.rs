//! The table of recordings, the gravest first.

use std::collections::HashMap;
use std::ptr;

use maud::{Markup, html};

use super::{facts, groups};
use crate::batch::index::groups::{Groups, group_of_each_row};
use crate::batch::index::row::{Row, RowVerdict};
use crate::batch::index::summary::{Fact, clock};
use crate::view::cost::cost;
use crate::view::phrases::bounded;
use crate::view::visible;

/// How many rows show at once while the script runs, which keeps 10,000 quick.
const SHOWN: usize = 200;

/// A column that is left out if no row has anything for it.
struct Column {
    /// Its class, and its name in the page's address.
    key: &'static str,
    title: &'static str,
    cell: fn(&Row) -> Option<Markup>,
}

const COLUMNS: [Column; 9] = [
    Column { key: "path", title: "Recording", cell: |row| Some(recording(row)) },
    Column {
        key: "verdict",
        title: "Verdict",
        cell: |row| {
            Some(html! { span class={ "tag " (row.verdict.as_str()) } { (row.verdict.as_str()) } })
        },
    },
    Column { key: "passed", title: "Passed", cell: passed },
    Column { key: "cause", title: "Cause", cell: cause },
    Column {
        key: "time",
        title: "Time (UTC)",
        cell: |row| row.seen().map(|time| html! { (clock(time)) }),
    },
    Column { key: "version", title: "Version", cell: versions },
    Column { key: "turns", title: "Turns", cell: turns },
    Column { key: "tokens", title: "Tokens", cell: tokens },
    Column {
        key: "cost",
        title: "Cost",
        cell: |row| cost(&row.cost()).map(|cost| html! { (cost) }),
    },
];

pub(super) fn section(Groups { groups, totals, breakdown, .. }: &Groups) -> Markup {
    let rows = totals.rows;
    let value_of: HashMap<_, _> = (breakdown.iter().flat_map(|it| &it.values))
        .flat_map(|value| value.rows.iter().map(|&row| (ptr::from_ref(row), visible(value.name()))))
        .collect();
    let group_of = group_of_each_row(groups);
    let group_id = |row| group_of.get(&ptr::from_ref(row)).map(|&at| groups::id(&groups[at]));
    let columns: Vec<_> =
        COLUMNS.iter().filter(|it| rows.iter().any(|row| (it.cell)(row).is_some())).collect();
    let mut ordered: Vec<_> = rows.iter().collect();
    ordered.sort_by_key(|row| row.verdict);
    html! {
        section #recordings tabindex="-1" data-shown=(SHOWN) {
            header { h2 { "Recordings" } output #matches .quiet aria-live="polite" {} }
            div.sheet { table {
                thead { tr {
                    @for it in &columns { th class=(it.key) { button type="button" { (it.title) } } }
                } }
                tbody {
                    @for (at, row) in ordered.into_iter().enumerate() {
                        tr.later[at >= SHOWN] data-group=[group_id(row)] data-id=[&row.fingerprint]
                            data-value=[value_of.get(&ptr::from_ref(row))] {
                            @for it in &columns { td class=(it.key) { ((it.cell)(row).unwrap_or_default()) } }
                        }
                    }
                }
            } }
            button #more type="button" hidden { "Show more" }
        }
    }
}

fn recording(row: &Row) -> Markup {
    let about: Vec<_> = row.dialect.iter().chain(&row.models).map(String::as_str).collect();
    let labels: Vec<_> = row.labels.free().map(|(key, value)| format!("{key}: {value}")).collect();
    html! {
        div { (facts::link(row)) }
        @if !about.is_empty() { div.quiet { (visible(&about.join(" · "))) } }
        @if !labels.is_empty() { div.quiet { (visible(&labels.join(" · "))) } }
        @if row.damaged { span.tag.warning { "damaged" } }
    }
}

fn passed(row: &Row) -> Option<Markup> {
    row.labels.passed.map(|has_passed| html! { @if has_passed { "yes" } @else { "no" } })
}

fn cause(row: &Row) -> Option<Markup> {
    let Some(message) = &row.message else {
        return row.error.as_ref().map(|error| html! { div { (visible(error)) } });
    };
    let has_other_versions = row.versions.len() > row.versions_at_cause().len();
    let all_versions = || Vec::from_iter(row.versions.iter().map(|it| &*it.0)).join(", ");
    let texts = [
        ("Origin", row.cause_origin.clone()),
        ("Rule", row.rule.clone()),
        ("Category", row.category.map(|category| category.name())),
        ("Tool", row.tool.clone()),
        ("Side", row.side.map(|side| side.as_str().to_owned())),
        ("Ran in", has_other_versions.then(all_versions)),
        ("Id", row.fingerprint.clone()),
        ("Not read", row.error.clone()),
    ];
    let texts = texts.into_iter().filter_map(|(label, text)| Some(Fact::new(label, text?)));
    Some(html! {
        details {
            summary { span {
                @if let Some(known) = &row.known { span.tag { "known: " (visible(&known.label)) } " " }
                (visible(message))
            } }
            (facts::list(row.known.iter().map(Fact::known).chain(texts)))
        }
    })
}

fn versions(row: &Row) -> Option<Markup> {
    let versions = row.versions_at_cause();
    (!versions.is_empty())
        .then(|| html! { @for version in versions { div { (visible(&version.0)) } } })
}

fn turns(row: &Row) -> Option<Markup> {
    (row.verdict != RowVerdict::Unreadable).then(|| html! { (row.turns) })
}

fn tokens(row: &Row) -> Option<Markup> {
    Some(html! { (bounded(row.tokens()?, row.output_tokens_is_lower_bound == Some(true))) })
}
