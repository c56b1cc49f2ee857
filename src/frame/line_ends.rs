//! Text whose lines end in a lone carriage return.

use std::io::{self, Read};

use super::Source;
use super::source::HEAD;

impl Source<'_> {
    /// If the first line ends in a lone CR, gives every line an LF in place of its own end. JSON has
    /// no raw CR in a string, so no record changes.
    pub(super) fn mend_line_ends(&mut self) {
        let head = &self.head()[..self.head().len().min(HEAD)];
        let up_to_feed = &head[..memchr::memchr(b'\n', head).unwrap_or(head.len())];
        if memchr::memchr(b'\r', up_to_feed.trim_ascii_end()).is_some() {
            self.buffer.filter(|text| LineFeeds { text, follows_return: false });
        }
    }
}

struct LineFeeds<R> {
    text: R,
    follows_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            if read == 0 {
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
    use crate::frame::Settings;

    #[test]
    fn only_text_that_begins_with_a_lone_return_changes() {
        for (text, expected) in [
            ("a\r\rb\r\nc\nd\r", "a\n\nb\nc\nd\n"),
            ("a\r\nb\rc", "a\r\nb\rc"),
            ("a\r\r\nb\r\r\n", "a\r\r\nb\r\r\n"),
        ] {
            let mut source = Source::of_file(&"a".into(), text.as_bytes(), Settings::default());
            assert_eq!(io::read_to_string(source.text()).unwrap(), expected);
        }
    }

    #[test]
    fn a_line_feed_belongs_to_the_return_of_an_earlier_read() {
        let text =
            LineFeeds { text: b"a\r".chain(&b"\n"[..]).chain(&b"b"[..]), follows_return: false };
        assert_eq!(io::read_to_string(text).unwrap(), "a\nb");
    }
}
