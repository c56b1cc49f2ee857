//! Reads the colours of a command's output, so that a view can paint them with its own means.
//!
//! A terminal's parser would not do here: it lets one unfinished escape swallow the rest of the text.

use anstyle::{Ansi256Color, AnsiColor, Effects, Style};

use crate::matching::control_sequence;

/// The text in runs of one style, without its colour and cursor codes. Any other escape stays in the text,
/// for the view to spell out.
///
/// A style has at most one of six hues, so that it is legible on light and dark alike. Backgrounds and
/// concealed text are left out, because they could hide what was printed.
pub(in crate::view) fn coloured(text: &str) -> Vec<(Style, &str)> {
    let (mut runs, mut style, mut start) = (Vec::new(), Style::new(), 0);
    for at in memchr::memchr_iter(0x1B, text.as_bytes()) {
        let Some((length, colours)) = code(&text[at..]) else { continue };
        runs.push((style, &text[start..at]));
        style = colours.map_or(style, |numbers| restyled(style, numbers));
        start = at + length;
    }
    runs.push((style, &text[start..]));
    runs.retain(|(_, run)| !run.is_empty());
    runs
}

pub(crate) fn uncoloured(text: &str) -> String {
    coloured(text).into_iter().map(|(_, run)| run).collect()
}

/// The length of the code that `text` begins with, and its numbers if it sets colours.
fn code(text: &str) -> Option<(usize, Option<&str>)> {
    let Some(rest) = text.strip_prefix("\x1b[") else {
        return text.starts_with("\x1b(B").then_some((3, None));
    };
    let (numbers, letter) = control_sequence(rest)?;
    Some((numbers.len() + 3, (letter == 'm').then_some(numbers)))
}

fn restyled(mut style: Style, numbers: &str) -> Style {
    let mut numbers = numbers.split([';', ':']).map(|number| number.parse::<u8>().unwrap_or(0));
    while let Some(number) = numbers.next() {
        let mut next = || numbers.next().unwrap_or(0);
        let without = |effects| style.effects(style.get_effects().remove(effects));
        let in_hue = |hue: Option<AnsiColor>| style.fg_color(hue.map(Into::into));
        style = match number {
            0 => Style::new(),
            1 => style.bold(),
            2 => style.dimmed(),
            4 => style.underline(),
            22 => without(Effects::BOLD | Effects::DIMMED),
            24 => without(Effects::UNDERLINE),
            30..=37 | 90..=97 => in_hue(hue(number % 10)),
            39 => in_hue(None),
            38 | 48 => {
                let hue = match next() {
                    5 => hue_in_palette(next()),
                    _ => nearest_hue([next(), next(), next()]),
                };
                if number == 38 { in_hue(hue) } else { style }
            }
            _ => style,
        };
    }
    style
}

/// The bits of `number` stand for red, green and blue. Black and white are no hues.
fn hue(number: u8) -> Option<AnsiColor> {
    Ansi256Color(number).into_ansi().filter(|_| matches!(number, 1..=6))
}

/// Of the 256 colours, 16 are named, 216 are a cube of six levels, and the rest are greys.
fn hue_in_palette(number: u8) -> Option<AnsiColor> {
    match number {
        0..16 => hue(number % 8),
        16..232 => nearest_hue([36, 6, 1].map(|step| (number - 16) / step % 6 * 51)),
        _ => None,
    }
}

fn nearest_hue(levels: [u8; 3]) -> Option<AnsiColor> {
    let (least, most) = (*levels.iter().min()?, *levels.iter().max()?);
    let bits = levels.iter().zip([1, 2, 4]).filter(|(level, _)| **level > least.midpoint(most));
    hue(bits.map(|(_, bit)| bit).sum()).filter(|_| most - least > 40)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_become_styles_and_cursor_codes_go() {
        let (red, green) = (AnsiColor::Red.on_default(), AnsiColor::Green.on_default());
        assert_eq!(
            coloured(
                "\x1b[1;31ma\x1b[22mb\x1b[K\x1b[mc\x1b[38;5;46md\x1b[48;2;1;4;9;38;2;200;30;30me"
            ),
            [(red.bold(), "a"), (red, "b"), (Style::new(), "c"), (green, "d"), (red, "e")]
        );
    }

    #[test]
    fn no_escape_hides_text() {
        assert_eq!(coloured("\x1b[8;30;40mshy"), [(Style::new(), "shy")]);
        assert_eq!(uncoloured("\x1b]0;title\nrest\x1b["), "\x1b]0;title\nrest\x1b[");
    }
}
