//! Changes to text, and their way back from decoded text to the bytes that spelled it.

use std::borrow::Cow;
use std::ops::Range;

use crate::json::print;

pub(super) struct Edit {
    pub range: Range<usize>,
    pub with: String,
}

impl Edit {
    pub(super) fn shifted(self, by: usize) -> Self {
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }
}

/// Of two edits that overlap, the earlier stands for both.
pub(super) fn apply(bytes: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| edit.range.start);
    let (mut out, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for Edit { range, with } in edits {
        if range.start >= copied {
            out.extend(&bytes[copied..range.start]);
            out.extend(with.as_bytes());
        }
        copied = copied.max(range.end);
    }
    out.extend(&bytes[copied..]);
    out
}

/// `bytes` with `?` for each byte that is no UTF-8, so that offsets hold for both.
pub(super) fn legible(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let chunks = bytes.utf8_chunks();
        chunks.flat_map(|it| it.valid().chars().chain(it.invalid().iter().map(|_| '?'))).collect()
    })
}

/// The content of one JSON string, or of several pieces as one text.
#[derive(Default)]
pub(super) struct Decoded {
    pub text: String,
    /// Where each piece ends in `text`, and where it is spelled.
    pieces: Vec<(usize, Range<usize>)>,
    /// Offsets in `text` and in the source that correspond, from each piece and escape onwards.
    anchors: Vec<(usize, usize)>,
}

impl Decoded {
    /// Appends the string whose content is spelled at `content` in `source`.
    pub(super) fn push(&mut self, source: &str, content: Range<usize>) {
        let mut rest = &source[content.clone()];
        self.anchors.push((self.text.len(), content.start));
        while let Some((plain, escape)) = rest.split_once('\\') {
            let (char, length) = unescape(escape).unwrap_or(('\\', 0));
            self.text.push_str(plain);
            self.text.push(char);
            rest = &escape[length..];
            self.anchors.push((self.text.len(), content.end - rest.len()));
        }
        self.text.push_str(rest);
        self.pieces.push((self.text.len(), content));
    }

    /// The same change in the source. The first piece that it touches gets all the new text.
    pub(super) fn lift(&self, Edit { range, with }: Edit, edits: &mut Vec<Edit>) {
        let mut quoted = String::new();
        print::string(&mut quoted, &with);
        let mut with = quoted[1..quoted.len() - 1].to_owned();
        let first = self.pieces.partition_point(|(end, _)| *end <= range.start);
        let mut start = Some(self.source_offset(range.start));
        for (end, spelled) in &self.pieces[first..] {
            let to = if range.end < *end { self.source_offset(range.end) } else { spelled.end };
            let from = start.take().unwrap_or(spelled.start);
            edits.push(Edit { range: from..to, with: std::mem::take(&mut with) });
            if range.end <= *end {
                break;
            }
        }
    }

    fn source_offset(&self, at: usize) -> usize {
        let (decoded, source) = self.anchors[self.anchors.partition_point(|it| it.0 <= at) - 1];
        source + at - decoded
    }
}

/// The character that follows a backslash, and how many bytes spell it.
fn unescape(escape: &str) -> Option<(char, usize)> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix('u')?.get(..4)?, 16).ok();
    if let Some(first) = unit(escape) {
        let second = escape[5..].strip_prefix('\\').and_then(unit);
        let char = char::decode_utf16([first].into_iter().chain(second)).next()?;
        let char = char.unwrap_or(char::REPLACEMENT_CHARACTER);
        return Some((char, 6 * char.len_utf16() - 1));
    }
    let known = "\"\\/bfnrt".find(escape.chars().next()?)?;
    Some((b"\"\\/\x08\x0c\n\r\t"[known].into(), 1))
}
