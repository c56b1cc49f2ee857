//! Text whose lines end in a lone carriage return.

use std::io::{self, Cursor, Read};

/// How far the end of the first line is looked for.
const HEAD_BYTES: u64 = 64 << 10;

/// If the first line ends in a lone CR, gives every line an LF in place of its own end. JSON has no
/// raw CR in a string, so no record changes. Other text is passed on unseen.
pub(super) fn with_line_feeds(mut text: impl Read) -> impl Read {
    let mut head = Vec::new();
    let _ = text.by_ref().take(HEAD_BYTES).read_to_end(&mut head);
    let up_to_feed = &head[..memchr::memchr(b'\n', &head).unwrap_or(head.len())];
    let has_returns = memchr::memchr(b'\r', up_to_feed.trim_ascii_end()).is_some();
    LineFeeds { text: Cursor::new(head).chain(text), has_returns, follows_return: false }
}

struct LineFeeds<R> {
    text: R,
    has_returns: bool,
    follows_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            if !self.has_returns || read == 0 {
                return Ok(read);
            }
            let mut kept = 0;
            for at in 0..read {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.follows_return && byte == b'\n'));
                self.follows_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_begins_with_a_lone_return_changes() {
        for (text, expected) in [
            ("a\r\rb\r\nc\nd\r", "a\n\nb\nc\nd\n"),
            ("a\r\nb\rc", "a\r\nb\rc"),
            ("a\r\r\nb\r\r\n", "a\r\r\nb\r\r\n"),
        ] {
            assert_eq!(io::read_to_string(with_line_feeds(text.as_bytes())).unwrap(), expected);
            let (mut reader, mut byte) = (with_line_feeds(text.as_bytes()), [0]);
            let bytes = std::iter::from_fn(|| reader.read_exact(&mut byte).ok().map(|()| byte[0]));
            assert!(bytes.eq(expected.bytes()), "{text:?}");
        }
    }
}
