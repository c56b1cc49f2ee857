//! What was found, and the changes that hide it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use crate::model::SecretKind;

/// One thing to hide. A secret that was streamed in pieces has a span for each.
#[derive(Clone)]
pub(crate) struct Hit {
    pub spans: Vec<Range<usize>>,
    pub(super) change: Change,
}

#[derive(Clone)]
pub(super) enum Change {
    Hide {
        kind: SecretKind,
        /// As it reads once decoded.
        value: String,
        /// The JSON key whose whole value it is.
        key: Option<String>,
        /// What must stand around the placeholder, where the value was no string.
        quote: String,
    },
    /// A body in base64, and what is to be hidden inside it.
    Encode { body: Vec<u8>, edits: Vec<Edit> },
}

/// One span of a hit. A hit's first span is replaced by the placeholder, and its others are
/// removed.
#[derive(Clone)]
pub(crate) struct Edit {
    pub range: Range<usize>,
    pub(super) change: Option<Change>,
}

impl Hit {
    pub(super) fn new(range: Range<usize>, kind: SecretKind, value: &str) -> Self {
        let change =
            Change::Hide { kind, value: value.to_owned(), key: None, quote: String::new() };
        Self { spans: vec![range], change }
    }

    /// From its first byte to its last.
    pub(crate) fn extent(&self) -> Range<usize> {
        let start = self.spans.first().map_or(0, |span| span.start);
        start..self.spans.last().map_or(0, |span| span.end)
    }

    pub(super) fn shift(&mut self, by: usize) {
        self.spans.iter_mut().for_each(|span| *span = span.start + by..span.end + by);
    }

    pub(crate) fn into_edits(self) -> impl Iterator<Item = Edit> {
        let mut change = Some(self.change);
        self.spans.into_iter().map(move |range| Edit { range, change: change.take() })
    }
}

impl Edit {
    /// In order and without overlap. Edits that overlap become one, with the change of the first
    /// and longest.
    pub(crate) fn merged(edits: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start, Reverse(edit.range.end)));
        edits.dedup_by(|later, earlier| {
            let overlaps = later.range.start < earlier.range.end;
            if overlaps {
                earlier.range.end = earlier.range.end.max(later.range.end);
            }
            overlaps
        });
        edits
    }

    pub(super) fn of(hits: Vec<Hit>) -> Vec<Self> {
        Self::merged(hits.into_iter().flat_map(Hit::into_edits))
    }

    /// The parts before and after `at`. The earlier part keeps the placeholder.
    pub(crate) fn split(self, at: usize) -> (Option<Self>, Option<Self>) {
        let Range { start, end } = self.range;
        match (start < at, end > at) {
            (true, true) => (
                Some(Self { range: start..at, ..self }),
                Some(Self { range: at..end, change: None }),
            ),
            (true, false) => (Some(self), None),
            (false, _) => (None, Some(self)),
        }
    }

    /// The same edit, shifted so that offset `from` becomes `to`.
    pub(crate) fn moved(self, from: usize, to: usize) -> Self {
        Self { range: self.range.start - from + to..self.range.end - from + to, ..self }
    }
}

/// `bytes` as text, with `?` for each invalid byte, so that the offsets stay the same.
pub(crate) fn legible(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        text.into()
    })
}
