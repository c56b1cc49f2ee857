//! A call as HTML: one line that folds open to its blocks.

use maud::{Markup, html};

use super::prose::prose;
use super::text::{SHOWN_BYTES, clamped, cut_note, inline, preformatted, printed, rows};
use crate::model::{Progress, ToolKind};
use crate::view::call::diff::{Diff, DiffLine, Sign};
use crate::view::call::{Block, CallView, Mishap, split_file_name};
use crate::view::safe::visible;

const PREVIEW_CHARS: usize = 140;

/// `tags` end its line. What changes something starts open, and what only looks starts folded.
pub(super) fn call(view: &CallView, tags: Markup, is_evidence: bool) -> Markup {
    let is_change = matches!(view.kind, ToolKind::Edit | ToolKind::Write | ToolKind::Plan);
    let is_work = view.kind == ToolKind::Shell || is_change;
    let is_open = is_evidence || view.mishap.is_some() || (is_work && !view.input.is_empty());
    html! {
        details class={ "call " (view.kind.as_str()) } open[is_open] {
            summary {
                b { (inline("", &view.call.name)) }
                span.about {
                    @if let Some(subject) = &view.subject { (inline("subject", subject)) }
                    @if let Some(preview) = view.preview(PREVIEW_CHARS) { span.preview { (visible(&preview)) } }
                    @if let Some(it) = &view.path { (path(it)) }
                }
                span.facts {
                    @if let Some(extent) = &view.extent { span { (extent) } }
                    @if let Some(code) = view.exit_code { span.exit.nonzero[code != 0] { "exit " (code) } }
                    @if let Some(mishap) = view.mishap { span class={ "tag " (tone(mishap)) } { (mishap.as_str()) } }
                    (tags)
                }
            }
            @for it in &view.input { (block(it)) }
            @if let Some(output) = &view.output {
                @if is_change && view.is_output_routine() && !is_evidence {
                    details.aside { summary { "Result" } (block(output)) }
                } @else {
                    div.output { (block(output)) }
                }
            }
        }
    }
}

fn tone(mishap: Mishap) -> &'static str {
    match mishap {
        Mishap::Failed | Mishap::TimedOut | Mishap::Denied => "error",
        Mishap::Refused | Mishap::NotRun => "warning",
    }
}

/// Where there is no room, the folder gives way and the file's name stays.
fn path(path: &str) -> Markup {
    let (folder, name) = split_file_name(&path[..path.floor_char_boundary(SHOWN_BYTES)]);
    html! { span.path.recorded { span.folder { bdi { (visible(folder)) } } span.name { (visible(name)) } } }
}

fn block(block: &Block) -> Markup {
    match block {
        Block::Command(command) => html! { div.command { (preformatted(command)) } },
        Block::Path(it) => html! { p.file { (path(it)) } },
        Block::Diff(it) => diff(it),
        Block::Text(text) => preformatted(text),
        Block::Markdown(text) => clamped(rows(text), prose(text)),
        Block::Settings(line) => html! { p.settings { (inline("", line)) } },
        Block::Printed { header, text } => printed(header, text),
        Block::Checklist(items) => html! {
            ul.checklist {
                @for item in items {
                    @let state = match item.progress {
                        Progress::Pending => "pending",
                        Progress::Active => "active",
                        Progress::Done => "done",
                        Progress::Dropped => "dropped",
                    };
                    li class=(state) title=(state) { (inline("", &item.text)) }
                }
            }
        },
    }
}

/// The signs come from the style sheet, so that they are neither copied nor searched.
fn diff(diff: &Diff) -> Markup {
    let (mut room, mut cut) = (SHOWN_BYTES, 0);
    let lines = diff.lines.iter().filter_map(|DiffLine { sign, text, stressed }| {
        let shown = &text[..text.floor_char_boundary(room)];
        cut += text.len() - shown.len();
        room = room.checked_sub(1)?.saturating_sub(text.len());
        let line = html! {
            @match shown.get(stressed.clone()).filter(|part| !part.is_empty()) {
                Some(part) => { (visible(&shown[..stressed.start])) b { (visible(part)) } (visible(&shown[stressed.end..])) }
                None => (visible(shown)),
            }
            "\n"
        };
        Some(match sign {
            Sign::Kept => html! { span { (line) } },
            Sign::Removed => html! { del { (line) } },
            Sign::Added => html! { ins { (line) } },
        })
    });
    let lines = html! { pre.diff.recorded { @for line in lines { (line) } } };
    clamped(diff.lines.len(), html! { (lines) (cut_note(cut)) })
}
