//! Finds the objects in a program's output by their indentation, since the text around them can
//! hold any bracket or quote.

use std::io::{BufRead, Read};

use crate::limits::HELD_BYTES;

pub(super) struct Object {
    /// From its opening brace, and without colours.
    pub text: String,
    pub line: u64,
    pub is_whole: bool,
    /// It had bytes that are not UTF-8.
    pub is_mended: bool,
}

pub(super) struct Objects<R> {
    reader: R,
    next_line: u64,
    open: Option<Object>,
    /// How far in the members of the open object stand, once one was seen.
    margin: Option<usize>,
    /// The lines so far that belong to no object, other than blank ones.
    pub other_lines: usize,
}

impl<R: BufRead> Objects<R> {
    pub(super) fn new(reader: R, next_line: u64) -> Self {
        Self { reader, next_line, open: None, margin: None, other_lines: 0 }
    }

    /// Returns an object if this line ends one, or shows that it will never end.
    fn take_line(&mut self, line: &str, is_mended: bool) -> Option<Object> {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if let Some(open) = &mut self.open {
            let is_member = indent >= self.margin.unwrap_or(1) && open.text.len() < HELD_BYTES;
            if is_member || content.starts_with('}') {
                open.text.push('\n');
                open.text.push_str(if is_member { line } else { "}" });
                open.is_mended |= is_mended;
                open.is_whole = !is_member;
                self.margin.get_or_insert(indent);
                return self.open.take_if(|open| open.is_whole);
            }
        }
        let object = |text: &str, is_whole| {
            Some(Object { text: text.into(), line: self.next_line, is_whole, is_mended })
        };
        // A streamed answer can stand before the brace, with no line feed after it.
        if content.ends_with('{') {
            self.margin = None;
            return std::mem::replace(&mut self.open, object("{", false));
        }
        let on_one_line = content.starts_with("{\"").then(|| object(content, true)).flatten();
        // Another stream's line can land inside an object, but hardly before its first member.
        let is_abandoned = self.margin.is_none() && self.open.take().is_some();
        self.other_lines += usize::from(is_abandoned) + usize::from(on_one_line.is_none());
        on_one_line
    }
}

impl<R: BufRead> Iterator for Objects<R> {
    type Item = Object;

    fn next(&mut self) -> Option<Object> {
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            let mut limited = self.reader.by_ref().take(HELD_BYTES as u64);
            if limited.read_until(b'\n', &mut bytes).unwrap_or(0) == 0 {
                return self.open.take();
            }
            let mut line = String::from_utf8_lossy(&bytes);
            let is_mended = matches!(line, std::borrow::Cow::Owned(_));
            if line.contains('\u{1b}') {
                line = anstream::adapter::strip_str(&line).to_string().into();
            }
            let line = line.trim_end();
            let object = (!line.is_empty()).then(|| self.take_line(line, is_mended)).flatten();
            self.next_line += 1;
            if object.is_some() {
                return object;
            }
        }
    }
}
