//! The limits on one input file, shared by all the threads that read it.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Refusal;
use crate::limits::{ARCHIVE_DEPTH, ENTRIES, HELD_BYTES};
use crate::words::size;

/// The file itself, and a compression and an archive at each level of nesting, and one more.
const LAYERS: usize = 2 * ARCHIVE_DEPTH + 2;

pub(super) struct Budget {
    max_bytes: u64,
    /// Bytes are counted for each layer apart, so that a tar inside a gzip does not count twice.
    bytes: [AtomicU64; LAYERS],
    entries: AtomicU64,
    path_bytes: AtomicU64,
    refusal: OnceLock<Refusal>,
}

impl Budget {
    pub(super) fn new(max_bytes: u64) -> Self {
        Self {
            max_bytes,
            bytes: Default::default(),
            entries: 0.into(),
            path_bytes: 0.into(),
            refusal: OnceLock::new(),
        }
    }

    pub(super) fn refuse(&self, refusal: Refusal) {
        let _ = self.refusal.set(refusal);
    }

    pub(super) fn is_refused(&self) -> bool {
        self.refusal.get().is_some()
    }

    pub(super) fn into_refusal(self) -> Option<Refusal> {
        self.refusal.into_inner()
    }

    /// Checks a size that is known or claimed before the bytes are read.
    pub(super) fn declare(&self, bytes: u64) {
        if bytes > self.max_bytes {
            self.refuse(Refusal::too_large(self.max_bytes));
        }
    }

    pub(super) fn count_entries(&self, entries: u64) {
        if self.entries.fetch_add(entries, Relaxed) + entries > ENTRIES {
            self.refuse(Refusal::new(
                format!("it has more than {ENTRIES} entries"),
                "unpack it, and pass the folder or only the recordings",
            ));
        }
    }

    /// Every entry's path is held, and a long one compresses to nearly nothing.
    pub(super) fn count_path(&self, path: &str) {
        if self.path_bytes.fetch_add(path.len() as u64, Relaxed) > HELD_BYTES as u64 {
            self.refuse(Refusal::new(
                format!("the names of its entries take more than {}", size(HELD_BYTES as u64)),
                "unpack it, and pass the folder or only the recordings",
            ));
        }
    }

    /// Counts the bytes that really come out of `reader`, and fails it once the file is refused.
    pub(super) fn meter<R: Read>(&self, layer: usize, reader: R) -> Meter<'_, R> {
        Meter { budget: self, total: &self.bytes[layer.min(LAYERS - 1)], reader }
    }
}

pub(super) struct Meter<'a, R> {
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
