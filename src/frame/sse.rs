//! Cuts a server-sent event stream into frames, each as soon as its last line has arrived.
//!
//! The stream may be a capture with HTTP header blocks in it. Only their status is given out, so
//! nothing that reads from here can leak a header.

use std::collections::VecDeque;
use std::io::{self, BufRead};

use memchr::memmem::rfind;

use super::starts::{content_start, starts_document};
use crate::limits::HELD_BYTES;

/// How near to the end of a torn line the first line of the next capture is looked for.
const SEAM_BYTES: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// An HTTP response begins, with this status.
    Status(u16),
    Frame(Frame),
    /// A line that is no part of a frame, such as one of a refusal's body.
    Text(Vec<u8>),
    /// A frame or line that was passed over for its size.
    TooLarge,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub name: String,
    /// Its data lines, trimmed and joined by line feeds.
    pub data: Vec<u8>,
    /// A blank line ended it. Otherwise it may be cut off.
    pub is_finished: bool,
}

/// The parts of a stream, each with the line on which it starts.
pub(crate) struct Parts<R> {
    reader: R,
    max_bytes: usize,
    is_mending: bool,
    line: u64,
    /// The last line ended in a CR, so an LF that comes next belongs to it.
    follows_return: bool,
    in_headers: bool,
    is_at_end: bool,
    draft: Option<Draft>,
    ready: VecDeque<(u64, Part)>,
}

/// A frame that has not ended yet.
#[derive(Default)]
struct Draft {
    line: u64,
    name: Option<String>,
    data: Option<Vec<u8>>,
    /// A second name, after the data: this frame's, unless more data shows that another has begun.
    late_name: Option<(u64, String)>,
    is_too_large: bool,
}

impl<R: BufRead> Parts<R> {
    /// Reads as a client does: only an empty line ends a frame.
    pub(crate) fn new(reader: R) -> Self {
        Self {
            reader,
            max_bytes: HELD_BYTES,
            is_mending: false,
            line: 0,
            follows_return: false,
            in_headers: false,
            is_at_end: false,
            draft: None,
            ready: VecDeque::new(),
        }
    }

    /// Also reads what saving does to a stream: indentation, lost blank lines, and a capture
    /// appended to one that stops in mid-line.
    pub(crate) fn mending(reader: R) -> Self {
        Self { is_mending: true, ..Self::new(reader) }
    }

