//! A quick test that rules out most text before the full search for secrets.

use std::sync::LazyLock;

use super::anchors::Anchors;
use super::detect;
use crate::dialect::pieces;

/// Signs of an encoding that could hide an anchor or a token from a search of the raw text. A word
/// whose first letters are common is given by its end, which is quicker to search for.
#[rustfmt::skip]
const OBSCURING_MARKS: &[&str] = &[
    // Escapes and colour codes.
    "\\u0", "\\/", "\\x1b", "\\033", "\\e[",
    // A flag in a list of arguments, and a body in `base64`.
    "\"-", "e64",
];

/// Long prose skips the test, because its full search costs about the same.
pub(super) fn rules_out(text: &str) -> bool {
    let is_worth_it = text.len() < 256 || text.starts_with(['{', '[']);
    text.len() < detect::SHORTEST || (is_worth_it && !may_hold_secret(text))
}

/// False only if `text` holds no secret that a rule could find, at any depth.
pub(super) fn may_hold_secret(text: &str) -> bool {
    static CUES: LazyLock<Anchors<()>> = LazyLock::new(|| {
        let words =
            detect::anchor_words().chain(OBSCURING_MARKS.iter().copied()).chain(pieces::CUES);
        Anchors::new(words.map(|word| (word, ())))
    });
    CUES.find(text, 0).is_some()
        || memchr::memchr2_iter(b'%', 0x1B, text.as_bytes()).any(|at| is_escape(&text[at..]))
        || detect::has_token(text)
}

fn is_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [0x1B, ..] | [b'%', b'0'..=b'7', b'0'..=b'9' | b'A'..=b'F' | b'a'..=b'f', ..])
}
