//! The internals that the targets in `tests/fuzz` reach. No other build has this module.

use crate::frame::{Record, Settings, Source};
use crate::json::{self, Skim, Value};
use crate::{Reader, dialect};

/// Where the first value ends, when the text arrives `piece` bytes at a time.
pub fn skim(text: &[u8], piece: usize) -> Option<usize> {
    let mut skim = Skim::default();
    text.chunks(piece).enumerate().find_map(|(at, bytes)| Some(at * piece + skim.advance(bytes)?))
}

/// A value as it is printed after a full parse.
pub fn respell(value: &[u8]) -> Option<String> {
    json::parse::<Value>(value).ok().map(|value| value.to_json().into_owned())
}

/// A reader with blocks of this size.
pub fn reader(block_bytes: usize) -> Reader {
    let mut reader = Reader::new();
    reader.settings.block_bytes = block_bytes;
    reader
}

/// Each record with its place, and then the warnings: read as lines, or as lists in documents.
pub fn frame(text: &[u8], block_bytes: usize, as_lines: bool) -> Vec<String> {
    let settings = Settings { block_bytes, ..Settings::default() };
    let mut source = Source::new(&"input".into(), text, settings);
    let describe = |record: Record| {
        Ok(Some(format!("{} {}", record.place(), String::from_utf8_lossy(record.bytes))))
    };
    let mut seen = if as_lines { source.map_lines(|_| true, describe) } else { Vec::new() };
    while source.next_document() {
        match source.peek().is_array() {
            true => seen.extend(source.map_items(describe)),
            false => source.members(|source, _| seen.extend(source.map_items(describe))),
        }
    }
    seen.extend(source.finish().warnings);
    seen
}

/// The text of a packed recording, unless it is refused.
pub fn expand(packed: &[u8], max_bytes: u64) -> Option<Vec<u8>> {
    let settings = Settings { max_bytes, ..Settings::default() };
    let mut source = Source::new(&"input".into(), packed, settings);
    let mut packed = dialect::agentfootprint::packed::Packed::default();
    source.members(|source, key| packed.hold(key, source));
    let mut text = Vec::new();
    std::io::copy(&mut packed.expand(&mut source).ok()?, &mut text).ok()?;
    Some(text)
}
