//! How the formats that go through serde are written and read.

use std::io::{self, Write};

use serde::de::DeserializeOwned;

use crate::frame::Record;
use crate::json::{Fidelity, Flaw};

/// Writes `value` indented, with a final line feed.
pub(crate) fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Reads one item of a list, and keeps its unpaired surrogates and large integers exact.
pub(super) fn read_item<T: DeserializeOwned>(record: Record) -> Result<Option<T>, Flaw> {
    record.parse_as(Fidelity::Verbatim).map(Some)
}
