//! Records that each begin a line: JSON Lines, `data:` lines, and the same indented by `jq`.

use std::cell::Cell;

use super::Source;
use super::buffer::{Block, count_lines};
use super::losses::{Loss, Losses};
use super::openings::Openings;
use super::record::{Collect, Map, Record, Take, collect_mapped};
use super::starts::{content_start, continues, is_event_stream_field, split_line, starts_document};
use crate::json::{self, Flaw, Peek, Skim};
use crate::parallel::map_in_order;

/// Tells a dialect's record from an object inside one, by its top-level keys.
///
/// It is asked only about a whole object at the end of a damaged line.
pub(crate) type IsRecord = fn(Peek) -> bool;

/// Whether text begins as a record does.
type Opens = fn(&[u8]) -> bool;

fn opens_object(text: &[u8]) -> bool {
    text.starts_with(b"{")
}

impl Source<'_> {
    /// Maps every object in the rest of the part.
    pub(crate) fn map_lines<T: Send>(&mut self, is_record: IsRecord, map: impl Map<T>) -> Vec<T> {
        let mut all = Vec::new();
        self.fold_lines(is_record, collect_mapped(map), |values| all.extend(values));
        all
    }

    /// As [`Self::map_lines`], for a format in which a list is a record too.
    pub(crate) fn map_lines_and_lists<T: Send>(
        &mut self,
        is_record: IsRecord,
        map: impl Map<T>,
    ) -> Vec<T> {
        let mut all = Vec::new();
        let opens = |text: &[u8]| opens_object(text) || starts_document(text);
        self.fold_values(opens, is_record, collect_mapped(map), |values| all.extend(values));
        all
    }

    /// Gathers each block's objects into a `C`, and gives those to `sink` in order.
    pub(crate) fn fold_lines<C: Default + Send>(
        &mut self,
        is_record: IsRecord,
        collect: impl Collect<C>,
        sink: impl FnMut(C),
    ) {
        self.fold_values(opens_object, is_record, collect, sink);
    }

    fn fold_values<C: Default + Send>(
        &mut self,
        opens: Opens,
        is_record: IsRecord,
        collect: impl Collect<C>,
        mut sink: impl FnMut(C),
    ) {
        let (path, strict, is_parsed) = (self.path.clone(), self.settings.strict, self.is_parsed);
        let cut = |text: &[u8], line: u64| {
            let (mut gathered, mut openings) = (C::default(), Openings::default());
            let mut splitter = LineSplitter {
                rest: text,
                next_line: line,
                record: Record { bytes: &[], path: &path, line: 0, item: 0 },
                strict,
                is_parsed,
                opens,
                is_record,
                losses: Losses::default(),
                take: |record: Record| {
                    openings.add(record.bytes, text);
                    collect(&mut gathered, record)
                },
            };
            splitter.run();
            let losses = splitter.losses;
            (gathered, losses, openings)
        };
        let (mut lost, mut part, is_over) = (Losses::default(), self.part.take(), Cell::new(false));
        let blocks = std::iter::from_fn(|| if is_over.get() { None } else { self.next_lines() });
        map_in_order(
            blocks,
            |block| block.bytes().len(),
            |block| (cut(block.bytes(), block.line), block),
            |((mut gathered, mut losses, openings), block)| {
                if let Some(part) = &mut part
                    && !(losses.is_empty() && part.owns_all(block.bytes(), openings, is_record))
                    && let Some(own) = part.sort(&block, is_record)
                {
                    (gathered, losses, _) = cut(&own, block.line);
                    is_over.set(part.is_over());
                }
                lost.append(losses);
                sink(gathered);
            },
        );
        self.part = part;
        self.losses.append(lost);
    }

    /// The next run of whole lines that splits no indented record.
    fn next_lines(&mut self) -> Option<Block> {
        loop {
            let window = self.buffer.window();
            let starts = || memchr::memrchr_iter(b'\n', window).map(|end| end + 1);
            // Empty lines would otherwise be held, as they might continue an indented record.
            if window.trim_ascii_start().is_empty()
                && let Some(blank) = starts().next()
            {
                self.buffer.advance(blank);
                continue;
            }
            let end = if self.buffer.is_at_end() {
                Some(window.len())
            } else if self.buffer.is_full() {
                starts().next()
            } else {
                starts().find(|&at| window.get(at).is_some_and(|b| !b" \t\r\n\"]}".contains(b)))
            };
            match end {
                Some(0) => return None,
                Some(end) => return Some(self.buffer.detach(end, count_lines(&window[..end]))),
                None if self.buffer.is_full() => {
                    self.losses.add(Loss::Record(Flaw::TooLarge), self.buffer.line());
                    self.buffer.skip_line();
                }
                None => drop(self.buffer.fill()),
            }
        }
    }
}

struct LineSplitter<'a, F> {
    rest: &'a [u8],
    next_line: u64,
    /// Has the path and line of whatever is being looked at.
    record: Record<'a>,
    strict: bool,
    is_parsed: bool,
    opens: Opens,
    is_record: IsRecord,
    losses: Losses,
    take: F,
}