    /// The text up to the next LF, CRLF or lone CR. `None` if it is past the limit.
    fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (mut line, mut follows_return) = (Some(Vec::new()), self.follows_return);
        // The LF is not waited for until now, so that a frame that ends in a CR is given at once.
        if follows_return && self.fill()?.starts_with(b"\n") {
            self.reader.consume(1);
            follows_return = false;
        }
        let end = loop {
            let max_bytes = self.max_bytes;
            let bytes = self.fill()?;
            let length = memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
            line.take_if(|line| line.len() + length >= max_bytes);
            line.iter_mut().for_each(|line| line.extend_from_slice(&bytes[..length]));
            let end = bytes.get(length).copied();
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() || length == 0 {
                break end;
            }
        };
        (self.follows_return, self.is_at_end) = (end == Some(b'\r'), end.is_none());
        // Saving a CRLF stream as Windows text doubles each CR, which makes no blank line.
        let is_doubled = follows_return && self.follows_return && line.as_deref() == Some(b"");
        if is_doubled && self.is_mending && self.fill()?.starts_with(b"\n") {
            // That call starts at the LF, so it does not come here again.
            return self.next_line();
        }
        Ok(line)
    }

    fn fill(&mut self) -> io::Result<&[u8]> {
        loop {
            match self.reader.fill_buf() {
                Ok([]) => return Ok(&[]),
                Ok(_) => return self.reader.fill_buf(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn read_line(&mut self) -> io::Result<()> {
        self.line += 1;
        let Some(line) = self.next_line()? else {
            self.draft().is_too_large = true;
            return Ok(());
        };
        let text = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line);
        let text = if self.is_mending { text.trim_ascii() } else { text };
        if let Some(split) = self.is_mending.then(|| next_capture_start(text)).flatten() {
            self.take(&text[..split]);
            self.end_frame(false);
            self.take(&text[split..]);
        } else if !(self.is_at_end && text.is_empty()) {
            self.take(text);
        }
        Ok(())
    }

    fn take(&mut self, line: &[u8]) {
        if let Some(status) = status_of(line) {
            self.end_frame(false);
            self.in_headers = true;
            return self.ready.push_back((self.line, Part::Status(status)));
        } else if self.in_headers {
            // `curl -v` marks the line that ends the headers, as it does each of them.
            self.in_headers = !matches!(line, b"" | b"<");
            if !(self.is_mending && (line.starts_with(b"event:") || starts_json(line))) {
                return;
            }
            self.in_headers = false;
        }
        if let Some(name) = line.strip_prefix(b"event:") {
            self.name(String::from_utf8_lossy(name.trim_ascii()).into_owned());
        } else if let Some(data) = line.strip_prefix(b"data:") {
            self.data(data.trim_ascii());
        } else if line.is_empty() {
            self.end_frame(true);
        } else if ![&b":"[..], b"id:", b"retry:"].iter().any(|field| line.starts_with(field)) {
            self.ready.push_back((self.line, Part::Text(line.to_vec())));
        }
    }

    fn draft(&mut self) -> &mut Draft {
        self.draft.get_or_insert_with(|| Draft { line: self.line, ..Draft::default() })
    }

    fn name(&mut self, name: String) {
        let line = self.line;
        match self.draft() {
            Draft { name: Some(_), data: Some(_), late_name, .. } => {
                *late_name = Some((line, name))
            }
            draft => draft.name = Some(name),
        }
    }

    fn data(&mut self, more: &[u8]) {
        if let Some(draft) = self.draft.as_mut().filter(|_| self.is_mending) {
            let next = draft.late_name.take();
            // No JSON value has an opening bracket right after a closing one.
            let is_closed = matches!(draft.data.as_deref(), Some([.., b'}' | b']']));
            if next.is_some() || (is_closed && matches!(more, [b'{' | b'[', ..])) {
                self.end_frame(false);
                self.draft =
                    next.map(|(line, name)| Draft { line, name: Some(name), ..Draft::default() });
            }
        }
        let max_bytes = self.max_bytes;
        let draft = self.draft();
        match &mut draft.data {
            None => draft.data = Some(more.to_vec()),
            Some(data) if data.len() + more.len() >= max_bytes => draft.is_too_large = true,
            Some(data) => {
                data.push(b'\n');
                data.extend_from_slice(more);
            }
        }
    }

    fn end_frame(&mut self, is_finished: bool) {
        let Some(Draft { line, name, data, late_name, is_too_large }) = self.draft.take() else {
            return;
        };
        if is_too_large {
            self.ready.push_back((line, Part::TooLarge));
        } else if data.is_some() || !is_finished {
            let name = late_name.map(|(_, name)| name).or(name).unwrap_or_else(|| "message".into());
            let frame = Frame { name, data: data.unwrap_or_default(), is_finished };
            self.ready.push_back((line, Part::Frame(frame)));
        }
    }
}

impl<R: BufRead> Iterator for Parts<R> {
    type Item = io::Result<(u64, Part)>;

    /// A failed read ends the stream: the frame that it cut off follows the error.
    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.is_at_end {
            if let Err(error) = self.read_line() {
                self.is_at_end = true;
                return Some(Err(error));
            }
        }
        if self.is_at_end {
            self.end_frame(false);
        }
        self.ready.pop_front().map(Ok)
    }
}

/// The status in a line such as `HTTP/1.1 200 OK`, `HTTP/2 503` or `curl -v`'s `< HTTP/2 200`.
pub(crate) fn status_of(line: &[u8]) -> Option<u16> {
    let rest = line.strip_prefix(b"< ").unwrap_or(line).strip_prefix(b"HTTP/")?;
    let mut words = str::from_utf8(rest).ok()?.split_ascii_whitespace();
    words.next()?.parse::<f32>().ok()?;
    words.next()?.parse().ok().filter(|status| (100..1000).contains(status))
}

fn starts_json(line: &[u8]) -> bool {
    starts_document(&line[content_start(line)..])
}

/// Where the first line of another capture begins within `line`. No line of JSON ends like one.
fn next_capture_start(line: &[u8]) -> Option<usize> {
    let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b" :/.-".contains(byte);
    let start = line.len() - line.iter().rev().take(SEAM_BYTES).take_while(is_plain).count();
    let tail = &line[start..];
    let status = rfind(tail, b"HTTP/").filter(|&at| status_of(&tail[at..]).is_some());
    let split = start + status.or_else(|| rfind(tail, b"event: "))?;
    // In a comment or a header, such words are only a mention.
    let torn = &line[..split];
    let is_body = starts_json(torn) || torn.ends_with(b">");
    (is_body || (status.is_some() && !torn.contains(&b':') && !matches!(torn, b"" | b"< ")))
        .then_some(split)
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Each part as `line name data`, with `…` after an unfinished frame.
    fn shown(parts: Parts<impl BufRead>) -> Vec<String> {
        let show = |(line, part)| match part {
            Part::Frame(Frame { name, data, is_finished }) => {
                let end = if is_finished { "" } else { "…" };
                format!("{line} {name} {}{end}", String::from_utf8_lossy(&data))
            }
            Part::Text(text) => format!("{line} text {}", String::from_utf8_lossy(&text)),
            other => format!("{line} {other:?}"),
        };
        parts.map(Result::unwrap).map(show).collect()
    }

    #[test]
    fn fields_make_frames_and_headers_make_nothing() {
        let stream = "\u{FEFF}HTTP/2 200\r\ndata: header\r\n\r\n: hi\nevent: a\ndata: 1\nid: 7\n\
                      event:b \ndata:2\r\n\r\nevent: empty\n\ndata: last\n";
        let expected = ["1 Status(200)", "5 b 1\n2", "13 message last…"];
        assert_eq!(shown(Parts::new(stream.as_bytes())), expected);
    }

    #[test]
    fn every_kind_of_line_end_gives_the_same_frames() {
        let (stream, expected) =
            ("event: a\ndata: 1\n\n: hi\ndata: 2\n\n", ["1 a 1", "5 message 2"]);
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(shown(Parts::new(stream.replace('\n', end).as_bytes())), expected);
        }
        for end in ["\n", "\r\n", "\r", "\r\r\n"] {
            assert_eq!(shown(Parts::mending(stream.replace('\n', end).as_bytes())), expected);
        }
    }

    #[test]
    fn mending_parts_captures_that_ran_together() {
        let stream = "data: {\"cuHTTP/1.1 429 Slow\nx: y\n\n{\"a\":1}event: a\ndata: {}\n\
                      event: b\n  data: []\ndata: {}\n\n: was HTTP/1.1 200 OK\n";
        let expected = [
            "1 message {\"cu…",
            "1 Status(429)",
            "4 text {\"a\":1}",
            "4 a {}…",
            "6 b []…",
            "8 message {}",
        ];
        assert_eq!(shown(Parts::mending(stream.as_bytes())), expected);
    }

    #[test]
    fn a_frame_past_the_limit_costs_only_itself() {
        let (long, many) = ("x".repeat(40), "data: 12345678\n".repeat(3));
        let stream = format!("data: {long}\n\n{many}\ndata: ok\n\n");
        let parts = Parts { max_bytes: 20, ..Parts::new(stream.as_bytes()) };
        assert_eq!(shown(parts), ["1 TooLarge", "3 TooLarge", "7 message ok"]);
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn where_the_stream_is_split_means_nothing(
            stream in "(data: |event: |HTTP/2 200|\n|\n\n|\r\n|\r|é|😀|\\{\"|\\}|:){0,40}",
            chunk in 1..9usize,
        ) {
            let chunked = || BufReader::with_capacity(chunk, stream.as_bytes());
            prop_assert_eq!(shown(Parts::new(chunked())), shown(Parts::new(stream.as_bytes())));
            prop_assert_eq!(
                shown(Parts::mending(chunked())),
                shown(Parts::mending(stream.as_bytes()))
            );
        }
    }
}
