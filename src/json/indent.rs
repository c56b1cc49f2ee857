//! Lays out JSON over several lines, as `JSON.stringify(value, null, 2)` does.

use super::{Peek, Value, print};

/// Appends `value` with two spaces a level, as it would stand `depth` levels into a document.
///
/// Indentation can multiply a value's size, so `flush_if_full` may empty `out` on the way.
pub(crate) fn indented(
    out: &mut String,
    value: &Value,
    mut depth: usize,
    mut flush_if_full: impl FnMut(&mut String),
) {
    if let Some(string) = value.as_text() {
        return print::text(out, string);
    }
    // The text is compact, so all between two brackets or separators is copied in one piece.
    let (json, bytes) = (value.as_str(), value.as_str().as_bytes());
    let (mut copied, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let next = at + 1;
        at = match byte {
            b'"' => at + Peek::new(&bytes[at..]).bytes().len(),
            b'{' | b'[' if matches!(bytes.get(next), Some(b'}' | b']')) => next + 1,
            b'{' | b'[' | b',' | b':' => {
                out.push_str(&json[std::mem::replace(&mut copied, next)..next]);
                depth += usize::from(matches!(byte, b'{' | b'['));
                if byte == b':' {
                    out.push(' ');
                } else {
                    flush_if_full(out);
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
