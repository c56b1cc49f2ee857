//! Text encodings.

use std::io::Read;

/// Text as UTF-8, whatever its byte-order mark says.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
