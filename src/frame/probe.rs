//! Shows the first records of a source to the dialects, so that one can recognise the format.

use super::Source;
use super::buffer::{BLOCK_BYTES, count_lines};
use super::starts::record_starts;
use crate::json::{Peek, Skim};

/// A file whose first this many records mean nothing to any dialect is no recording.
const RECORDS: usize = 1000;
/// How much other text may stand before the first record, as in a long job log.
const PREAMBLE_BYTES: usize = 16 << 20;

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
            for start in record_starts(head).take(RECORDS) {
                if let Some(answer) = recognise(&Probe::at(head, start)) {
                    return Some(answer);
                }
                (records, last) = (records + 1, Some(start));
            }
            let may_come = match last {
                _ if records == RECORDS => false,
                // Binary data gets a shorter look.
                None if head.contains(&0) => head.len() < BLOCK_BYTES,
                None => head.len() < PREAMBLE_BYTES,
                Some(start) => {
                    head.len() < PREAMBLE_BYTES || Skim::length(&head[start..]).is_none()
                }
            };
            if !may_come || self.buffer.is_full() || !self.buffer.fill() {
                return None;
            }
        }
    }
}

fn is_cut_in_first_item(text: &[u8]) -> bool {
    let first = Peek::new(text).first();
    first.exists() && Skim::length(first.onwards()).is_none()
}
