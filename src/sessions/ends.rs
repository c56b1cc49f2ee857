//! Looks for one fact near the start or the end of a file, and reads no more than that takes.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::input;
use crate::json::Peek;
use crate::limits::EXPANDED_BYTES;

/// How much is looked at, if less did not have the fact. A record with an image takes megabytes.
const WINDOWS: [u64; 5] = [4 << 10, 32 << 10, 256 << 10, 2 << 20, 16 << 20];

/// What `find` gives for the shortest start of the file's text for which it gives anything.
pub(super) fn in_head<T: Send>(path: &Path, find: impl Fn(&[u8]) -> Option<T> + Sync) -> Option<T> {
    in_text(path, |text| {
        let mut head = Vec::new();
        for window in WINDOWS {
            let more = window - head.len() as u64;
            head.reserve(more as usize);
            let read = text.take(more).read_to_end(&mut head).ok()?;
            match find(&head) {
                None if read as u64 == more => {}
                found => return found,
            }
        }
        None
    })
}

/// The same for its end, which may begin in the middle of a line.
pub(super) fn in_tail<T: Send>(path: &Path, find: impl Fn(&[u8]) -> Option<T> + Sync) -> Option<T> {
    if path.extension().is_some_and(|extension| extension == "zst") {
        return in_text(path, |text| find(&last_bytes(text)));
    }
    let length = path.metadata().ok().filter(Metadata::is_file)?.len();
    let mut file = File::open(path).ok()?;
    for window in WINDOWS {
        let mut tail = vec![0; window.min(length) as usize];
        file.seek(SeekFrom::Start(length.saturating_sub(window))).ok()?;
        file.read_exact(&mut tail).ok()?;
        match find(&tail) {
            None if window < length => {}
            found => return found,
        }
    }
    None
}

/// The first text that `key` has, at any depth.
pub(super) fn first_value(path: &Path, key: &str) -> Option<String> {
    in_head(path, |head| value(head, key))
}

pub(super) fn value_in_first_line(path: &Path, key: &str) -> Option<String> {
    in_head(path, |head| match memchr::memchr(b'\n', head) {
        Some(end) => Some(value(&head[..end], key)),
        None => value(head, key).map(Some),
    })?
}

/// What follows the key that stands in `text` up to `end`, unless it is no key.
pub(super) fn member_value(text: &[u8], end: usize) -> Option<Peek<'_>> {
    text[end..].trim_ascii_start().strip_prefix(b":").map(Peek::new)
}

fn value(text: &[u8], key: &str) -> Option<String> {
    let key = format!("\"{key}\"");
    memchr::memmem::find_iter(text, &key)
        .find_map(|at| serde_json::from_slice(member_value(text, at + key.len())?.bytes()).ok())
}

fn in_text<T: Send>(path: &Path, read: impl Fn(&mut dyn Read) -> Option<T> + Sync) -> Option<T> {
    let opened = input::open(regular(path)?, "", EXPANDED_BYTES, &|_, text| read(text)).1.ok()?;
    opened.streams.into_iter().find_map(|(_, found)| found)
}

/// Opening a pipe would wait for its writer.
fn regular(path: &Path) -> Option<&Path> {
    path.is_file().then_some(path)
}

/// Compressed text has to be read through.
fn last_bytes(text: &mut dyn Read) -> Vec<u8> {
    let (most, mut tail) = (WINDOWS[WINDOWS.len() - 1], Vec::new());
    while text.take(most).read_to_end(&mut tail).is_ok_and(|read| read > 0) {
        tail.drain(..tail.len().saturating_sub(most as usize));
    }
    tail
}
