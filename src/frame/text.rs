//! A part as plain text, for a format that is not cut into JSON records.

use std::io::{self, BufRead, Read};

use super::Source;
use super::document::LOOKAHEAD;
use super::parts::Owner;
use super::starts::{record_starts, starts_document};
use crate::json::Skim;

impl Source<'_> {
    /// The rest of the part, as an event stream. Its own frames are not asked for their format.
    pub(crate) fn event_stream(&mut self) -> impl BufRead {
        PartText { source: self, opens: starts_document, clear: 0, at_line_start: true }
    }

    /// The rest of the part, as a program printed it.
    pub(crate) fn text(&mut self) -> impl BufRead {
        let opens = |line: &[u8]| starts_document(line) || line.starts_with(b"event:");
        PartText { source: self, opens, clear: 0, at_line_start: true }
    }
}

/// Ends before a line that opens a record of another format.
struct PartText<'a, 'r> {
    source: &'a mut Source<'r>,
    /// Whether a line that begins so may open a record.
    opens: fn(&[u8]) -> bool,
    /// How many bytes of the window are known to be the part's.
    clear: usize,
    at_line_start: bool,
}

impl PartText<'_, '_> {
    /// Finds how much more is the part's, which at its end is nothing.
    fn look_ahead(&mut self) {
        self.source.buffer.fill_to(LOOKAHEAD);
        let is_opening = self.at_line_start && (self.opens)(self.source.head());
        if is_opening && self.source.next_owner() == Owner::Other {
            return;
        }
        let window = self.source.head();
        // What was looked at is passed whole, or each line of a torn value would be asked anew.
        let seen = if is_opening { end_of_first_record(window) } else { 0 };
        let mut starts = memchr::memchr_iter(b'\n', &window[seen..]).map(|end| seen + end + 1);
        self.clear = starts.find(|&at| (self.opens)(&window[at..])).unwrap_or(window.len());
        self.at_line_start = window[..self.clear].ends_with(b"\n");
    }
}

impl BufRead for PartText<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.clear == 0 {
            self.look_ahead();
        }
        Ok(&self.source.head()[..self.clear])
    }

    fn consume(&mut self, bytes: usize) {
        self.source.buffer.advance(bytes);
        self.clear -= bytes;
    }
}

impl Read for PartText<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(out)?;
        self.consume(read);
        Ok(read)
    }
}

/// If no record is near, how far one was looked for.
fn end_of_first_record(text: &[u8]) -> usize {
    let near = &text[..text.len().min(LOOKAHEAD)];
    let Some(start) = record_starts(near).next() else { return near.len() };
    Skim::length(&text[start..]).map_or(text.len(), |length| start + length)
}
