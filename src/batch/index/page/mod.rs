//! `index.html`: a search, charts, the groups and a table of the recordings.
//!
//! All but the charts can be read without the script, which takes its data from the table.

mod breakdown;
mod facts;
mod groups;
mod table;

use std::collections::BTreeSet;
use std::io::{self, Write};

use maud::{Markup, html};

use super::groups::Groups;
use super::totals::Totals;
use crate::analysis::ToolCoverage;
use crate::view::{page, visible};

/// One script, so each part may use what the earlier ones define while the page loads.
const SCRIPT: &str = concat!(
    include_str!("address.js"),
    include_str!("breakdown.js"),
    include_str!("groups.js"),
    include_str!("table.js"),
    include_str!("charts.js"),
    include_str!("index.js"),
);

const STYLE: &str = concat!(include_str!("index.css"), include_str!("breakdown.css"));

pub(super) fn write(groups: &Groups, out: &mut dyn Write) -> io::Result<()> {
    let (headline, totals) = (groups.headline(), &groups.totals);
    let body = html! {
        main {
            h1 { (headline) }
            ul.totals.quiet { @for fact in totals.facts() { li { (fact) } } }
            @for warning in &groups.warnings { p.panel { b { (visible(warning)) } } }
            (toolbar(totals))
            @if let Some(it) = &groups.breakdown { (breakdown::sections(it, &groups.groups)) }
            div #charts { (chart("over-time", "Over time")) (chart("by-version", "By version")) }
            (groups::section(&groups.groups, groups.is_ranked()))
            (table::section(groups))
            @if let Some(coverage) = &totals.tool_coverage { (tool_coverage(coverage)) }
        }
    };
    out.write_all(page(&headline, STYLE, SCRIPT, body).into_string().as_bytes())
}

/// The address sets the controls, so the browser must not fill them in from an earlier visit.
fn toolbar(totals: &Totals) -> Markup {
    let versions: BTreeSet<_> =
        totals.rows.iter().flat_map(|row| row.versions_at_cause()).collect();
    html! {
        nav.scripted aria-label="Find recordings" {
            div.find {
                input #search type="search" autocomplete="off" aria-label="Search"
                    placeholder="Search path, message, rule, model, version";
                button type="button" data-jump="groups" { "Groups" }
                button type="button" data-jump="recordings" { "Table" }
            }
            div.filters {
                select #verdict autocomplete="off" aria-label="Verdict" {
                    option value="" { "Any verdict" }
                    option value="fault" { "with a fault" }
                    @for verdict in totals.sums.verdicts.keys() { option { (verdict.as_str()) } }
                }
                select #passed autocomplete="off" aria-label="Passed" hidden[totals.sums.pass_rate.is_none()] {
                    option value="" { "Passed or not" }
                    option value="yes" { "passed" }
                    option value="no" { "did not pass" }
                }
                select #version autocomplete="off" aria-label="Version" hidden[versions.is_empty()] {
                    option value="" { "Any version" }
                    @for version in versions.iter().map(|it| visible(&it.0)) {
                        option value=(version) { (version) }
                    }
                }
                button #value .chip type="button" title="Remove this filter" hidden {}
                button #group .chip type="button" title="Remove this filter" hidden {}
                button #time .chip type="button" title="Remove this filter" hidden {}
                button #clear type="button" hidden { "Clear" }
            }
        }
    }
}

/// A frame for `charts.js` to draw in.
fn chart(id: &str, title: &str) -> Markup {
    html! {
        figure.panel id=(id) hidden {
            figcaption { b { (title) } span.covers {} }
            div.bars {}
            p.axis {}
            p.legend {
                span.key.failed { "failed" } span.key.suspect { "suspect" } span.key.other { "other" }
                span.scale {}
            }
        }
    }
}

fn tool_coverage(coverage: &ToolCoverage) -> Markup {
    let lists = [
        ("Called", &coverage.covered),
        ("Never called", &coverage.uncovered),
        ("Not on offer", &coverage.not_offered),
    ];
    html! {
        details.panel {
            summary { "Tool coverage" }
            dl {
                @for (label, tools) in lists {
                    dt { (label) }
                    dd { @if tools.is_empty() { "none" } @else { (visible(&tools.join(", "))) } }
                }
            }
        }
    }
}
