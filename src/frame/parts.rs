//! A stream that holds recordings of several formats, as `cat a b` or a shared log makes it.
//!
//! A dialect sees only its own *part*. A reader of documents stops before another format's. A
//! reader of lines goes on to the end, since the two may be interleaved, and the other format's
//! lines are set aside. Either way, what is left is then recognised as a new file would be.

use std::ops::Range;

use foldhash::HashSet;

use super::buffer::{Block, count_lines};
use super::document::LOOKAHEAD;
use super::lines::IsRecord;
use super::openings::{Opening, Openings};
use super::starts::{leading_gap, record_starts, top_level_values};
use super::{Probe, Source};
use crate::json::{Peek, Skim};

/// Once this much is set aside the part ends, so that a large second recording is streamed too.
const ASIDE_BYTES: usize = 16 << 20;
/// How many openings are remembered. Recordings have a few dozen.
const OPENINGS: usize = 4096;

/// Whether a record is of one certain dialect, in one certain layout.
pub(crate) type IsOfFormat = Box<dyn Fn(&Probe) -> bool>;
/// The format of a record, if any dialect knows it.
pub(crate) type FormatOf = fn(&Probe) -> Option<IsOfFormat>;

/// Tells the records of the part that is being read from those of other formats.
pub(crate) struct Part {
    is_own: IsOfFormat,
    format_of: FormatOf,
    /// Its reader would take records of other formats too, so it has no say in what is its own.
    is_broad: bool,
    /// The line of the record by which it was recognised, until that is passed. That record is its
    /// own whatever else is said of it, so every part makes progress.
    first_line: Option<u64>,
    /// The format of the latest record that has told, if that is another.
    guest: Option<IsOfFormat>,
    /// A guest has come.
    is_mixed: bool,
    /// Until then, only the first record with each opening is asked for its format.
    openings: HashSet<Opening>,
    aside: Aside,
}

/// The format of a record, as a part sees it.
#[derive(PartialEq)]
pub(super) enum Owner {
    Own,
    Other,
    Nobody,
}

/// Text for a later part, with as many line feeds as keep it on its own lines.
#[derive(Default)]
struct Aside {
    text: Vec<u8>,
    lines: Range<u64>,
}

impl Part {
    pub(crate) fn new(first_line: Option<u64>, is_own: IsOfFormat, format_of: FormatOf) -> Self {
        let (openings, aside) = Default::default();
        Self {
            is_own,
            format_of,
            is_broad: false,
            first_line,
            guest: None,
            is_mixed: false,
            openings,
            aside,
        }
    }

    /// For a format that others build on. It leaves them what `is_theirs` holds for.
    pub(crate) fn yielding(self, is_theirs: fn(&Probe) -> bool) -> Self {
        let is_own = Box::new(move |probe: &Probe| (self.is_own)(probe) && !is_theirs(probe));
        Self { is_own, is_broad: true, ..self }
    }

    /// Whether a block of sound lines, which begin in just these ways, is all the part's own.
    pub(super) fn owns_all(
        &mut self,
        text: &[u8],
        Openings { firsts, .. }: Openings,
        is_record: IsRecord,
    ) -> bool {
        let is_harmless = |(opening, span): (&Opening, &Range<usize>)| {
            self.openings.contains(opening)
                || self.guest_at(text, span.clone(), is_record).is_none()
        };
        let owns_all = !self.is_mixed && firsts.iter().all(is_harmless);
        if owns_all && self.openings.len() < OPENINGS {
            self.openings.extend(firsts.into_keys());
        }
        owns_all
    }

    pub(super) fn is_over(&self) -> bool {
        self.aside.text.len() > ASIDE_BYTES
    }

    /// Sets aside what is not the part's own, and returns the rest. `None` if all is its own.
    pub(super) fn sort(&mut self, block: &Block, is_record: IsRecord) -> Option<Vec<u8>> {
        let text = block.bytes();
        let spans = match self.is_over() {
            true => vec![Range { start: 0, end: text.len() }],
            false => self.guests_in(block, is_record),
        };
        let (mut own, mut line, mut done) = (Vec::new(), block.line, 0);
        for Range { start, end } in spans {
            own.extend_from_slice(&text[done..start]);
            line += count_lines(&text[done..start]);
            self.aside.add(&text[start..end], line);
            own.extend(text[start..end].iter().filter(|&&byte| byte == b'\n'));
            (line, done) = (self.aside.lines.end, end);
        }
        (done > 0).then(|| [&own, &text[done..]].concat())
    }

