//! What the fold of a group or a row holds, and the links in it.

use maud::{Markup, html};

use crate::batch::index::Row;
use crate::batch::index::summary::{Fact, Target};
use crate::output::names::REPORTS;
use crate::view::visible;

pub(super) fn list<'a>(facts: impl Iterator<Item = Fact<'a>>) -> Markup {
    html! { dl { @for fact in facts { dt { (fact.label) } dd { (value(&fact)) } } } }
}

fn value(Fact { text, target, .. }: &Fact) -> Markup {
    html! {
        (visible(text))
        @if let Some(target) = target {
            @if !text.is_empty() { ", " }
            @match target {
                Target::Recording(row) => (link(row)),
                Target::Issue(known) => a href=[known.web_link()] { (visible(target.name())) },
            }
        }
    }
}

/// With every other byte escaped, a recording's name can only ever be a relative path.
pub(super) fn link(row: &Row) -> Markup {
    let escape = |byte: u8| match byte {
        b'/' | b'-' | b'_' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    html! {
        @match row.report.as_ref().filter(|report| report.starts_with(REPORTS)) {
            Some(report) => a href=(report.bytes().map(escape).collect::<String>()) { (visible(&row.path)) },
            None => (visible(&row.path)),
        }
    }
}
