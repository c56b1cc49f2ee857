//! The JSON files of a report. They have types of their own, so that a change to the model cannot
//! change a file.

pub(crate) mod analysis;
pub(crate) mod atif;
mod conversation;
pub(crate) mod manifest;

use std::io::{self, Write};

pub(crate) fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}
