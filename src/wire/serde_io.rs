//! How the formats that go through serde are written and read.

use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde_json::ser::{Formatter, PrettyFormatter};

use crate::frame::Record;
use crate::json::{Fidelity, Flaw};

pub(super) const BUFFER_BYTES: usize = 128 << 10;

/// Writes `value` indented, with a final line feed.
pub(crate) fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(BUFFER_BYTES, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Writes `value` indented, as it stands `depth` levels into a document.
pub(super) fn write_nested(
    value: &impl serde::Serialize,
    depth: usize,
    out: impl Write,
) -> io::Result<()> {
    let mut formatter = PrettyFormatter::new();
    (0..depth).try_for_each(|_| formatter.begin_array(&mut io::sink()))?;
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, formatter))?)
}

/// As [`write_nested`], for a list whose items `write_item` writes.
pub(super) fn write_list<T, W: Write>(
    items: &[T],
    depth: usize,
    out: &mut W,
    mut write_item: impl FnMut(&T, &mut W) -> io::Result<()>,
) -> io::Result<()> {
    const LINE: &[u8] = b"\n                ";
    out.write_all(b"[")?;
    for (position, item) in items.iter().enumerate() {
        out.write_all(&LINE[..1 + 2 * (depth + 1)])?;
        write_item(item, out)?;
        out.write_all(if position + 1 < items.len() { b"," } else { &LINE[..1 + 2 * depth] })?;
    }
    out.write_all(b"]")
}

/// As [`write_nested`], for an object whose last `LISTS` members are empty lists. `write_list` is
/// given the number of each, and writes the real one in its place.
pub(super) fn write_with_lists<const LISTS: usize, W: Write>(
    object: &impl serde::Serialize,
    depth: usize,
    out: &mut W,
    mut write_list: impl FnMut(usize, &mut W) -> io::Result<()>,
) -> io::Result<()> {
    let mut text = Vec::with_capacity(1 << 10);
    write_nested(object, depth, &mut text)?;
    let mut from_end = (1..text.len()).rev().filter(|&at| text[at - 1..].starts_with(b"[]"));
    let lists: [_; LISTS] = std::array::from_fn(|_| from_end.next().expect("the list is there"));
    let mut written = 0;
    for (number, closer) in lists.into_iter().rev().enumerate() {
        out.write_all(&text[written..closer - 1])?;
        write_list(number, out)?;
        written = closer + 1;
    }
    out.write_all(&text[written..])
}

/// Reads one item of a list, and keeps its unpaired surrogates and large integers exact.
pub(super) fn read_item<T: DeserializeOwned>(record: Record) -> Result<Option<T>, Flaw> {
    record.parse_as(Fidelity::Verbatim).map(Some)
}
