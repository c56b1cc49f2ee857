//! `report.html`: the cause first, and the conversation below it. Maud escapes all that it is given.

mod anchors;
mod calls;
mod overview;
pub(crate) mod page;
mod prose;
mod text;
mod timeline;
mod token_chart;
mod turns;
mod verdict;

use std::io::{self, Write};

use maud::{Markup, html};

use self::anchors::Links;
use self::turns::Renderer;
use super::families::Families;
use super::phrases;
use crate::model::Report;
use crate::words::counted;

const STYLE: &str = concat!(include_str!("report.css"), include_str!("steps.css"));
const SCRIPT: &str =
    concat!(include_str!("place.js"), include_str!("search.js"), include_str!("report.js"));
/// A page with more steps than this is laid out as it is scrolled.
const LONG: usize = 1000;
const KEYS: [(&str, &str); 7] = [
    ("/", "search"),
    ("j", "next"),
    ("k", "previous"),
    ("n", "next failure"),
    ("f", "filter"),
    ("e", "expand"),
    ("c", "cause"),
];

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let families = Families::new(report);
    let sessions = families.sessions();
    let turns = report.conversations.iter().flat_map(|conversation| &conversation.turns);
    let steps: usize = turns.map(|turn| turn.steps.len() + 1).sum();
    let verdict = report.verdict().as_str();
    let body = html! {
        @if !sessions.is_empty() { (overview::outline(&families, &sessions)) }
        main.long[steps > LONG] {
            @if !sessions.is_empty() { (toolbar()) }
            header #cause .(verdict).partial[!families.runs.missing.is_empty()] { (verdict::cause(report, Links(&families))) }
            (verdict::context(report, Links(&families)))
            (Renderer::new(&families).conversations(&sessions))
            footer.quiet {
                p #keys hidden { @for (key, does) in KEYS { span { kbd { (key) } " " (does) } } }
                "Made by turnscribe from " (counted(report.manifest.inputs.len(), "file"))
                ". Its rules see crashes, limits and protocol faults, not wrong reasoning."
            }
        }
    };
    let title = format!("{verdict}: {}", phrases::headline(report));
    out.write_all(page::page(&title, STYLE, SCRIPT, body).into_string().as_bytes())
}

/// Controls that need JavaScript are hidden until the script runs. The filter and the outline need none.
/// The script restores the controls, so the browser must not.
fn toolbar() -> Markup {
    html! {
        div #toolbar role="search" {
            button #show-outline type="button" popovertarget="outline" aria-label="Outline" { "☰" }
            input #search type="search" placeholder="Search" aria-label="Search the recorded text"
                title="Enter goes to the next match, and Shift+Enter to the one before" autocomplete="off" hidden;
            label { input #failures type="checkbox" autocomplete="off"; " Failures" span.spare { " only" } }
            button #expand type="button" hidden { "Expand all" }
            button #theme type="button" aria-label="Switch between light and dark" hidden { "◐" }
            output #matches aria-live="polite" {}
        }
    }
}
