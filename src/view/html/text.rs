//! Recorded text as it stands in the page.
//!
//! Search reads the elements of the class `recorded`, so each holds its text as it was written and nothing
//! else. What a reader need not see is of the class `syntax`, which is hidden until a match falls in it.

use anstyle::{Color, Effects, Style};
use maud::{Markup, html};

use crate::view::call::colours::coloured;
use crate::view::safe::visible;
use crate::words::size;

/// Of one value, this much is put in the page. The whole is in `conversation.json`.
pub(super) const SHOWN_BYTES: usize = 128 << 10;

/// Something with more rows than this is clamped.
const ROWS: usize = 24;

/// `render` gets all of the text, or else its start and its end, where an error mostly is.
fn within_limit(text: &str, mut render: impl FnMut(&str) -> Markup) -> Markup {
    if text.len() <= SHOWN_BYTES {
        return render(text);
    }
    let start = &text[..text.floor_char_boundary(SHOWN_BYTES / 4 * 3)];
    let end = &text[text.ceil_char_boundary(text.len() - SHOWN_BYTES / 4)..];
    html! { (render(start)) (cut_note(text.len() - start.len() - end.len())) (render(end)) }
}

/// Shows only the top of something tall until it is asked for. A box that scrolled would catch the wheel.
pub(super) fn clamped(rows: usize, content: Markup) -> Markup {
    html! {
        @if rows > ROWS {
            div.clamp { div { (content) } details.more { summary { span { "Show all" } span { "Show less" } } } }
        } @else { (content) }
    }
}

/// About how many rows the text takes in a wide window.
pub(super) fn rows(text: &str) -> usize {
    text.lines().take(ROWS + 1).map(|line| line.len().div_ceil(100).max(1)).sum()
}

pub(super) fn cut_note(bytes: usize) -> Markup {
    html! { @if bytes > 0 { span.cut.quiet { (size(bytes as u64)) " more is in conversation.json." } } }
}

pub(super) fn inline(class: &str, text: &str) -> Markup {
    within_limit(text, |text| html! { span class={ "recorded " (class) } { (visible(text)) } })
}

pub(super) fn preformatted(text: &str) -> Markup {
    clamped(rows(text), within_limit(text, |text| html! { pre.recorded { (visible(text)) } }))
}

/// What a command printed, in its colours.
pub(super) fn printed(mut header: &str, text: &str) -> Markup {
    // A progress bar goes back with a lone carriage return.
    let lines = |run: &str| visible(&run.replace("\r\n", "\n").replace('\r', "\n")).into_owned();
    let printed = within_limit(text, |text| {
        let (header, runs) = (std::mem::take(&mut header), coloured(text));
        html! {
            pre.recorded.blank[runs.iter().all(|(_, run)| run.trim().is_empty())] {
                @if !header.is_empty() { span.syntax { (visible(&header[..header.floor_char_boundary(SHOWN_BYTES)])) } }
                @for (style, run) in runs {
                    @if style.is_plain() { (lines(run)) } @else { span class=(classes(style)) { (lines(run)) } }
                }
            }
        }
    });
    clamped(rows(text), printed)
}

/// The page's policy allows no inline style.
fn classes(style: Style) -> String {
    let effects =
        [(Effects::BOLD, "bold"), (Effects::DIMMED, "dim"), (Effects::UNDERLINE, "under")];
    let effects = effects.into_iter().filter(|(effect, _)| style.get_effects().contains(*effect));
    let hue = match style.get_fg_color() {
        Some(Color::Ansi(hue)) => Some(format!("hue{}", hue as u8)),
        _ => None,
    };
    hue.into_iter().chain(effects.map(|(_, class)| class.to_owned())).collect::<Vec<_>>().join(" ")
}
