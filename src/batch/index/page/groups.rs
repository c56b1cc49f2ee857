//! The list of groups: a fold for each failure that came again, and one line for all the others.

use maud::{Markup, html};

use super::facts;
use crate::batch::index::groups::Group;
use crate::batch::index::summary::{ONLY_FAILED, clock, span};
use crate::view::visible;

/// How many groups show until all are asked for.
const SHOWN: usize = 5;
/// The id that all groups of one share.
const SINGLE: &str = "single";

/// What stands for a group in the page's address. Unlike its rank, this outlasts the next batch.
pub(super) fn id<'a>(group: &Group<'a>) -> &'a str {
    group.example_row.fingerprint.as_deref().filter(|_| group.count > 1).unwrap_or(SINGLE)
}

pub(super) fn section(groups: &[Group], is_ranked: bool) -> Markup {
    let (repeated, single): (Vec<_>, Vec<_>) = groups.iter().partition(|group| group.count > 1);
    html! {
        section #groups tabindex="-1" data-shown=(SHOWN) data-ranked[is_ranked] hidden[groups.is_empty()] {
            header {
                h2 { "Groups" }
                button #all-groups .scripted type="button" {}
                select #order .scripted autocomplete="off" aria-label="Order of the groups" {
                    @if is_ranked { option value="" { "Most tied to failure" } }
                    option value=(if is_ranked { "size" } else { "" }) { "Largest first" }
                    option value="first" { "Newest first" }
                    option value="last" { "Last seen first" }
                }
            }
            ul.sheet {
                @for (at, group) in repeated.iter().enumerate() { (item(group, at >= SHOWN)) }
                @if !single.is_empty() {
                    li data-group=(SINGLE) {
                        p.line {
                            span.count.tag { (single.len()) }
                            span { b { "Single cases" } span.quiet { "Failures that only one recording has" } }
                        }
                        (list_all(SINGLE, single.len()))
                    }
                }
            }
        }
    }
}

fn item(group: &Group, is_later: bool) -> Markup {
    let tone = if group.known.is_some() { "known" } else { group.example_row.verdict.as_str() };
    html! {
        li.later[is_later] data-group=(id(group)) data-first=[group.first_seen] data-last=[group.last_seen] {
            details {
                summary.line {
                    span class={ "count tag " (tone) } { (group.count) "×" }
                    span {
                        b { @if group.known.is_some() { span.tag { "known" } " " } (visible(&group.title)) }
                        span.quiet {
                            @if let Some(rate) = group.whole_pass_rate() {
                                span {
                                    @if group.difference.is_some() { (ONLY_FAILED) } @else { (rate) " passed" }
                                    @if let Some(more) = group.failed_elsewhere { ", counting " (more) " in other groups" }
                                }
                            }
                            @if let Some((first, last)) = group.first_seen.zip(group.last_seen) {
                                span { @if first != last { time { (clock(first)) } " to " } time { (clock(last)) " UTC" } }
                            }
                            @if let Some(versions) = span(&group.versions) { span { "in " (visible(&versions)) } }
                        }
                    }
                }
                (facts::list(group.facts()))
            }
            (list_all(id(group), group.count))
        }
    }
}

fn list_all(id: &str, count: usize) -> Markup {
    html! { button.scripted type="button" data-list=(id) { "List all " (count) } }
}
