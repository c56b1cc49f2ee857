//! The limits on one input file, shared by all the threads that read it.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Seek};
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use flate2::bufread::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::compressed::{gunzip, unzstd};
use super::shared::Shared;
use crate::error::Refusal;
use crate::limits::{
    ARCHIVE_DEPTH, BEYOND_RATIO_BYTES, DEFLATE_RATIO, ENTRIES, HELD_BYTES, ZSTD_RATIO,
};
use crate::words::size;

/// The file itself, and a compression and an archive at each level of nesting, and one more.
const LAYERS: usize = 2 * ARCHIVE_DEPTH + 2;

pub(crate) struct Budget {
    max_bytes: u64,
    /// Bytes are counted for each layer apart, so that a tar inside a gzip does not count twice.
    bytes: [AtomicU64; LAYERS],
    beyond_ratio: AtomicU64,
    entries: AtomicU64,
    path_bytes: AtomicU64,
    refusal: OnceLock<Refusal>,
}

impl Budget {
    pub(crate) fn new(max_bytes: u64) -> Self {
        Self {
            max_bytes,
            bytes: Default::default(),
            beyond_ratio: 0.into(),
            entries: 0.into(),
            path_bytes: 0.into(),
            refusal: OnceLock::new(),
        }
    }

    pub(crate) fn refuse(&self, refusal: Refusal) {
        let _ = self.refusal.set(refusal);
    }

    pub(crate) fn is_refused(&self) -> bool {
        self.refusal.get().is_some()
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.refusal.get().cloned()
    }

    /// Checks a size that is known or claimed before the bytes are read.
    pub(crate) fn declare(&self, bytes: u64) {
        if bytes > self.max_bytes {
            self.refuse(Refusal::too_large(self.max_bytes));
        }
    }

    /// Checks the sizes that a zip's index gives. The zip library stops each entry at its stated
    /// size.
    pub(crate) fn declare_zip<R: Read + Seek>(&self, archive: &ZipArchive<R>, zip_bytes: u64) {
        self.count_entries(archive.len() as u64);
        // `decompressed_size` gives up on a streamed zip, though its index has the sizes too.
        let entries = || (0..archive.len()).flat_map(|at| archive.by_index_data(at));
        let expanded = entries().map(|entry| entry.size()).fold(0, u64::saturating_add);
        self.declare(expanded);
        let has_zstd = entries().any(|entry| entry.compression() == CompressionMethod::Zstd);
        let ratio = if has_zstd { ZSTD_RATIO } else { DEFLATE_RATIO };
        self.count_beyond_ratio(expanded.saturating_sub(zip_bytes.saturating_mul(ratio)), ratio);
    }

    /// A zip's index is at its end, so a zip that is not seekable is read into memory.
    pub(crate) fn hold_zip(&self, reader: &mut dyn Read) -> Option<Shared> {
        let mut bytes = Vec::new();
        let _ = reader.take(HELD_BYTES as u64 + 1).read_to_end(&mut bytes);
        if bytes.len() > HELD_BYTES {
            self.refuse(Refusal::new(
                format!("a piped or nested zip is larger than {}", size(HELD_BYTES as u64)),
                "save that zip as a file of its own, and pass its path",
            ));
            return None;
        }
        Some(Shared::memory(bytes))
    }

    fn count_beyond_ratio(&self, bytes: u64, ratio: u64) {
        if self.beyond_ratio.fetch_add(bytes, Relaxed).saturating_add(bytes) > BEYOND_RATIO_BYTES {
            self.refuse(Refusal::new(
                format!(
                    "it expands to more than {ratio} times its size, as a decompression bomb does"
                ),
                "if you trust the file, unpack it and pass what is inside",
            ));
        }
    }

    pub(crate) fn gunzip<R: Read>(&self, bytes: R) -> impl Read + use<'_, R> {
        let bytes = Counted::new(bytes);
        self.expansion(DEFLATE_RATIO, bytes.count.clone(), gunzip(bytes))
    }

    pub(crate) fn unzstd<R: Read>(&self, bytes: R) -> io::Result<impl Read + use<'_, R>> {
        let bytes = Counted::new(bytes);
        Ok(self.expansion(ZSTD_RATIO, bytes.count.clone(), unzstd(bytes)?))
    }

    /// Takes no more of `bytes` than the deflated data.
    pub(super) fn inflate<R: BufRead>(&self, bytes: R) -> impl Read + use<'_, R> {
        let bytes = Counted::new(bytes);
        self.expansion(DEFLATE_RATIO, bytes.count.clone(), DeflateDecoder::new(bytes))
    }

    fn expansion<D>(&self, ratio: u64, taken: Rc<Cell<u64>>, decoder: D) -> Expansion<'_, D> {
        Expansion { budget: self, ratio, taken, given: 0, beyond: 0, decoder }
    }

    pub(crate) fn count_entries(&self, entries: u64) {
        if self.entries.fetch_add(entries, Relaxed) + entries > ENTRIES {
            self.refuse(Refusal::new(
                format!("it has more than {ENTRIES} entries"),
                "unpack it, and pass the folder or only the recordings",
            ));
        }
    }

    /// Every entry's path is held, and a long one compresses to nearly nothing.
    pub(crate) fn count_path(&self, path: &str) {
        if self.path_bytes.fetch_add(path.len() as u64, Relaxed) > HELD_BYTES as u64 {
            self.refuse(Refusal::new(
                format!("the names of its entries take more than {}", size(HELD_BYTES as u64)),
                "unpack it, and pass the folder or only the recordings",
            ));
        }
    }

    /// Counts the bytes that really come out of `reader`, and fails it once the file is refused.
    pub(crate) fn meter<R: Read>(&self, layer: usize, reader: R) -> Meter<'_, R> {
        Meter { budget: self, total: &self.bytes[layer.min(LAYERS - 1)], reader }
    }
}

pub(crate) struct Meter<'a, R> {
    budget: &'a Budget,
    total: &'a AtomicU64,
    reader: R,
}

impl<R: Read> Read for Meter<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.budget.is_refused() {
            return Err(io::Error::other("the file is past a limit"));
        }
        let read = self.reader.read(buffer)?;
        self.budget.declare(self.total.fetch_add(read as u64, Relaxed) + read as u64);
        Ok(read)
    }
}

/// A decoder that compares its output with its input as it goes, so that a compression bomb is
/// detected early.
struct Expansion<'a, D> {
    budget: &'a Budget,
    ratio: u64,
    taken: Rc<Cell<u64>>,
    given: u64,
    /// The most that it has been beyond its ratio.
    beyond: u64,
    decoder: D,
}

impl<D: Read> Read for Expansion<'_, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer)?;
        self.given += read as u64;
        let allowed = self.taken.get().saturating_mul(self.ratio).saturating_add(self.beyond);
        if let further @ 1.. = self.given.saturating_sub(allowed) {
            self.beyond += further;
            self.budget.count_beyond_ratio(further, self.ratio);
        }
        Ok(read)
    }
}

/// A reader whose count can be seen while a decoder owns it.
struct Counted<R> {
    reader: R,
    count: Rc<Cell<u64>>,
}

impl<R> Counted<R> {
    fn new(reader: R) -> Self {
        Self { reader, count: Rc::default() }
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&read| self.count.update(|count| count + read as u64))
    }
}

impl<R: BufRead> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.count.update(|count| count + bytes as u64);
        self.reader.consume(bytes);
    }
}
