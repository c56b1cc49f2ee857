//! Tells the JSON in a text from the prose around it, whole or cut off, and what each value is for.

use std::ops::Range;

use super::runs::Runs;
use crate::json::Peek;
use crate::limits::JSON_DEPTH;

/// A string, or any value of a member.
pub(super) struct Part<'a> {
    pub range: Range<usize>,
    /// What stands between a string's quotes.
    pub content: Option<Range<usize>>,
    /// The key that it stands under, or the name in its name-and-value pair.
    pub name: Option<&'a str>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    Cookie,
    Base64,
    /// A piece of the streamed text with this number.
    Piece(usize),
}

#[derive(Default)]
pub(super) struct Layout<'a> {
    text: &'a str,
    pub prose: Vec<Range<usize>>,
    /// In the order in which they start.
    pub parts: Vec<Part<'a>>,
    runs: Runs<'a>,
}

/// An object or array that has not ended yet.
struct Open<'a> {
    part: usize,
    members: Vec<(&'a str, usize)>,
}

/// The members of an object that has been passed.
#[derive(Clone, Copy)]
pub(super) struct Object<'a, 'b> {
    text: &'a str,
    members: &'b [(&'a str, usize)],
    pub is_record: bool,
}

impl<'a> Object<'a, '_> {
    pub(super) fn get(self, key: &str) -> Peek<'a> {
        let member = self.members.iter().find(|member| member.0 == key);
        member.map(|member| Peek::new(&self.text.as_bytes()[member.1..])).unwrap_or_default()
    }
}

impl<'a> Layout<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut layout = Self { text, ..Self::default() };
        let (mut prose, mut at) = (0, 0);
        while let Some(found) = memchr::memchr2(b'{', b'[', &text.as_bytes()[at..]) {
            at += found + 1;
            if text[at..].trim_ascii_start().starts_with(['"', '{']) {
                layout.prose.push(prose..at - 1);
                (prose, at) = layout.json(at - 1);
            }
        }
        layout.prose.push(prose..text.len());
        layout
    }

    /// Follows JSON as far as it goes. Returns where prose starts, and where JSON may start again.
    fn json(&mut self, mut at: usize) -> (usize, usize) {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let mut open: Vec<Open> = Vec::new();
        let mut key: Option<Range<usize>> = None;
        while let Some(&byte) = bytes.get(at) {
            let (start, mut content) = (at, None);
            match byte {
                b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => at += 1,
                // An SSE frame may spread its JSON over several lines.
                b'd' if text[..at].ends_with('\n') && text[at..].starts_with("data:") => at += 5,
                b'}' | b']' => {
                    (at, key) = (at + 1, None);
                    self.close(&mut open, at);
                    if open.is_empty() {
                        break;
                    }
                }
                b'{' | b'[' if open.len() < JSON_DEPTH => at += 1,
                b'"' => {
                    let end = string_end(bytes, at + 1);
                    content = Some(at + 1..end);
                    at = end + usize::from(bytes.get(end) == Some(&b'"'));
                }
                _ => match scalar_length(&bytes[at..]) {
                    0 => break,
                    length => at += length,
                },
            }
            if b" \t\r\n,:d}]".contains(&byte) {
                continue;
            }
            let name = key.take().map(|key| &text[key]);
            if let Some((name, object)) = name.zip(open.last_mut()) {
                object.members.push((name, start));
            }
            let is_cut = content.as_ref().is_some_and(|content| content.end == at);
            if text[at..].trim_ascii_start().starts_with(':') {
                key.clone_from(&content);
            }
            if matches!(byte, b'{' | b'[') {
                open.push(Open { part: self.parts.len(), members: Vec::new() });
            } else if name.is_none() && content.is_none() {
                continue;
            }
            self.parts.push(Part { range: start..at, content, name, role: Role::Plain });
            if is_cut {
                break;
            }
        }
        while !open.is_empty() {
            self.close(&mut open, at);
        }
        // A key whose value is no JSON still names that value.
        (key.map_or(at, |key| key.start - 1), at)
    }

    fn close(&mut self, open: &mut Vec<Open<'a>>, end: usize) {
        let Some(Open { part, members }) = open.pop() else { return };
        self.parts[part].range.end = end;
        let object = Object { text: self.text, members: &members, is_record: open.is_empty() };
        let list = open.last().and_then(|list| self.parts[list.part].name);

        if let Some((piece, run)) = self.runs.piece_in(object) {
            self.mark(piece, |part| part.role = Role::Piece(run));
        } else if object.get("encoding").str() == Some("base64") {
            self.mark(object.get("text"), |part| part.role = Role::Base64);
        } else if list == Some("cookies") {
            self.mark(object.get("value"), |part| part.role = Role::Cookie);
        } else if let Some(name) = object.get("key").str().or(object.get("name").str()) {
            // OTLP wraps a value in its type, and a header in a list too.
            let value = object.get("value");
            let wrapped = value.get("arrayValue").get("values").items().chain([value]);
            for value in wrapped.map(|value| value.get("stringValue")).chain([value]) {
                if !value.is_object() {
                    self.mark(value, |part| part.name = Some(name));
                }
            }
        }
    }

    fn mark(&mut self, value: Peek, change: impl FnOnce(&mut Part<'a>)) {
        let start = self.text.len() - value.onwards().len();
        if let Ok(found) = self.parts.binary_search_by_key(&start, |part| part.range.start) {
            change(&mut self.parts[found]);
        }
    }
}

/// The closing quote, or the end of the line where a string is cut off.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]) {
        at += found;
        match bytes[at..] {
            [b'\\', b'"' | b'\\', ..] => at += 2,
            [b'\\', ..] => at += 1,
            _ => return at,
        }
    }
    bytes.len()
}

/// Zero unless `bytes` start with a number or a literal.
fn scalar_length(bytes: &[u8]) -> usize {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-._".contains(byte);
    let word = &bytes[..bytes.iter().take_while(is_part).count()];
    let is_number = word.iter().all(|byte| b"0123456789+-.eE".contains(byte));
    if is_number || matches!(word, b"true" | b"false" | b"null") { word.len() } else { 0 }
}
