//! A stream that holds recordings of several formats, as `cat a b` or a shared log makes it.
//!
//! A dialect sees only its own *part*. A reader of documents stops before another format's. A
//! reader of lines goes on to the end, since the two may be interleaved, and the other format's
//! lines are set aside. Either way, what is left is then recognised as a new file would be.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::buffer::{Block, count_lines};
use super::document::LOOKAHEAD;
use super::lines::IsRecord;
use super::starts::{record_starts, top_level_values};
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

/// A hash of how a record begins: its first keys, and its `type` if that is among them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Opening(u64);

impl Opening {
    pub(super) fn of(record: Peek) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        for (key, value) in record.members().take(3) {
            key.hash(&mut hasher);
            if key == b"type" {
                value.spelling().hash(&mut hasher);
                break;
            } else if value.is_object() || value.is_array() {
                break;
            }
        }
        Self(hasher.finish())
    }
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

    /// Whether sound lines that begin in just these ways are surely the part's own.
    pub(super) fn has_only_own(&self, openings: &HashSet<Opening>) -> bool {
        !self.is_mixed && openings.is_subset(&self.openings)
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
            if self.first_line.take_if(|first| line >= *first).is_some() {
                self.guest = None;
            } else if self.is_mixed || self.is_new(Peek::new(&text[value.clone()])) {
                // A dialect may look at what follows a record, but a torn one must not run on into it.
                let is_whole = Skim::length(&text[value.clone()]).is_some();
                let visible = if is_whole { text } else { &text[..value.end] };
                self.follow(&Probe::at(visible, value.start), is_record);
            }
            let blanks = text[value.end..].iter().take_while(|byte| byte.is_ascii_whitespace());
            let blanks = &text[value.end..][..blanks.count()];
            let end = value.end + memchr::memrchr(b'\n', blanks).map_or(0, |at| at + 1);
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

    fn is_new(&mut self, record: Peek) -> bool {
        let opening = Opening::of(record);
        match self.openings.len() {
            _ if record.is_array() => true,
            ..OPENINGS => self.openings.insert(opening),
            _ => !self.openings.contains(&opening),
        }
    }

    /// A record that tells nothing stays with the one before it.
    fn follow(&mut self, probe: &Probe, is_record: IsRecord) {
        if self.guest.as_ref().is_some_and(|is_guest| is_guest(probe)) {
            return;
        }
        self.guest = match (!self.is_broad && is_record(probe.value)) || (self.is_own)(probe) {
            true => None,
            false => (self.format_of)(probe).or(self.guest.take()),
        };
        self.is_mixed |= self.guest.is_some();
    }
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
