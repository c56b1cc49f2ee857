//! What a log puts before each line: a time, the name of a container, a process id.
//!
//! No list of loggers is kept. Whatever stands before a record that some dialect knows is a prefix.
//! Its content changes from line to line, so it is remembered by the punctuation of its last word:
//! `|` for `agent-1  | `, and `w[w]:` for `May  4 10:00:00 build7 agent[41]: `.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::Source;
use super::starts::{content_start, record_starts, starts_document};
use super::unwrap::{Kept, unwrapped};
use crate::matching::has_time;

const LONGEST: usize = 512;
/// How many of the commonest prefixes in a text are tried.
const TRIED: usize = 4;

impl Source<'_> {
    /// What `recognise` makes of the source. If it knows the records behind a prefix, that prefix
    /// is taken off every line from now on.
    pub(crate) fn recognise<T>(
        &mut self,
        recognise: impl Fn(&mut Source) -> Option<T>,
    ) -> Option<T> {
        let plain = recognise(self);
        let head = self.head();
        if plain.is_some() && starts_document(&head[content_start(head)..]) {
            return plain;
        }
        let reveals_records = |prefix: &Prefix| {
            let text = unwrapped(head, |line| prefix.judge(line));
            recognise(&mut Source::new(&self.path, text, self.settings)).is_some()
        };
        let Some(prefix) = commonest(head, plain.is_some()).find(reveals_records) else {
            return plain;
        };
        self.buffer.filter(|text| unwrapped(text, move |line| prefix.judge(line)));
        self.take_off_fences();
        recognise(self)
    }
}

/// If the lines of `text` seem to have a prefix, the spans that are left without it.
pub(crate) fn spans_without_prefix(text: &[u8]) -> Option<Vec<Range<usize>>> {
    let prefix = commonest(text, true).next()?;
    let (mut spans, mut start, mut line_end) = (Vec::new(), 0, None);
    for line in lines(text) {
        let content = line.strip_suffix(b"\r").unwrap_or(line);
        let Kept { from, continues, is_continued } = prefix.judge(content);
        spans.extend(line_end.filter(|_| !continues));
        spans.push(start + from.unwrap_or(0)..start + content.len());
        let next = start + line.len() + 1;
        (line_end, start) = ((!is_continued).then_some(start + content.len()..next), next);
    }
    Some(spans)
}

/// The prefixes that stand before records of `text`, the commonest first. If `must_prevail`, only
/// those that do so more often than a record stands bare.
fn commonest(text: &[u8], must_prevail: bool) -> impl Iterator<Item = Prefix> {
    let mut counts = BTreeMap::new();
    for prefix in lines(text).filter_map(Prefix::before_record) {
        *counts.entry(prefix).or_insert(0) += 1;
    }
    let rivals = if must_prevail && !counts.is_empty() { record_starts(text).count() } else { 0 };
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > rivals).collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let prefixes = counts.into_iter().take(TRIED).map(|(prefix, _)| prefix);
    prefixes.filter(|prefix| prefix.has_time || prefix.is_on_most_lines(text))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Prefix {
    last_word: Vec<Symbol>,
    /// How many earlier words look the same.
    twins: usize,
    /// That makes it a log's. Any other must be on most lines, or prose could pass for one.
    has_time: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Symbol {
    /// A run of letters and digits, with the dots and dashes in names and dates.
    Name,
    /// A terminal's escape sequence.
    Colour,
    Mark(u8),
}

impl Prefix {
    /// The prefix of a line that has a record, or the first bracket of one, after other text.
    fn before_record(line: &[u8]) -> Option<Self> {
        let start = (0..reach(line)).find(|&at| starts_document(&line[at..]))?;
        let before = &line[..start];
        let before = before.trim_ascii_end().strip_suffix(b"data:").unwrap_or(before);
        // Code and prose quote records after such a sign, or after plain words.
        let is_quotation = match before.trim_ascii_end().last()? {
            b'=' | b'(' | b',' | b'\'' | b'`' => true,
            last => last.is_ascii_alphabetic() && !before.iter().any(u8::is_ascii_digit),
        };
        if is_quotation || content_start(before) == before.len() {
            return None;
        }
        let mut word = before.trim_ascii_end().rsplit(u8::is_ascii_whitespace).next()?;
        let last_word = std::iter::from_fn(|| take_symbol(&mut word)).collect();
        let first = Self { last_word, twins: 0, has_time: has_time(before) };
        let twins = first.possible_ends(before).count().checked_sub(1)?;
        Some(Self { twins, ..first })
    }

    fn is_on_most_lines(&self, text: &[u8]) -> bool {
        let lines = || lines(text).filter(|line| !line.trim_ascii().is_empty());
        2 * lines().filter(|line| self.length_in(line).is_some()).count() > lines().count()
    }

    fn length_in(&self, line: &[u8]) -> Option<usize> {
        self.possible_ends(line).nth(self.twins)
    }

    /// A line without the prefix is kept whole.
    fn judge(&self, line: &[u8]) -> Kept {
        let end = self.length_in(line).unwrap_or(0);
        // Two loggers break long lines, and say so in the prefix: GitLab, and those of containers.
        let continues = self.last_word == [Symbol::Name] && line[..end].ends_with(b"+");
        let is_continued =
            line[..end].ends_with(b" stdout P ") || line[..end].ends_with(b" stderr P ");
        Kept { from: Some(end), continues, is_continued }
    }

    /// The end of each word of `line` that looks like the last word, with its gap.
    fn possible_ends(&self, line: &[u8]) -> impl Iterator<Item = usize> {
        let starts_word = |&at: &usize| at == 0 || line[at - 1].is_ascii_whitespace();
        (0..reach(line)).filter(starts_word).filter_map(|at| {
            let mut rest = &line[at..];
            self.last_word.iter().all(|it| take_symbol(&mut rest) == Some(*it)).then_some(())?;
            let end = line.len() - rest.len();
            match rest {
                // A line of one plain word is more likely a line without the prefix.
                [] => (at > 0 || self.last_word != [Symbol::Name]).then_some(end),
                [b' ' | b'\t', ..] => Some(end + 1),
                [b'+', ..] if self.last_word == [Symbol::Name] => Some(end + 1),
                // Punctuation needs no blank behind it, as in `12:{`.
                _ => (self.last_word.last() != Some(&Symbol::Name)).then_some(end),
            }
        })
    }
}

/// Without their line feeds.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

/// How much of a line may be prefix. A quote means that JSON has begun.
fn reach(line: &[u8]) -> usize {
    let start = &line[..line.len().min(LONGEST)];
    memchr::memchr(b'"', start).unwrap_or(start.len())
}

/// `None` at the end of a word.
fn take_symbol(text: &mut &[u8]) -> Option<Symbol> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte) || *byte > 0x7F;
    let (symbol, length) = match *text {
        [0x1B, b'[', codes @ ..] => {
            (Symbol::Colour, 3 + codes.iter().take(32).position(u8::is_ascii_alphabetic)?)
        }
        [first, ..] if is_name(first) => {
            (Symbol::Name, text.iter().take_while(|byte| is_name(byte)).count())
        }
        [mark, ..] if !mark.is_ascii_whitespace() => (Symbol::Mark(*mark), 1),
        _ => return None,
    };
    *text = &text[length..];
    Some(symbol)
}
