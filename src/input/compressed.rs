//! Decoders that accept what the `gzip` and `zstd` commands write and read.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

/// The largest window that `zstd --long` can choose. The library stops at 128 MiB unless told.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

pub(super) fn unzstd(bytes: impl Read) -> io::Result<impl Read> {
    let mut decoder = zstd::Decoder::new(bytes)?;
    decoder.window_log_max(ZSTD_WINDOW_LOG)?;
    Ok(decoder)
}

/// The size that a zstd frame at `head` declares. One made from a pipe, like a gzip, has none.
pub(super) fn declared_size(head: &[u8]) -> Option<u64> {
    zstd::zstd_safe::get_frame_content_size(head).ok().flatten()
}

/// Every member of a gzip. `MultiGzDecoder` would take padding behind one for a broken next one.
pub(super) fn gunzip(bytes: impl Read) -> impl Read {
    Members(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, bytes))))
}

struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            self.0 = match after_padding(member.get_mut())? {
                None => None,
                Some(0x1F) => self.0.take().map(|member| GzDecoder::new(member.into_inner())),
                Some(_) => return Err(io::Error::other("other bytes follow the gzip data")),
            };
        }
        Ok(0)
    }
}

/// Skips NULs and white space, and returns the next byte without consuming it.
fn after_padding(reader: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        let bytes = reader.fill_buf()?;
        let padding = bytes.iter().take_while(|b| **b == 0 || b.is_ascii_whitespace()).count();
        if padding == 0 {
            return Ok(bytes.first().copied());
        }
        reader.consume(padding);
    }
}
