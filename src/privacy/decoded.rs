//! Decoded text, with a map from its offsets back to those of the escaped source.

use std::ops::Range;

use crate::json;
use crate::matching::control_sequence;

/// One string, or several pieces as one text.
#[derive(Default)]
pub(super) struct Decoded {
    pub text: String,
    /// Where each stretch stands in `text` and in the source. An escape ends its stretch.
    stretches: Vec<(Range<usize>, Range<usize>)>,
}

/// What an escape stands for, if anything, and how many bytes spell it.
type Escape = (Option<char>, usize);

impl Decoded {
    /// These spans of `source`, one after another.
    pub(super) fn of_spans(source: &str, spans: Vec<Range<usize>>) -> Self {
        let mut joined = Self::default();
        spans.into_iter().for_each(|span| joined.add(&source[span.clone()], None, span));
        joined
    }

    /// Appends the JSON string whose content is spelled at `content` in `source`.
    pub(super) fn push_json(&mut self, source: &str, content: Range<usize>) {
        self.push(source, content, |bytes| memchr::memchr(b'\\', bytes), backslash);
    }

    /// Those lines of `source` that have backslash escapes, percent-encoding or colour codes, without
    /// one layer of them. Each item is a run of such lines.
    pub(super) fn unescaped_lines(source: &str) -> impl Iterator<Item = Self> {
        let bytes = source.as_bytes();
        let next = move |from: usize| {
            let marks = memchr::memchr3_iter(b'\\', b'%', 0x1B, &bytes[from..]);
            marks.map(move |at| from + at).find(|&at| any_escape(&source[at..]).is_some())
        };
        let line_end =
            |at: usize| memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end + 1);
        let mut upcoming = next(0);
        std::iter::from_fn(move || {
            let first = upcoming?;
            let start = memchr::memrchr(b'\n', &bytes[..first]).map_or(0, |end| end + 1);
            let mut end = line_end(first);
            upcoming = next(end);
            while let Some(at) = upcoming.filter(|&at| !bytes[end..at].contains(&b'\n')) {
                end = line_end(at);
                upcoming = next(end);
            }
            let mut lines = Self::default();
            lines.push(
                source,
                start..end,
                |bytes| memchr::memchr3(b'\\', b'%', 0x1B, bytes),
                any_escape,
            );
            Some(lines)
        })
    }

    fn push(
        &mut self,
        source: &str,
        Range { start, end }: Range<usize>,
        find_mark: impl Fn(&[u8]) -> Option<usize>,
        decode: impl Fn(&str) -> Option<Escape>,
    ) {
        self.text.reserve(end - start);
        let (mut copied, mut from) = (start, start);
        while let Some(at) = find_mark(&source.as_bytes()[from..end]).map(|at| from + at) {
            from = at + 1;
            if let Some((char, length)) = decode(&source[at..end]) {
                self.add(&source[copied..at], char, copied..at + char.map_or(0, |_| length));
                (copied, from) = (at + length, at + length);
            }
        }
        self.add(&source[copied..end], None, copied..end);
    }

    fn add(&mut self, plain: &str, escaped: Option<char>, spelled: Range<usize>) {
        let start = self.text.len();
        self.text.push_str(plain);
        self.text.extend(escaped);
        if self.text.len() > start {
            self.stretches.push((start..self.text.len(), spelled));
        }
    }

    /// Where `ranges` of the text are spelled in the source.
    pub(super) fn spelling(&self, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for range in ranges {
            let first = self.stretches.partition_point(|(decoded, _)| decoded.end <= range.start);
            let touched = self.stretches[first..].iter().take_while(|it| it.0.start < range.end);
            for (decoded, spelled) in touched {
                let start = spelled.start + range.start.saturating_sub(decoded.start);
                let end = match range.end < decoded.end {
                    true => spelled.start + range.end - decoded.start,
                    false => spelled.end,
                };
                match spans.last_mut().filter(|last| last.end == start) {
                    Some(last) => last.end = end,
                    None => spans.push(start..end),
                }
            }
        }
        spans
    }
}

fn any_escape(text: &str) -> Option<Escape> {
    match text.as_bytes() {
        [b'%', ..] => percent(text),
        [b'\\', b'\'', ..] => Some((Some('\''), 2)),
        // In a path or a pattern these two are far likelier than a backspace or a form feed.
        [b'\\', b'b' | b'f', ..] => None,
        _ => colour(text).or_else(|| backslash(text)),
    }
}

fn backslash(text: &str) -> Option<Escape> {
    let (char, length) = json::escape(text.as_bytes())?;
    Some((Some(char.unwrap_or(char::REPLACEMENT_CHARACTER)), length))
}

fn percent(text: &str) -> Option<Escape> {
    let mut bytes = [0; 4];
    for length in 1..=4 {
        let digits = text.get(3 * length - 3..3 * length)?.strip_prefix('%')?;
        bytes[length - 1] =
            u8::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        if let Ok(char) = str::from_utf8(&bytes[..length]) {
            return Some((char.chars().next(), 3 * length));
        }
    }
    None
}

/// A terminal's control sequence, as it is or as a program spells it.
fn colour(text: &str) -> Option<Escape> {
    let rest =
        ["\x1b[", "\\x1b[", "\\x1B[", "\\033[", "\\e["].iter().find_map(|it| text.strip_prefix(it));
    let Some(rest) = rest else { return text.starts_with("\x1b(B").then_some((None, 3)) };
    let (numbers, _) = control_sequence(rest)?;
    Some((None, text.len() - rest.len() + numbers.len() + 1))
}
