//! Takes off what wraps every line of a recording: a job log's timestamps, or a Markdown fence.
//!
//! Lines are emptied, never removed, so that line numbers stay those of the file.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::buffer::Buffer;
use super::starts::record_starts;
use crate::log::Log;
use crate::matching::starts_with_shape;

/// How much text is looked at for wrapping, and the most of one line that is held at once.
const PIECE: usize = 64 << 10;

/// Returns `buffer` itself unless its first lines are wrapped, so plain files pay nothing.
pub(super) fn unwrapped<'r>(mut buffer: Buffer<'r>, path: &str, log: &mut Log) -> Buffer<'r> {
    pass_leading_nuls(&mut buffer);
    let head = &buffer.window()[..buffer.window().len().min(PIECE)];
    let is_stamped = line_starts(head).take(100).any(|at| timestamp_length(&head[at..]).is_some());
    let is_fenced = is_fenced(head);
    if !is_stamped && !is_fenced {
        return buffer;
    }
    if is_fenced {
        log.note(path, "only the text inside its Markdown code fences was read");
    }
    let block_bytes = buffer.block_bytes();
    let unwrapper = Unwrapper {
        reader: BufReader::with_capacity(PIECE, buffer.into_reader()),
        piece: Cursor::default(),
        at_line_start: true,
        in_fence: is_fenced.then_some(false),
    };
    Buffer::new(unwrapper, block_bytes)
}

/// Whether a Markdown code fence opens before the first record of `text`.
pub(crate) fn is_fenced(text: &[u8]) -> bool {
    let first_record = record_starts(text).next().unwrap_or(0);
    line_starts(text).take_while(|&at| at < first_record).any(|at| is_fence(&text[at..]))
}

fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1))
}

/// A log that was truncated under its writer starts with as many NULs as it had bytes. A few stay,
/// to be reported.
fn pass_leading_nuls(buffer: &mut Buffer) {
    const KEPT: usize = 8;
    loop {
        buffer.fill_to(PIECE);
        match buffer.window().iter().take_while(|&&byte| byte == 0).count() {
            ..=KEPT => return,
            nuls => buffer.advance(nuls - KEPT),
        }
    }
}

struct Unwrapper<R> {
    reader: R,
    piece: Cursor<Vec<u8>>,
    at_line_start: bool,
    /// `None` if the file is not Markdown.
    in_fence: Option<bool>,
}

impl<R: BufRead> Read for Unwrapper<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty() {
            let piece = self.piece.get_mut();
            piece.clear();
            if self.reader.by_ref().take(PIECE as u64).read_until(b'\n', piece)? == 0 {
                return Ok(0);
            }
            let ends_line = piece.ends_with(b"\n");
            let starts_line = std::mem::replace(&mut self.at_line_start, ends_line);
            let mut dropped = timestamp_length(piece).filter(|_| starts_line).unwrap_or(0);
            if let Some(in_fence) = &mut self.in_fence {
                let toggles = starts_line && is_fence(&piece[dropped..]);
                *in_fence ^= toggles;
                if toggles || !*in_fence {
                    dropped = piece.len() - usize::from(ends_line);
                }
            }
            self.piece.set_position(dropped as u64);
        }
        self.piece.read(out)
    }
}

fn is_fence(line: &[u8]) -> bool {
    let mark = &line[line.iter().take_while(|&&byte| byte == b' ').count()..];
    mark.starts_with(b"```") || mark.starts_with(b"~~~")
}

/// The length of `2026-05-04T10:00:00.1234567Z `, with the job and step that `gh` puts before it.
fn timestamp_length(line: &[u8]) -> Option<usize> {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00";
    let stamp_at = |start: usize| {
        let text = line[start..].strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line[start..]);
        let rest = text.get(SHAPE.len()..).filter(|_| starts_with_shape(text, SHAPE))?;
        let fraction = rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.');
        let rest = rest[fraction.count()..].strip_prefix(b"Z")?;
        Some(line.len() - rest.strip_prefix(b" ").unwrap_or(rest).len())
    };
    stamp_at(0).or_else(|| {
        let columns = line.iter().take(512).take_while(|byte| !b"\n{".contains(byte)).enumerate();
        let (second_tab, _) = columns.filter(|(_, byte)| **byte == b'\t').nth(1)?;
        stamp_at(second_tab + 1)
    })
}
