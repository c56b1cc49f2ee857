//! Mutations that keep JSON valid. Most changes to single bytes only get a record skipped.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use turnscribe::fuzzing::skim;

const AWKWARD: &[&str] = &[
    "null",
    "true",
    "false",
    "0",
    "1",
    "-1",
    "0.5",
    "4294967295",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e308",
    "-1e308",
    "[]",
    "{}",
    r#""""#,
    r#""18446744073709551615""#,
    r#""9999-12-30T00:00:00Z""#,
    r#""0000-01-01T00:00:00Z""#,
    r#""İß😀\u0000\u001b[\r\n\t\ud83d é""#,
    r#""../../x""#,
    r#"{"$af:ref":0}"#,
    r#"{"$af:esc":{"$af:ref":1}}"#,
];

/// Replaces a value, or drops or copies a line. `None` leaves the turn to libFuzzer.
pub fn tokens(text: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut draws = 0;
    let mut below = |bound: usize| {
        draws += 1;
        hash((seed, draws)) % bound.max(1)
    };
    let (old, new) = match below(10) {
        0..3 => (value(text, below(text.len()))?, AWKWARD[below(AWKWARD.len())].as_bytes()),
        3 => (value(text, below(text.len()))?, &text[value(text, below(text.len()))?]),
        4 => {
            // Another value of the same key ties ids together, and swaps the types of records.
            let old = value(text, below(text.len()))?;
            let key = &text[old.start.saturating_sub(7)..old.start];
            let from = below(text.len());
            let at = from + text[from..].windows(key.len()).position(|it| it == key)? + key.len();
            (old, &text[at..at + skim(&text[at..], usize::MAX)?])
        }
        5 => (line(text, below(text.len())), &[][..]),
        6 => {
            let at = line(text, below(text.len())).start;
            (at..at, &text[line(text, below(text.len()))])
        }
        _ => return None,
    };
    Some([&text[..old.start], new, &text[old.end..]].concat())
}

pub fn hash(value: impl std::hash::Hash) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value) as usize
}

/// The value of the first member after `from`.
fn value(text: &[u8], from: usize) -> Option<Range<usize>> {
    let colon = from + text[from..].windows(2).position(|pair| pair == b"\":")?;
    let rest = text[colon + 2..].trim_ascii_start();
    let start = text.len() - rest.len();
    Some(start..start + skim(rest, usize::MAX)?)
}

fn line(text: &[u8], at: usize) -> Range<usize> {
    let start = text[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let length = text[at..].iter().position(|&byte| byte == b'\n');
    start..length.map_or(text.len(), |length| at + length + 1)
}
