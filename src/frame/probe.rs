//! Shows the first records of a source to the dialects, so that one can recognise the format.

use super::Source;
use super::buffer::{BLOCK_BYTES, count_lines};
use super::document::LOOKAHEAD;
use super::starts::record_starts;
use crate::json::{Peek, Skim};

/// A file whose first this many records mean nothing to any dialect is no recording.
const RECORDS: usize = 1000;
/// How much other text may stand before the first record, as in a long job log.
const PREAMBLE_BYTES: usize = 16 << 20;
/// How long a first line may be, and still be found torn.
const TORN_LINE_BYTES: usize = 16 << 20;

/// One of the first top-level values of a source. It may be cut off.
pub(crate) struct Probe<'a> {
    pub value: Peek<'a>,
    /// All the text of the source that comes before it.
    pub before: &'a [u8],
    members: Vec<(&'a [u8], Peek<'a>)>,
}

impl<'a> Probe<'a> {
    /// The value that begins at `start` of `text`.
    pub(super) fn at(text: &'a [u8], start: usize) -> Self {
        let value = Peek::new(&text[start..]);
        Self { value, before: &text[..start], members: value.members().take(256).collect() }
    }

    /// How many lines stand before it.
    pub(crate) fn earlier_lines(&self) -> u64 {
        count_lines(self.before)
    }

    /// As [`Peek::get`], without skimming the record once more for each question.
    pub(crate) fn get(&self, key: &str) -> Peek<'a> {
        let member = self.members.iter().find(|(name, _)| *name == key.as_bytes());
        member.map(|(_, value)| *value).unwrap_or_default()
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).exists()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a [u8]> {
        self.members.iter().map(|(key, _)| *key)
    }
}

impl Source<'_> {
    /// The first answer that `recognise` gives. It reads ahead as far as need be, and consumes
    /// nothing.
    pub(crate) fn probe<T>(&mut self, recognise: impl Fn(&Probe) -> Option<T>) -> Option<T> {
        // Half of a list's first item can pass for another format than all of it does.
        while self.head().len() < PREAMBLE_BYTES
            && is_cut_in_first_item(self.head())
            && self.buffer.fill()
        {}
        loop {
            let head = self.buffer.window();
            let (mut records, mut last) = (0, None);
            let answer = record_starts(head).take(RECORDS).find_map(|start| {
                (records, last) = (records + 1, Some(start));
                recognise(&Probe::at(head, start))
            });
            let may_come = match last {
                // An answer can change with the rest of its record, or with the record after that.
                Some(start) if answer.is_some() => {
                    !self.buffer.is_at_end() && has_little_after(&head[start..])
                }
                _ if records == RECORDS => false,
                // Binary data gets a shorter look.
                None if head.contains(&0) => head.len() < BLOCK_BYTES,
                None => head.len() < PREAMBLE_BYTES,
                Some(start) => {
                    head.len() < PREAMBLE_BYTES || Skim::length(&head[start..]).is_none()
                }
            };
            if !may_come || self.buffer.is_full() || !self.buffer.fill() {
                return answer;
            }
        }
    }

    /// The head, read on into the next line if the value that it starts with may be torn. Past a
    /// limit it is not, so that a large document on one line is still streamed.
    pub(crate) fn head_past_tear(&mut self) -> &[u8] {
        let line_end = |head: &[u8]| memchr::memchr(b'\n', head);
        let is_open = |head: &[u8]| line_end(head).is_none() && Skim::length(head).is_none();
        while self.head().len() < TORN_LINE_BYTES && is_open(self.head()) && self.buffer.fill() {}
        self.buffer.fill_to(line_end(self.head()).unwrap_or(0) + LOOKAHEAD);
        self.head()
    }
}

fn is_cut_in_first_item(text: &[u8]) -> bool {
    let first = Peek::new(text).first();
    first.exists() && Skim::length(first.onwards()).is_none()
}

/// Whether little follows the value that `text` begins with. One that does not end there is judged
/// by how much of it is seen, so that a large document is still streamed.
fn has_little_after(text: &[u8]) -> bool {
    text.len() - Skim::length(text).unwrap_or(0) < LOOKAHEAD
}
