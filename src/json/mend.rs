//! Rewrites what real writers produce and simd-json refuses: unpaired surrogates, numbers too
//! long or too large for 64 bits, and Python's `NaN` and `Infinity`.

use super::{Skim, print};

/// A record that simd-json can read.
#[derive(Default)]
pub(super) struct Mended {
    pub json: String,
    /// For each U+FFFD in the record's strings, in order: the UTF-16 unit that it stands for.
    pub replaced: Vec<u16>,
}

const REPLACEMENT: u16 = char::REPLACEMENT_CHARACTER as u16;

pub(super) fn mend(mut rest: &str) -> Mended {
    let mut mended = Mended::default();
    while let Some(start) = rest.find(|c: char| !c.is_ascii_whitespace() && !"{}[],:".contains(c)) {
        let length = Skim::length(&rest.as_bytes()[start..]).unwrap_or(rest.len() - start);
        let token = &rest[start..start + length];
        mended.json.push_str(&rest[..start]);
        if token.starts_with('"') {
            mended.string(token);
        } else {
            mended.scalar(token);
        }
        rest = &rest[start + length..];
    }
    mended.json.push_str(rest);
    mended
}

impl Mended {
    fn scalar(&mut self, token: &str) {
        let fits = token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok();
        let is_number = matches!(token, "NaN" | "Infinity" | "-Infinity")
            || serde_json::from_str::<serde::de::IgnoredAny>(token).is_ok();
        match token.parse::<f64>() {
            // With an exponent, a large whole number is not taken for an integer again.
            Ok(number) if is_number && !fits && number.is_finite() => {
                self.json.push_str(&format!("{number:e}"));
            }
            Ok(number) if is_number && !fits => print::number(&mut self.json, number),
            _ => self.json.push_str(token),
        }
    }

    fn string(&mut self, mut rest: &str) {
        while let Some(at) = rest.find(['\\', char::REPLACEMENT_CHARACTER]) {
            self.json.push_str(&rest[..at]);
            rest = &rest[at..];
            let kept = match (escaped_unit(rest), rest.get(6..).and_then(escaped_unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
                (Some(unit @ (0xD800..=0xDFFF | REPLACEMENT)), _) => {
                    self.replaced.push(unit);
                    self.json.push(char::REPLACEMENT_CHARACTER);
                    rest = &rest[6..];
                    0
                }
                _ if rest.starts_with("\\\\") => 2,
                _ if rest.starts_with('\\') => 1,
                _ => {
                    self.replaced.push(REPLACEMENT);
                    char::REPLACEMENT_CHARACTER.len_utf8()
                }
            };
            self.json.push_str(&rest[..kept]);
            rest = &rest[kept..];
        }
        self.json.push_str(rest);
    }
}

fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}
