//! One record of a source, and the kinds of function that a dialect gives records to.

use std::ops::Range;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::losses::{Loss, Losses};
use crate::json::{self, Fidelity, Flaw, Peek};
use crate::place::Place;

/// One JSON value of a source. Its brackets and strings balance; nothing more is known yet.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub bytes: &'a [u8],
    pub(super) path: &'a Arc<str>,
    pub(super) line: u64,
    /// Its position in its array, from 1, or 0 for a line.
    pub(super) item: u64,
}

impl<'a> Record<'a> {
    pub(crate) fn peek(self) -> Peek<'a> {
        Peek::new(self.bytes)
    }

    pub(crate) fn parse<T: DeserializeOwned>(self) -> Result<T, Flaw> {
        json::parse(self.bytes)
    }

    pub(crate) fn parse_as<T: DeserializeOwned>(self, fidelity: Fidelity) -> Result<T, Flaw> {
        json::parse_as(self.bytes, fidelity)
    }

    pub(crate) fn place(self) -> Place {
        Place::at(self.path, self.line, self.item)
    }

    /// Gives the record to a dialect. Bytes that are not UTF-8 are replaced, and the record is
    /// kept.
    pub(super) fn offer(
        self,
        strict: bool,
        losses: &mut Losses,
        take: &mut impl Take,
    ) -> Result<(), Flaw> {
        let mut checked = |record: Record| {
            if strict {
                json::check(record.bytes)?;
            }
            take(record)
        };
        match checked(self) {
            Err(Flaw::NotUtf8) => {
                checked(Record { bytes: String::from_utf8_lossy(self.bytes).as_bytes(), ..self })?;
                losses.add(Loss::NotUtf8, self.line);
                Ok(())
            }
            taken => taken,
        }
    }
}

/// Records of one source, set aside unparsed in case they turn out to matter.
#[derive(Default)]
pub(crate) struct Deferred {
    path: Option<Arc<str>>,
    text: Vec<u8>,
    /// Each one's span of the text, line and item.
    records: Vec<(Range<usize>, u64, u64)>,
}

impl Deferred {
    pub(crate) fn push(&mut self, record: Record) {
        self.path.get_or_insert_with(|| record.path.clone());
        let start = self.text.len();
        self.text.extend_from_slice(record.bytes);
        self.records.push((start..self.text.len(), record.line, record.item));
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.records.iter().cloned().filter_map(|(span, line, item)| {
            Some(Record { bytes: &self.text[span], path: self.path.as_ref()?, line, item })
        })
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.records.clear();
    }
}

pub(super) trait Take: FnMut(Record) -> Result<(), Flaw> {}
impl<F: FnMut(Record) -> Result<(), Flaw>> Take for F {}

/// Gathers the records of one block, on one thread. If it fails, it must have kept nothing.
pub(crate) trait Collect<C>: Fn(&mut C, Record) -> Result<(), Flaw> + Sync {}
impl<C, F: Fn(&mut C, Record) -> Result<(), Flaw> + Sync> Collect<C> for F {}

/// Turns one record into a value, or into nothing if it does not matter.
pub(crate) trait Map<T>: Fn(Record) -> Result<Option<T>, Flaw> + Sync {}
impl<T, F: Fn(Record) -> Result<Option<T>, Flaw> + Sync> Map<T> for F {}

pub(super) fn collect_mapped<T>(map: impl Map<T>) -> impl Collect<Vec<T>> {
    move |values: &mut Vec<T>, record: Record| map(record).map(|value| values.extend(value))
}
