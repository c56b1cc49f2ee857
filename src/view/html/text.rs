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

/// `render` gets as much of the text as the page shows, and a note follows if that is not all.
pub(super) fn within_limit(text: &str, render: impl FnOnce(&str) -> Markup) -> Markup {
    let shown = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    html! { (render(shown)) (cut_note(text.len() - shown.len())) }
}

pub(super) fn cut_note(bytes: usize) -> Markup {
    html! { @if bytes > 0 { span.cut.quiet { (size(bytes as u64)) " more is in conversation.json." } } }
}

pub(super) fn inline(class: &str, text: &str) -> Markup {
    within_limit(text, |text| html! { span class={ "recorded " (class) } { (visible(text)) } })
}

pub(super) fn preformatted(text: &str) -> Markup {
    within_limit(text, |text| html! { pre.recorded { (visible(text)) } })
}

/// What a command printed, in its colours.
pub(super) fn printed(header: &str, text: &str) -> Markup {
    // A progress bar goes back with a lone carriage return.
    let lines = |run: &str| visible(&run.replace("\r\n", "\n").replace('\r', "\n")).into_owned();
    within_limit(text, |text| {
        let runs = coloured(text);
        html! {
            pre.recorded.blank[runs.iter().all(|(_, run)| run.trim().is_empty())] {
                @if !header.is_empty() { span.syntax { (visible(&header[..header.floor_char_boundary(SHOWN_BYTES)])) } }
                @for (style, run) in runs {
                    @if style.is_plain() { (lines(run)) } @else { span class=(classes(style)) { (lines(run)) } }
                }
            }
        }
    })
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
