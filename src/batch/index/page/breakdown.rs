//! The values side by side, and the groups that rose against the baseline.

use maud::{Markup, html};

use super::groups;
use crate::batch::index::breakdown::{Baseline, Breakdown, Figures, Share};
use crate::batch::index::groups::Group;
use crate::view::visible;
use crate::words::counted;

/// How many values show until all are asked for.
const SHOWN: usize = 10;

pub(super) fn sections(breakdown: &Breakdown, groups: &[Group]) -> Markup {
    let (key, columns) = (visible(breakdown.key), Figures::of(&breakdown.values));
    html! {
        section #values data-key=(key) data-shown=(SHOWN) {
            header {
                h2 { "By " (key) }
                span.quiet { "worst first, over all recordings" }
                button #all-values .scripted type="button" hidden {}
            }
            div.sheet { table {
                thead { tr {
                    th { (key) }
                    @for column in &columns { th.figure { (column.title) } }
                    th { "what went wrong" }
                } }
                tbody { @for (at, value) in breakdown.values.iter().enumerate() {
                    @let name = visible(value.name());
                    tr data-value=(name) {
                        th.name scope="row" { button.link type="button" { (name) } }
                        @for Figures { title, cells } in &columns {
                            td.figure data-title=(title) { (cells[at]) }
                        }
                        td.reasons {
                            @for share in value.reasons() {
                                div { span.tag { (share.not_passed) "×" } (link(share, groups)) }
                            }
                            @if let Some(others) = value.other_reasons() { div.quiet { (visible(&others)) } }
                        }
                    }
                } }
            } }
            @if let Some(caveat) = &breakdown.caveat { p.quiet { (visible(caveat)) } }
        }
        @if let Some(it) = &breakdown.baseline { (baseline(it, groups)) }
    }
}

fn baseline(baseline: &Baseline, groups: &[Group]) -> Markup {
    html! {
        section #baseline {
            header { h2 { (visible(&baseline.heading())) } }
            ul.sheet hidden[baseline.regressions.is_empty()] {
                @for (at, regressions) in baseline.by_value().enumerate() {
                    @let name = visible(&regressions[0].value);
                    li data-value=(name) { details open[at == 0] {
                        summary { b { (name) } " " span.quiet { (counted(regressions.len(), "group")) } }
                        @for it in regressions {
                            div.risen {
                                span.tag.warning[it.is_new] { (it.kind()) }
                                span.quiet { (baseline.counts(it)) }
                                (link(&it.share, groups))
                            }
                        }
                    } }
                }
            }
        }
    }
}

/// It lists the group's recordings that have the value around it.
fn link(share: &Share, groups: &[Group]) -> Markup {
    // The groups of one share an id, so such a group is searched for by its fingerprint.
    let group = &groups[share.group];
    let search = group.example_row.fingerprint.as_ref().filter(|_| group.count == 1);
    html! {
        button.link type="button" data-group=(groups::id(group)) data-q=[search] {
            (visible(&share.title))
        }
    }
}
