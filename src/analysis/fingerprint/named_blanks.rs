//! The values that a `v1` fingerprint leaves out because they follow a name such as `password`.
//!
//! Saved fingerprints depend on exactly what this finds, so its behaviour must not change.

use std::ops::Range;

use super::scan::{is_word, run_end, starts_word};

const LONGEST_NAME: usize = 64;
/// After an unquoted value has been examined, another one may only start in this many of its last bytes.
const VALUE_TAIL: usize = 1 << 10;

/// The kind of secret that a name suggests.
#[derive(Clone, Copy, PartialEq)]
enum Name {
    /// A person chose the value, so it can look like anything.
    Password,
    /// A program generated the value, so it is long and has no spaces.
    Key,
    /// Like a key, but "token" has harmless meanings too, so the value must also look random.
    Token,
    /// An HTTP header, whose value runs to the end of the line.
    Header,
}

impl Name {
    fn of(name: &str) -> Option<Self> {
        let letters =
            name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
        let plain: Vec<_> = letters.collect();
        let ends =
            |endings: &[&str]| endings.iter().any(|ending| plain.ends_with(ending.as_bytes()));
        let before = |word: &str, kinds: &[&str]| {
            let stem = plain.strip_suffix(word.as_bytes());
            stem.is_some_and(|stem| kinds.iter().any(|kind| stem.ends_with(kind.as_bytes())))
        };
        let keys = [
            "api",
            "secret",
            "access",
            "private",
            "auth",
            "account",
            "signing",
            "encryption",
            "master",
        ];
        let tokens = ["access", "auth", "api", "refresh", "bearer", "session", "bot", "private"];
        let cursors =
            ["page", "next", "continuation", "sync", "cancel", "cancellation", "per", "first"];
        if ends(&["password", "passwd", "passphrase", "secret"])
            || ["_pwd", "_PWD", "_PASS"].iter().any(|ending| name.ends_with(ending))
        {
            Some(Self::Password)
        } else if before("key", &keys)
            || before("token", &tokens)
            || ends(&["credential", "credentials", "guueyguest"])
        {
            Some(Self::Key)
        } else if ends(&["token"]) && !before("token", &cursors) {
            Some(Self::Token)
        } else {
            ends(&["authorization", "cookie"]).then_some(Self::Header)
        }
    }

    /// Whether a string under this name could be a secret.
    fn fits(self, value: &str) -> bool {
        let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
        let is_made = value.len() >= 8 && !value.contains(' ') && !value.starts_with(['/', '~']);
        let is_random = has_digit || value.len() >= 16;
        !is_placeholder(value)
            && match self {
                Self::Password => value.len() >= 4,
                Self::Key => is_made && value != "same-origin",
                Self::Token => is_made && is_random && !is_id(value),
                Self::Header => value.len() >= 8 && (is_random || value.contains('=')),
            }
    }
}

/// Whether the value is a number, a UUID or a commit hash.
fn is_id(value: &str) -> bool {
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    value.parse::<f64>().is_ok()
        || (is_hex && (value.len() == 40 || value.split('-').map(str::len).eq([8, 4, 4, 4, 12])))
}

/// Whether the value only stands in for a secret, as `${TOKEN}` and our own `[REDACTED]` do.
pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    let is_variable =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    lower.contains("redacted")
        || ["${", "$(", "{{", "your", "process.env", "os.environ"]
            .iter()
            .any(|start| lower.starts_with(start))
        || value.strip_prefix('$').is_some_and(is_variable)
        || [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')]
            .iter()
            .any(|&(open, close)| is_wrapped(open, close))
        || lower.chars().all(|char| "*x.•…-".contains(char))
        || matches!(
            lower.as_str(),
            "null" | "none" | "true" | "false" | "undefined" | "string" | "required"
        )
}

