//! Prints JSON byte for byte as JavaScript's `JSON.stringify` does.

use std::fmt::Write;

use super::{Skim, Text, Value};

/// Appends `text` as a JSON string.
pub(crate) fn string(out: &mut String, text: &str) {
    out.push('"');
    escaped(out, text);
    out.push('"');
}

/// Appends `text` as a JSON string, with its unpaired surrogates as escapes.
pub(crate) fn text(out: &mut String, text: &Text) {
    out.push('"');
    for (run, half) in text.runs() {
        escaped(out, run);
        if let Some(half) = half {
            let _ = write!(out, "\\u{half:04x}");
        }
    }
    out.push('"');
}

pub(crate) fn number(out: &mut String, number: f64) {
    if number.abs() < 1e15 && number as i64 as f64 == number {
        out.push_str(itoa::Buffer::new().format(number as i64));
    } else if number.is_finite() {
        out.push_str(ryu_js::Buffer::new().format_finite(number));
    } else {
        out.push_str("null");
    }
}

/// Appends `value` with two spaces a level, as it would stand `depth` levels into a document.
///
/// Indentation can multiply a value's size, so `relieve` may empty `out` on the way.
pub(crate) fn indented(
    out: &mut String,
    value: &Value,
    mut depth: usize,
    mut relieve: impl FnMut(&mut String),
) {
    if let Some(string) = value.as_text() {
        return text(out, string);
    }
    // The text is compact, so all between two brackets or separators is copied in one piece.
    let (json, bytes) = (value.as_str(), value.as_str().as_bytes());
    let (mut copied, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let next = at + 1;
        at = match byte {
            b'"' => at + Skim::length(&bytes[at..]).unwrap_or(bytes.len()),
            b'{' | b'[' if matches!(bytes.get(next), Some(b'}' | b']')) => next + 1,
            b'{' | b'[' | b',' | b':' => {
                out.push_str(&json[std::mem::replace(&mut copied, next)..next]);
                depth += usize::from(matches!(byte, b'{' | b'['));
                if byte == b':' {
                    out.push(' ');
                } else {
                    relieve(out);
                    new_line(out, depth);
                }
                next
            }
            b'}' | b']' => {
                out.push_str(&json[std::mem::replace(&mut copied, at)..at]);
                depth -= 1;
                new_line(out, depth);
                next
            }
            _ => next,
        };
    }
    out.push_str(&json[copied..]);
}

pub(crate) fn new_line(out: &mut String, depth: usize) {
    // Copying a fixed length and cutting it back is much cheaper than copying a varying one.
    const LINE: &str = "\n                               ";
    let end = out.len() + 1 + 2 * depth;
    out.push_str(LINE);
    while out.len() < end {
        out.push_str(&LINE[1..]);
    }
    out.truncate(end);
}

fn escaped(out: &mut String, mut text: &str) {
    // Growing by doubling would need three times a long text's size at once.
    out.reserve(text.len() + text.len() / 8);
    while let Some(at) = first_special(text.as_bytes()) {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            0x08 => out.push_str("\\b"),
            0x0C => out.push_str("\\f"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            control => drop(write!(out, "\\u{control:04x}")),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
}

/// The first byte that needs an escape, looking at eight at a time.
#[inline]
pub(super) fn first_special(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xFF;
    // A borrow can set false bits, but only above a true one.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let special =
            below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1);
        if special != 0 {
            return Some(8 * index + special.trailing_zeros() as usize / 8);
        }
    }
    let in_tail = tail.iter().position(|&byte| byte < 0x20 || byte == b'"' || byte == b'\\');
    in_tail.map(|at| 8 * words.len() + at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_json, seeded};

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn layout_and_escapes_match_another_printer(json in any_json()) {
            let mut out = String::new();
            indented(&mut out, &crate::json::parse(json.to_string().as_bytes()).unwrap(), 0, |_| {});
            prop_assert_eq!(out, serde_json::to_string_pretty(&json).unwrap());
        }
    }
}