    /// Text goes with the record that follows it, as an event's name does with its data.
    fn guests_in(&mut self, block: &Block, is_record: IsRecord) -> Vec<Range<usize>> {
        let text = block.bytes();
        let (mut spans, mut done) = (Vec::<Range<usize>>::new(), 0);
        let mut add = |span: Range<usize>| match spans.last_mut() {
            Some(last) if last.end == span.start => last.end = span.end,
            _ => spans.push(span),
        };
        let (mut line, mut counted) = (block.line, 0);
        for value in top_level_values(text) {
            line += count_lines(&text[std::mem::replace(&mut counted, value.start)..value.start]);
            // The first record may be an item of this value, if a list has its items at the margin.
            let is_reached = |first: &mut u64| *first <= line + count_lines(&text[value.clone()]);
            if self.first_line.take_if(is_reached).is_some_and(|first| first >= line) {
                self.guest = None;
            } else if self.is_mixed || self.is_new(&text[value.clone()]) {
                self.follow(text, value.clone(), is_record);
            }
            let gap = leading_gap(&text[value.end..]);
            let end = value.end + memchr::memrchr(b'\n', gap).map_or(0, |at| at + 1);
            if self.guest.is_some() {
                add(done..end);
            }
            done = end;
        }
        if self.guest.is_some() {
            add(done..text.len());
        }
        spans
    }

    fn is_new(&mut self, record: &[u8]) -> bool {
        let opening = Opening::of(record);
        match self.openings.len() {
            _ if record.starts_with(b"[") => true,
            ..OPENINGS => self.openings.insert(opening),
            _ => !self.openings.contains(&opening),
        }
    }

    /// A record that tells nothing stays with the one before it.
    fn follow(&mut self, text: &[u8], span: Range<usize>, is_record: IsRecord) {
        self.guest = match self.guest.take() {
            None => self.guest_at(text, span, is_record),
            Some(guest) => match probe(text, span) {
                probe if guest(&probe) => Some(guest),
                probe if self.takes(probe.value, is_record) || (self.is_own)(&probe) => None,
                probe => (self.format_of)(&probe).or(Some(guest)),
            },
        };
        self.is_mixed |= self.guest.is_some();
    }

    /// The format of the record at `span`, if that is known and not the part's.
    fn guest_at(&self, text: &[u8], span: Range<usize>, is_record: IsRecord) -> Option<IsOfFormat> {
        if self.takes(Peek::new(&text[span.clone()]), is_record) {
            return None;
        }
        let probe = probe(text, span);
        if (self.is_own)(&probe) { None } else { (self.format_of)(&probe) }
    }

    fn takes(&self, record: Peek, is_record: IsRecord) -> bool {
        !self.is_broad && is_record(record)
    }
}

/// A dialect may look at what follows a record, but a torn one must not run on into it.
fn probe(text: &[u8], span: Range<usize>) -> Probe<'_> {
    let is_whole = Skim::length(&text[span.clone()]).is_some();
    Probe::at(if is_whole { text } else { &text[..span.end] }, span.start)
}

impl Aside {
    fn add(&mut self, text: &[u8], line: u64) {
        if self.text.is_empty() {
            self.lines = line..line;
        }
        self.text.resize(self.text.len() + (line - self.lines.end) as usize, b'\n');
        self.text.extend_from_slice(text);
        self.lines.end = line + count_lines(text);
    }
}

impl Source<'_> {
    /// Has `read` read `part`, and moves to what that leaves. Also returns the line of that rest,
    /// unless it is nothing.
    pub(crate) fn read_part<T>(
        &mut self,
        part: Part,
        read: impl FnOnce(&mut Self) -> T,
    ) -> (T, Option<u64>) {
        let start = self.buffer.offset();
        self.part = Some(part);
        let value = read(self);
        let mut aside = self.part.take().map(|part| part.aside).unwrap_or_default();
        if !aside.text.is_empty() {
            aside.add(b"", self.buffer.line());
            self.buffer.put_back(&aside.text, aside.lines.start);
        }
        // A reader that takes nothing has seen all that it needs in the head.
        let has_rest = self.buffer.offset() > start && self.next_byte().is_some();
        (value, has_rest.then(|| self.buffer.line()))
    }

    /// Whose the next record is. Lines of text may stand before it.
    pub(super) fn next_owner(&mut self) -> Owner {
        let Some(part) = &mut self.part else { return Owner::Own };
        let near = &self.buffer.window()[..self.buffer.window().len().min(LOOKAHEAD)];
        let Some(start) = record_starts(near).next() else { return Owner::Nobody };
        if let Some(first) = part.first_line {
            let line = self.buffer.line() + count_lines(&self.buffer.window()[..start]);
            // It is passed once the reading has come to it, as another value may share its line.
            part.first_line.take_if(|_| line > first || (line == first && start == 0));
            if line == first {
                return Owner::Own;
            }
        }
        // What tells a document's format may stand at its end.
        loop {
            let (text, consumed) = self.buffer.window_with_history();
            let probe = Probe::at(text, consumed + start);
            let is_all_there = || Skim::length(probe.value.onwards()).is_some();
            if (part.is_own)(&probe) {
                return Owner::Own;
            } else if self.buffer.is_at_end() || self.buffer.is_full() || is_all_there() {
                let is_known = part.first_line.is_none() && (part.format_of)(&probe).is_some();
                return if is_known { Owner::Other } else { Owner::Nobody };
            }
            self.buffer.fill();
        }
    }
}
