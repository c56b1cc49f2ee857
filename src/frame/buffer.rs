//! A sliding window over a stream, in blocks that are reused and can be handed to another thread.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::limits::HELD_BYTES;

/// Small enough to stay in a core's cache between being read, searched and skimmed.
pub(super) const BLOCK_BYTES: usize = 256 << 10;
/// Read text that stays at hand, so that a search can see the key before what it found.
const HISTORY: usize = 2 << 10;

pub(super) struct Buffer<'r> {
    reader: Box<dyn Read + 'r>,
    block: Block,
    block_bytes: usize,
    is_at_end: bool,
    /// Bytes consumed so far.
    offset: u64,
}

/// A run of a stream's bytes.
pub(super) struct Block {
    storage: Storage,
    range: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: u64,
}

impl Block {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.storage.0[self.range.clone()]
    }

    fn copy_of(bytes: &[u8], line: u64, block_bytes: usize) -> Self {
        let mut storage = Storage::new(block_bytes.max(bytes.len()));
        storage.0[..bytes.len()].copy_from_slice(bytes);
        Self { storage, range: 0..bytes.len(), line }
    }
}

impl<'r> Buffer<'r> {
    pub(super) fn new(reader: impl Read + 'r, block_bytes: usize) -> Self {
        let block = Block::copy_of(&[], 1, block_bytes);
        let reader = Box::new(reader);
        let mut buffer = Self { reader, block, block_bytes, is_at_end: false, offset: 0 };
        buffer.fill();
        buffer
    }

    /// The bytes that were read and not yet consumed.
    pub(super) fn window(&self) -> &[u8] {
        self.block.bytes()
    }

    /// The window with some consumed bytes before it, and where in them the window starts.
    pub(super) fn window_with_history(&self) -> (&[u8], usize) {
        (&self.block.storage.0[..self.block.range.end], self.block.range.start)
    }

    pub(super) fn line(&self) -> u64 {
        self.block.line
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether the window is all that is left.
    pub(super) fn is_at_end(&self) -> bool {
        self.is_at_end
    }

    /// Whether the window has reached the limit on what may be held.
    pub(super) fn is_full(&self) -> bool {
        self.window().len() > HELD_BYTES
    }

    /// Reads more. The storage doubles when the window fills most of it, so rescans stay linear.
    pub(super) fn fill(&mut self) -> bool {
        if self.is_at_end {
            return false;
        }
        let Block { storage: Storage(bytes), range, .. } = &mut self.block;
        let dropped = range.start.saturating_sub(HISTORY);
        bytes.copy_within(dropped..range.end, 0);
        *range = range.start - dropped..range.end - dropped;
        if range.end > bytes.len() / 2 {
            let doubled = (2 * range.end).min(HELD_BYTES + BLOCK_BYTES);
            bytes.resize(doubled.max(range.end + self.block_bytes), 0);
        }
        let before = range.end;
        while range.end < bytes.len() && !self.is_at_end {
            let read = self.reader.read(&mut bytes[range.end..]).unwrap_or(0);
            range.end += read;
            self.is_at_end = read == 0;
        }
        range.end > before
    }

    /// Reads until the window has `bytes`, or all that is left.
    pub(super) fn fill_to(&mut self, bytes: usize) {
        while self.window().len() < bytes && self.fill() {}
    }

    /// Consumes the first `bytes` of the window.
    pub(super) fn advance(&mut self, bytes: usize) {
        self.advance_lines(bytes, count_lines(&self.window()[..bytes]));
    }

    /// As [`Self::advance`], for bytes whose line feeds have been counted.
    pub(super) fn advance_lines(&mut self, bytes: usize, line_feeds: u64) {
        self.block.line += line_feeds;
        self.block.range.start += bytes;
        self.offset += bytes as u64;
    }

    /// Consumes the first `bytes` of the window and gives them away, copying the smaller side.
    pub(super) fn detach(&mut self, bytes: usize, line_feeds: u64) -> Block {
        let (range, line) = (self.block.range.start..self.block.range.start + bytes, self.line());
        self.advance_lines(bytes, line_feeds);
        if bytes < self.window().len() {
            return Block::copy_of(&self.block.storage.0[range], line, self.block_bytes);
        }
        let rest = Block::copy_of(self.window(), self.line(), self.block_bytes);
        Block { storage: std::mem::replace(&mut self.block, rest).storage, range, line }
    }

    /// Skips the rest of the line, however long.
    pub(super) fn skip_line(&mut self) {
        loop {
            let end = memchr::memchr(b'\n', self.window());
            self.advance(end.map_or(self.window().len(), |end| end + 1));
            if end.is_some() || !self.fill() {
                return;
            }
        }
    }

    pub(super) fn drain(&mut self) {
        self.block.range.start = self.block.range.end;
        while self.fill() {
            self.block.range.start = self.block.range.end;
        }
    }

    /// Passes everything that has not been consumed through `filter`.
    pub(super) fn filter<R: Read + 'r>(&mut self, filter: impl FnOnce(Box<dyn Read + 'r>) -> R) {
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader =
            Box::new(filter(Box::new(io::Cursor::new(self.window().to_vec()).chain(rest))));
        (self.block, self.is_at_end) = (Block::copy_of(&[], self.line(), self.block_bytes), false);
        self.fill();
    }

    /// Puts `text`, which starts on `line`, before the window.
    pub(super) fn put_back(&mut self, text: &[u8], line: u64) {
        self.block = Block::copy_of(&[text, self.window()].concat(), line, self.block_bytes);
    }
}

pub(super) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Initialised bytes. Those of the usual size are recycled: fresh pages cost more than a read.
struct Storage(Vec<u8>);

static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

impl Storage {
    fn new(len: usize) -> Self {
        let spare = || SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Self((len == BLOCK_BYTES).then(spare).flatten().unwrap_or_else(|| vec![0; len]))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.0.len() == BLOCK_BYTES {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).push(std::mem::take(&mut self.0));
        }
    }
}
