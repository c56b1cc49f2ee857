//! Prints JSON byte for byte as JavaScript's `JSON.stringify` does.

use std::fmt::Write;

use fearless_simd::Simd;

use super::Text;
use super::special::{first_special, specials};
use crate::vector::{BLOCK, Block, ones, vectorized};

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

fn escaped(out: &mut String, text: &str) {
    if text.len() < BLOCK && first_special(text.as_bytes()).is_none() {
        return out.push_str(text);
    }
    // Growing by doubling would need three times a long text's size at once.
    out.reserve(text.len() + text.len() / 8);
    vectorized!(simd => escape(simd, out, text));
}

#[inline(always)]
fn escape<S: Simd>(simd: S, out: &mut String, text: &str) {
    let (bytes, mut copied) = (text.as_bytes(), 0);
    for start in (0..bytes.len()).step_by(BLOCK) {
        for at in ones(specials(Block::load(simd, &bytes[start..]))).map(|at| start + at) {
            out.push_str(&text[copied..at]);
            match bytes[at] {
                b'\n' => out.push_str("\\n"),
                b'"' => out.push_str("\\\""),
                b'\\' => out.push_str("\\\\"),
                0x08 => out.push_str("\\b"),
                0x0C => out.push_str("\\f"),
                b'\r' => out.push_str("\\r"),
                b'\t' => out.push_str("\\t"),
                control => drop(write!(out, "\\u{control:04x}")),
            }
            copied = at + 1;
        }
    }
    out.push_str(&text[copied..]);
}