/// The secret value of the name that `anchor` is part of.
pub(super) fn value_after(
    text: &str,
    anchor: Range<usize>,
    from: &mut usize,
) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let after = bytes[anchor.end..].iter().take(LONGEST_NAME).take_while(|&&byte| is_word(byte));
    let end = anchor.end + after.count();
    if !matches!(bytes.get(end)?, b'"' | b'\'' | b'\\' | b':' | b'=' | b' ') {
        return None;
    }
    let before =
        bytes[..anchor.start].iter().rev().take(LONGEST_NAME).take_while(|&&byte| is_word(byte));
    let mut start = anchor.start - before.count();
    start += usize::from(text[..start].ends_with('\\') && starts_word(text, start + 1));
    value_of(text, start..end, from)
}

/// The value that follows the name at `name`, if it could be a secret.
///
/// An unquoted value must start at or after `from`. This function moves `from` forward past each such
/// value that it examines.
fn value_of(text: &str, name: Range<usize>, from: &mut usize) -> Option<Range<usize>> {
    let skip = |from: usize, skipped: &[u8]| {
        from + text[from..]
            .bytes()
            .take(LONGEST_NAME)
            .take_while(|byte| skipped.contains(byte))
            .count()
    };
    let spelled = &text[name.clone()];
    let operator = skip(skip(name.end, b"\\\"'"), b" ");
    let operator_end = match &text.as_bytes()[operator..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => operator + 2,
        [b'=' | b':', ..] => operator + 1,
        _ if spelled.starts_with("--") && text[name.end..].starts_with(' ') => name.end,
        _ => return None,
    };
    let kind = Name::of(spelled)?;
    let start = skip(operator_end, b" ");
    let quote_at = skip(start, b"\\");
    let range = match text.as_bytes().get(quote_at) {
        Some(&quote @ (b'"' | b'\'')) => {
            let range = quote_at + 1..closing_quote(text, quote_at, quote, quote_at - start)?;
            // If punctuation follows the quote, it closed the string around the name and opened nothing.
            Some(range).filter(|range| !text[range.clone()].starts_with([',', '}', ']']))?
        }
        _ if start < *from => return None,
        _ if kind == Name::Header => {
            start..run_end(text, start, |byte| !b"\r\n\"'\\".contains(&byte))
        }
        _ => {
            let ends = |byte: u8| byte.is_ascii_whitespace() || b"\"'\\`,;&)}".contains(&byte);
            let range = start..run_end(text, start, |byte| !ends(byte));
            *from = range.end.saturating_sub(VALUE_TAIL);
            let is_setting = operator == name.end
                && operator_end == start
                && !spelled.contains(char::is_lowercase);
            Some(range).filter(|range| {
                is_setting || !is_code_or_prose(&text[range.clone()], &text[range.end..])
            })?
        }
    };
    let value = &text[range.clone()];
    // What follows `Bearer` or `Basic` is found by the check for those words.
    let has_scheme =
        ["Bearer ", "bearer ", "Basic "].iter().any(|scheme| value.starts_with(scheme));
    (kind.fits(value) && !has_scheme).then_some(range)
}

/// Where the string that opens at `open` ends. `escapes` counts the backslashes before its opening quote.
fn closing_quote(text: &str, open: usize, quote: u8, escapes: usize) -> Option<usize> {
    let line = &text.as_bytes()[open + 1..];
    memchr::memchr2_iter(quote, b'\n', line).take_while(|&at| line[at] == quote).find_map(|at| {
        let backslashes = line[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        (backslashes % (2 * escapes + 2) == escapes).then(|| open + 1 + at - escapes)
    })
}

/// Whether the value is code or a sentence, as in `password = form.password` or `password: try again`.
fn is_code_or_prose(value: &str, rest: &str) -> bool {
    let is_words = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.?!:".contains(&byte));
    let names_itself = Name::of(value).is_some() || value.trim_end_matches('.').contains('.');
    value.contains(['(', '[', '<', '{'])
        || value.starts_with(['-', '$', '='])
        || (is_words && (names_itself || value.len() < 8 || rest.starts_with([' ', ',', ')'])))
}
