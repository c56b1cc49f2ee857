//! Cuts a stream of text into records, whatever wraps or damages them.
//!
//! A dialect reads a [`Source`] in one of two ways: as [lines](Source::map_lines), which covers
//! JSON Lines, `data:` lines and records indented by `jq`, or as a [document](Source::members),
//! whose long arrays are streamed item by item. Either way blocks of records go to the thread pool,
//! results come back in order, and a bad record costs a warning and nothing else.

mod buffer;
mod document;
mod items;
mod lines;
mod losses;
mod probe;
mod search;
pub(crate) mod sse;
mod unwrap;

use std::io::{BufRead, Read};
use std::ops::Range;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use self::buffer::Buffer;
pub(crate) use self::document::starts_document;
use self::losses::{Loss, Losses};
pub(crate) use self::probe::Probe;
pub(crate) use self::search::{Hit, Search};
pub(crate) use self::unwrap::is_fenced;
use crate::json::{self, Fidelity, Flaw, Peek};
use crate::log::Log;
use crate::place::Place;

/// How thoroughly, and in what portions, sources are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Validate what would otherwise be skimmed.
    pub strict: bool,
    pub block_bytes: usize,
    pub max_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            strict: false,
            block_bytes: buffer::BLOCK_BYTES,
            max_bytes: crate::limits::EXPANDED_BYTES,
        }
    }
}

/// One stream of text being read.
pub(crate) struct Source<'r> {
    pub path: Arc<str>,
    pub settings: Settings,
    pub log: Log,
    buffer: Buffer<'r>,
    losses: Losses,
    /// The document was cut off or lost its structure, so nothing more can be read from it.
    is_broken: bool,
}

impl<'r> Source<'r> {
    pub(crate) fn new(path: &Arc<str>, reader: impl Read + 'r, settings: Settings) -> Self {
        let mut log = Log::default();
        let buffer = unwrap::unwrapped(Buffer::new(reader, settings.block_bytes), path, &mut log);
        let losses = Losses::default();
        Self { path: path.clone(), settings, log, buffer, losses, is_broken: false }
    }

    /// Reads text that a record of this source holds, and takes over what that reading logs.
    pub(crate) fn nested<T>(&mut self, text: impl Read, read: impl FnOnce(&mut Source) -> T) -> T {
        let mut inner = Source::new(&self.path, text, self.settings);
        let value = read(&mut inner);
        self.log.append(inner.finish());
        value
    }

    /// The unread text that is at hand.
    pub(crate) fn head(&self) -> &[u8] {
        self.buffer.window()
    }

    /// The rest of the source, for a format that is not cut into JSON records.
    pub(crate) fn text(&mut self) -> impl BufRead {
        &mut self.buffer
    }

    /// Where the reading stands.
    pub(crate) fn place(&self) -> Place {
        Place::at(&self.path, self.buffer.line(), 0)
    }

    /// Reads to the end, where a container checks its CRC, and sums up what was lost.
    pub(crate) fn finish(mut self) -> Log {
        self.buffer.drain();
        self.losses.report(&self.path, &mut self.log);
        self.log
    }
}

/// One JSON value of a source. Its brackets and strings balance; nothing more is known yet.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub bytes: &'a [u8],
    path: &'a Arc<str>,
    line: u64,
    /// Its position in its array, from 1, or 0 for a line.
    item: u64,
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

    /// Gives the record to a dialect. Bytes that are not UTF-8 cost themselves, not the record.
    fn offer(self, strict: bool, losses: &mut Losses, take: &mut impl Take) -> Result<(), Flaw> {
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

trait Take: FnMut(Record) -> Result<(), Flaw> {}
impl<F: FnMut(Record) -> Result<(), Flaw>> Take for F {}

/// Gathers the records of one block, on one thread. If it fails, it must have kept nothing.
pub(crate) trait Collect<C>: Fn(&mut C, Record) -> Result<(), Flaw> + Sync {}
impl<C, F: Fn(&mut C, Record) -> Result<(), Flaw> + Sync> Collect<C> for F {}

/// Turns one record into a value, or into nothing if it does not matter.
pub(crate) trait Map<T>: Fn(Record) -> Result<Option<T>, Flaw> + Sync {}
impl<T, F: Fn(Record) -> Result<Option<T>, Flaw> + Sync> Map<T> for F {}

fn collect_mapped<T>(map: impl Map<T>) -> impl Collect<Vec<T>> {
    move |values: &mut Vec<T>, record: Record| map(record).map(|value| values.extend(value))
}
