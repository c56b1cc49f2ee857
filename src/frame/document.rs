//! Steps through a JSON document of any size, holding only the values that a dialect asks for.
//!
//! Once the document turns out cut off or broken, every method reads nothing, so a dialect keeps
//! what it has without checking at each step.

use serde::de::DeserializeOwned;

use super::losses::Loss;
use super::parts::Owner;
use super::record::Record;
use super::starts::{content_start, starts_document};
use super::{Hit, Search, Source};
use crate::json::{self, Fidelity, Flaw, Peek, Skim};

/// How much of what follows a search hit, or the reading position, can be relied on to be at hand.
pub(super) const LOOKAHEAD: usize = 16 << 10;

impl Source<'_> {
    /// Moves to the part's next document, past any other text or JSON. False when there is none.
    pub(crate) fn next_document(&mut self) -> bool {
        loop {
            match self.next_value() {
                Owner::Nobody if !is_empty(self.peek()) => {
                    self.losses.add(Loss::Unknown, self.buffer.line());
                    self.skip();
                }
                owner => return owner != Owner::Other,
            }
        }
    }

    /// As [`Self::next_document`], for a reader that has a use for JSON which tells no format.
    pub(crate) fn next_json(&mut self) -> bool {
        self.next_value() != Owner::Other
    }

    /// Moves to the next top-level object or array. It is [`Owner::Other`] at the part's end.
    fn next_value(&mut self) -> Owner {
        let mut is_first_line = true;
        while self.next_byte().is_some() {
            self.buffer.fill_to(LOOKAHEAD);
            if starts_document(self.buffer.window()) {
                return self.next_owner();
            } else if std::mem::take(&mut is_first_line) && self.next_owner() == Owner::Other {
                break;
            }
            let window = self.buffer.window();
            let padding = content_start(window);
            if window[..padding].contains(&0) {
                self.losses.add(Loss::Nuls, self.buffer.line());
            }
            if padding > 0 {
                self.buffer.advance(padding);
            } else {
                self.losses.add(Loss::Text, self.buffer.line());
                self.buffer.skip_line();
            }
        }
        Owner::Other
    }

    /// The start of the next value.
    pub(crate) fn peek(&mut self) -> Peek<'_> {
        self.next_byte();
        self.buffer.fill_to(LOOKAHEAD);
        Peek::new(self.buffer.window())
    }

    /// Calls `visit` with each key of the next value, an object. A value left unread is skipped.
    pub(crate) fn members(&mut self, mut visit: impl FnMut(&mut Self, &str)) {
        self.each([b'{', b'}'], |source| {
            let key = (source.next_byte() == Some(b'"')).then(|| source.parse::<String>());
            let (Some(Some(key)), Some(b':')) = (key, source.next_byte()) else {
                return source.give_up();
            };
            source.buffer.advance(1);
            source.visit_or_skip(|source| visit(source, &key));
        });
    }

    /// Calls `visit` at each item of the next value, an array. An item left unread is skipped.
    pub(crate) fn items(&mut self, mut visit: impl FnMut(&mut Self)) {
        self.each([b'[', b']'], |source| source.visit_or_skip(&mut visit));
    }

    /// Parses the next value. `None` if it is of another type or damaged.
    pub(crate) fn parse<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.parse_as(Fidelity::Plain)
    }

    pub(crate) fn parse_as<T: DeserializeOwned>(&mut self, fidelity: Fidelity) -> Option<T> {
        self.hold(|record| record.parse_as::<Option<T>>(fidelity))?
    }

    /// Gives the next value to `read`, whole.
    pub(crate) fn hold<T>(&mut self, mut read: impl FnMut(Record) -> Result<T, Flaw>) -> Option<T> {
        self.next_byte().or_else(|| {
            self.give_up();
            None
        })?;
        let line = self.buffer.line();
        let (mut skim, mut seen) = (Skim::default(), 0);
        let length = loop {
            if let Some(end) = skim.advance(&self.buffer.window()[seen..]) {
                break seen + end;
            }
            seen = self.buffer.window().len();
            if self.buffer.is_full() {
                self.skip_too_large();
                return None;
            } else if !self.buffer.fill() {
                self.cut_off();
                return None;
            }
        };
        let bytes = &self.buffer.window()[..length];
        let mut value = None;
        let mut take = |record: Record| read(record).map(|read| value = Some(read));
        let record = Record { bytes, path: &self.path, line, item: 0 };
        if let Err(flaw) = record.offer(self.settings.strict, &mut self.losses, &mut take) {
            self.losses.add(Loss::Record(flaw), line);
        }
        self.buffer.advance(length);
        value
    }

    /// Skips the next value.
    pub(crate) fn skip(&mut self) {
        self.search(&[], |_| {});
    }

    pub(super) fn skip_too_large(&mut self) {
        self.losses.add(Loss::Record(Flaw::TooLarge), self.buffer.line());
        self.skim_past(&[], |_| {}, |_| {});
    }

    /// Skips the next value, and reports the strings in it that hold what `searches` look for.
    pub(crate) fn search(&mut self, searches: &[&Search], found: impl FnMut(Hit)) {
        if !self.settings.strict {
            return self.skim_past(searches, found, |_| {});
        }
        self.next_byte();
        let place = self.place();
        let mut copy = Some(Vec::new());
        self.skim_past(searches, found, |piece| {
            copy.take_if(|copy| copy.len() > crate::limits::HELD_BYTES);
            copy.iter_mut().for_each(|copy| copy.extend_from_slice(piece));
        });
        match copy.map(|copy| json::check(&copy)) {
            None => self.log.note(place, "a value is too large to validate, and was only skimmed"),
            Some(Err(flaw)) if !self.is_broken => {
                self.losses.add(Loss::Record(flaw), place.line().unwrap_or(1));
            }
            Some(_) => {}
        }
    }

    fn skim_past(
        &mut self,
        searches: &[&Search],
        mut found: impl FnMut(Hit),
        mut passed: impl FnMut(&[u8]),
    ) {
        if self.next_byte().is_none() {
            return self.give_up();
        }
        let mut skim = Skim::default();
        loop {
            self.buffer.fill_to(LOOKAHEAD + 1);
            let (text, start) = self.buffer.window_with_history();
            let limit = text.len() - if self.buffer.is_at_end() { 0 } else { LOOKAHEAD };
            let before = skim;
            let length = skim.advance(&text[start..limit]);
            let end = length.map_or(limit, |length| start + length);
            for search in searches {
                search.within(text, start..end, before, &mut found);
            }
            passed(&text[start..end]);
            self.buffer.advance_lines(end - start, skim.line_feeds() - before.line_feeds());
            if length.is_some() {
                return;
            } else if self.buffer.is_at_end() && self.buffer.window().is_empty() {
                return self.cut_off();
            }
        }
    }

    fn each(&mut self, [open, close]: [u8; 2], mut element: impl FnMut(&mut Self)) {
        if !self.enter(open) {
            return;
        }
        loop {
            match self.next_byte() {
                Some(byte) if byte == close => return self.buffer.advance(1),
                Some(b',') => self.buffer.advance(1),
                Some(b']' | b'}') | None => return self.give_up(),
                Some(_) => element(self),
            }
        }
    }

    /// Steps inside the next value if it begins with `open`, and otherwise skips it.
    pub(super) fn enter(&mut self, open: u8) -> bool {
        let fits = self.next_byte() == Some(open);
        if fits {
            self.buffer.advance(1);
        } else {
            self.skip();
        }
        fits
    }

    fn visit_or_skip(&mut self, visit: impl FnOnce(&mut Self)) {
        self.next_byte();
        let before = self.buffer.offset();
        visit(self);
        if self.buffer.offset() == before {
            self.skip();
        }
    }

    /// Skips white space, and returns the byte after it.
    pub(super) fn next_byte(&mut self) -> Option<u8> {
        while !self.is_broken {
            let window = self.buffer.window();
            let blank = window.len() - window.trim_ascii_start().len();
            let next = window.get(blank).copied();
            self.buffer.advance(blank);
            if next.is_some() || !self.buffer.fill() {
                return next;
            }
        }
        None
    }

    pub(super) fn give_up(&mut self) {
        if self.next_byte().is_none() {
            return self.cut_off();
        }
        self.is_broken = true;
        self.losses.add(Loss::Structure, self.buffer.line());
    }

    pub(super) fn cut_off(&mut self) {
        if !std::mem::replace(&mut self.is_broken, true) {
            self.buffer.advance(self.buffer.window().len());
            self.losses.add(Loss::CutOff, self.buffer.line());
        }
    }
}

fn is_empty(value: Peek) -> bool {
    matches!(value.onwards()[1..].trim_ascii_start(), [b']' | b'}', ..])
}