impl<'a, F: Take> LineSplitter<'a, F> {
    fn run(&mut self) {
        self.take_tidy_lines();
        while !self.rest.is_empty() {
            self.record.line = self.next_line;
            let from_here = self.rest;
            let line = self.take_line();
            let start = content_start(line);
            let mut skim = Skim::default();
            match line[start..].trim_ascii_end() {
                [] => self.note_nuls(line),
                text if (self.opens)(text) => {
                    self.note_nuls(&line[..start]);
                    match skim.advance(text) {
                        Some(end) if end == text.len() => self.offer_or_salvage(text),
                        None if !skim.in_string() && continues(self.rest, line) => {
                            while continues(self.rest, line) {
                                if skim.advance(self.take_line()).is_some() {
                                    break;
                                }
                            }
                            self.several(&from_here[start..from_here.len() - self.rest.len()]);
                        }
                        _ => self.several(text),
                    }
                }
                _ if is_event_stream_field(line) => {}
                text => self.salvage(text, Loss::Text),
            }
        }
    }

    /// Takes lines as long as each is just one object, with one pass over its bytes.
    fn take_tidy_lines(&mut self) {
        while opens_object(self.rest)
            && let Some((record, rest)) = self.tidy_line()
        {
            self.record.line = self.next_line;
            if !self.is_parsed {
                self.offer_or_salvage(record);
            } else if self.offer(record).is_err() {
                return;
            }
            (self.next_line, self.rest) = (self.next_line + 1, rest);
        }
    }

    /// The next line's record and the lines after it. If the parse is to judge it, any line will do.
    fn tidy_line(&self) -> Option<(&'a [u8], &'a [u8])> {
        if self.is_parsed {
            let (line, rest) = split_line(self.rest);
            return Some((line.trim_ascii_end(), rest));
        }
        let mut skim = Skim::default();
        let end = skim.advance(self.rest).filter(|_| skim.line_feeds() == 0)?;
        let (record, rest) = self.rest.split_at(end);
        Some((record, rest.strip_prefix(b"\n").or_else(|| rest.strip_prefix(b"\r\n"))?))
    }

    fn take_line(&mut self) -> &'a [u8] {
        let line;
        (line, self.rest) = split_line(self.rest);
        self.next_line += 1;
        line
    }

    fn offer(&mut self, bytes: &[u8]) -> Result<(), Flaw> {
        Record { bytes, ..self.record }.offer(self.strict, &mut self.losses, &mut self.take)
    }

    fn offer_or_salvage(&mut self, text: &[u8]) {
        match self.offer(text) {
            Ok(()) => {}
            Err(Flaw::Syntax) => self.salvage(text, Loss::Record(Flaw::Syntax)),
            Err(flaw) => self.losses.add(Loss::Record(flaw), self.record.line),
        }
    }

    /// Text that is not just one object: `}{`, a record with something behind it, or a torn one.
    fn several(&mut self, mut text: &[u8]) {
        while (self.opens)(text) {
            let Some(end) = Skim::length(text) else { break };
            let (record, rest) = text.split_at(end);
            let gap = rest.iter().take_while(|b| b.is_ascii_whitespace() || b"\0,".contains(b));
            let (gap, rest) = rest.split_at(gap.count());
            // A torn record can seem to end early, and a dialect that only skims would not notice.
            if !rest.is_empty() && json::check(record) == Err(Flaw::Syntax) {
                break;
            }
            self.offer_or_salvage(record);
            self.note_nuls(gap);
            text = rest;
        }
        match text {
            [] => {}
            _ if (self.opens)(text) => self.salvage(text, Loss::Record(Flaw::Syntax)),
            _ => self.salvage(text, Loss::Text),
        }
    }

    /// Recovers the whole records that run to the end of a damaged line.
    fn salvage(&mut self, text: &[u8], loss: Loss) {
        self.losses.add(loss, self.record.line);
        let first_key = |text| Peek::new(text).members().next().map(|(key, _)| key);
        let mut whole = Vec::new();
        let mut rest = trim_padding(text);
        while let Some(start @ 1..) = json::start_of_last_value(rest) {
            let (before, record) = (trim_padding(&rest[..start]), &rest[start..]);
            // After a colon, comma or bracket, this object may be nested in the cut-off record.
            let may_be_inner = (self.opens)(before)
                && before.last().is_some_and(|last| b":,[".contains(last))
                && first_key(before) != first_key(record);
            if may_be_inner || !(self.is_record)(Peek::new(record)) {
                break;
            }
            whole.push(record);
            rest = before;
        }
        for record in whole.into_iter().rev() {
            if let Err(flaw) = self.offer(record) {
                self.losses.add(Loss::Record(flaw), self.record.line);
            }
        }
    }

    fn note_nuls(&mut self, padding: &[u8]) {
        if padding.contains(&0) {
            self.losses.add(Loss::Nuls, self.record.line);
        }
    }
}

fn trim_padding(text: &[u8]) -> &[u8] {
    let padding = text.iter().rev().take_while(|byte| byte.is_ascii_whitespace() || **byte == 0);
    &text[..text.len() - padding.count()]
}
