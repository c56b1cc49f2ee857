//! Helpers that read a bounded amount of text around a position.

use std::ops::Range;

use crate::vector::{BLOCK, Block, ones, vectorized};

/// The longest value that is recognised by its characters.
pub(super) const LONGEST: usize = 8 << 10;
/// How many bytes of context are read.
const REACH: usize = 300;

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];
pub(super) const BLANKS: [char; 2] = [' ', '\t'];

/// Where `part`, a slice of `text`, stands in it.
pub(super) fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// What follows `part`, a slice of `text`.
pub(super) fn behind<'a>(text: &'a str, part: &str) -> &'a str {
    &text[range_of(text, part).end..]
}

pub(super) fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub(super) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The start of `text` whose bytes fit. `fits` must treat all bytes over 127 alike.
pub(super) fn run(text: &str, fits: impl Fn(u8) -> bool) -> &str {
    head(text, text.bytes().take(LONGEST).take_while(|&byte| fits(byte)).count())
}

/// The same at the end of `text`.
pub(super) fn last_run(text: &str, fits: impl Fn(u8) -> bool) -> &str {
    tail(text, text.bytes().rev().take(REACH).take_while(|&byte| fits(byte)).count())
}

/// Whether `word` is one of the words of `list`, which blanks separate.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let Some(&first) = word.first().filter(|_| !word.contains(&b' ')) else { return false };
    let is_at = |at: usize| {
        matches!(list[..at], [] | [.., b' '])
            && matches!(list.get(at + word.len()), None | Some(b' '))
            && list[at..].starts_with(word)
    };
    // Only where both its first and its last letter fit.
    let (last, length) = (word[word.len() - 1], word.len());
    vectorized!(simd => {
        for start in (0..(list.len() + 1).saturating_sub(length)).step_by(BLOCK) {
            let firsts = Block::load(simd, &list[start..]).equal(first);
            let lasts = Block::load(simd, &list[start + length - 1..]).equal(last);
            if ones(firsts & lasts).any(|at| is_at(start + at)) {
                return true;
            }
        }
        false
    })
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The letter of an escape (`\n`, `%3D`, a colour's `m`) is no part of the word after it.
pub(super) fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// The line that `at` is on, up to there.
pub(super) fn line_before(text: &str, at: usize) -> &str {
    let near = tail(&text[..at], REACH);
    &near[memchr::memrchr(b'\n', near.as_bytes()).map_or(0, |end| end + 1)..]
}

/// The first line of `text`, up to the limit on context.
pub(super) fn first_line(text: &str) -> &str {
    let near = head(text, REACH);
    &near[..memchr::memchr2(b'\n', b'\r', near.as_bytes()).unwrap_or(near.len())]
}

/// The words before `at` in lower case, the nearest first.
pub(super) fn words_before(text: &str, at: usize) -> impl Iterator<Item = String> {
    tail(&text[..at], REACH).split_ascii_whitespace().rev().map(str::to_ascii_lowercase)
}

/// A line without what a read tool, `grep -n` or a diff puts before it.
pub(super) fn without_gutter(line: &str) -> &str {
    let is_digit = |char: char| char.is_ascii_digit();
    let path = run(line, |byte| !byte.is_ascii_whitespace() && byte != b':');
    let after_path = line[path.len()..].strip_prefix(':').filter(|_| path.contains(['/', '.']));
    let numbered = after_path.unwrap_or(line).trim_start_matches(' ');
    let after_number = numbered.trim_start_matches(is_digit).strip_prefix(['→', '\t', ':', '|']);
    let line =
        after_number.filter(|_| numbered.starts_with(is_digit)).or(after_path).unwrap_or(line);
    line.strip_prefix(['+', '-']).unwrap_or(line)
}

/// The content of the quoted string that `text` starts with. One that is cut off runs to the end.
pub(super) fn quoted(text: &str) -> Option<&str> {
    const PAIRS: [(&str, &str); 10] = [
        ("\"\"\"", "\"\"\""),
        ("'''", "'''"),
        ("\"", "\""),
        ("'", "'"),
        ("**`", "`"),
        ("`", "`"),
        ("**", "**"),
        ("“", "”"),
        ("‘", "’"),
        ("&quot;", "&quot;"),
    ];
    let (open, close) = PAIRS.into_iter().find(|(open, _)| text.starts_with(open))?;
    let rest = &text[open.len()..];
    let near = head(rest, LONGEST).as_bytes();
    let ends = memchr::memchr2_iter(close.as_bytes()[0], b'\n', near);
    for at in ends.take(64) {
        let is_escaped = last_run(&rest[..at], |byte| byte == b'\\').len() % 2 == 1;
        if near[at] == b'\n' {
            return None;
        } else if rest[at..].starts_with(close) && !is_escaped {
            return Some(&rest[..at]);
        }
    }
    (rest.len() < REACH && open.len() == 1 && !rest.contains(' ')).then_some(rest)
}

/// A string literal, with the prefix, list or wrapper that a language may put around it.
pub(super) fn literal(text: &str) -> Option<&str> {
    let text = text.strip_prefix("new ").or(text.strip_prefix("[]")).unwrap_or(text);
    let callee = run(head(text, 40), |byte| byte.is_ascii_alphabetic() || b".:_".contains(&byte));
    let wraps = ["Secret", "String", "str", "byte", "Buffer", "Some"];
    let is_wrapper = || wraps.iter().any(|it| callee.starts_with(it)) && !callee.contains("get");
    let inner = match text[callee.len()..].strip_prefix('(') {
        Some(argument) if is_wrapper() => argument,
        _ => text.strip_prefix(['b', 'r', 'u', 'f', 'N', '@', '$', '[']).unwrap_or(text),
    };
    quoted(inner)
}

/// One argument of a shell command, without its quotes.
pub(super) fn argument(text: &str) -> &str {
    quoted(text).unwrap_or_else(|| {
        let word = run(text, |byte| byte > b' ' && !b"\"'`\\".contains(&byte));
        word.trim_end_matches([';', ')', ',', '.'])
    })
}
