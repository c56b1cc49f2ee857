//! Takes off what wraps the lines of a recording, as they stream by.
//!
//! Lines are emptied, never removed, so that line numbers stay those of the file.

use std::io::{self, BufRead, BufReader, Cursor, Read};

/// The most of one line that is held at once.
const PIECE: usize = 64 << 10;

/// What is kept of one line.
#[derive(Clone, Copy, Default)]
pub(super) struct Kept {
    /// Where its own text starts. `None` if none of it is kept.
    pub from: Option<usize>,
    /// A logger broke one line into several, and this is not the first of them.
    pub continues: bool,
    /// The same, and this is not the last.
    pub is_continued: bool,
}

/// `judge` sees the start of each line.
pub(super) fn unwrapped(text: impl Read, judge: impl FnMut(&[u8]) -> Kept) -> impl Read {
    Unwrapper {
        reader: BufReader::with_capacity(PIECE, text),
        judge,
        piece: Vec::new(),
        ready: Cursor::default(),
        line: Kept::default(),
        at_line_start: true,
        owed_line_feeds: 0,
    }
}

struct Unwrapper<R, J> {
    reader: R,
    judge: J,
    piece: Vec<u8>,
    ready: Cursor<Vec<u8>>,
    line: Kept,
    at_line_start: bool,
    /// They are held back until a line comes that continues no other.
    owed_line_feeds: usize,
}

impl<R: BufRead, J: FnMut(&[u8]) -> Kept> Unwrapper<R, J> {
    /// False once there is nothing left.
    fn unwrap_piece(&mut self) -> io::Result<bool> {
        self.ready.set_position(0);
        let ready = self.ready.get_mut();
        ready.clear();
        self.piece.clear();
        if self.reader.by_ref().take(PIECE as u64).read_until(b'\n', &mut self.piece)? == 0 {
            ready.resize(std::mem::take(&mut self.owed_line_feeds), b'\n');
            return Ok(!ready.is_empty());
        }
        let whole_line = self.piece.strip_suffix(b"\n");
        let text = whole_line.map_or(&*self.piece, |it| it.strip_suffix(b"\r").unwrap_or(it));
        let mut from = self.line.from.map(|_| 0);
        if std::mem::replace(&mut self.at_line_start, whole_line.is_some()) {
            let previous = std::mem::replace(&mut self.line, (self.judge)(text));
            if !previous.is_continued && !self.line.continues {
                ready.resize(std::mem::take(&mut self.owed_line_feeds), b'\n');
            }
            from = self.line.from;
        }
        ready.extend_from_slice(&text[from.unwrap_or(text.len())..]);
        self.owed_line_feeds += usize::from(whole_line.is_some());
        Ok(true)
    }
}

impl<R: BufRead, J: FnMut(&[u8]) -> Kept> Read for Unwrapper<R, J> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && self.unwrap_piece()? {}
        self.ready.read(out)
    }
}
