//! Where records start, judged from the text of a line or two.

use std::ops::Range;

use crate::json::Skim;

/// Where each line that opens a top-level value has its first bracket.
pub(super) fn record_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let (mut rest, mut opener) = (text, None);
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let from_here = rest;
            let line;
            (line, rest) = split_line(rest);
            if opener.is_some_and(|opener| continues(from_here, opener)) {
                continue;
            }
            let content = &from_here[content_start(line)..];
            opener = (content.len() > rest.len() && starts_document(content)).then_some(line);
            if opener.is_some() {
                return Some(text.len() - content.len());
            }
        }
        None
    })
}

/// The span of each top-level value, also of one that shares a line with another. A torn one
/// reaches to the next.
pub(super) fn top_level_values(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut starts = record_starts(text).peekable();
    let mut joined = None;
    std::iter::from_fn(move || {
        let start = joined.take().or_else(|| starts.next())?;
        let reach = text[start..starts.peek().copied().unwrap_or(text.len())].trim_ascii_end();
        // The items of a list may each stand at the margin, as records do.
        let reach = if reach == b"[" { &text[start..] } else { reach };
        let end = start + Skim::length(reach).unwrap_or(reach.len());
        while starts.next_if(|&inner| inner < end).is_some() {}
        let limit = starts.peek().copied().unwrap_or(text.len());
        let rest = text[end..limit].trim_ascii_start();
        joined = starts_document(rest).then_some(limit - rest.len());
        Some(start..end)
    })
}

/// Whether `text` begins as an object or a list of records does, and not as `[INFO]` or `{x}`.
pub(crate) fn starts_document(text: &[u8]) -> bool {
    let Some((open, rest)) = text.split_first() else { return false };
    matches!(
        (open, rest.trim_ascii_start().first()),
        (b'{', Some(b'"' | b'}') | None) | (b'[', Some(b'{' | b'[' | b']') | None)
    )
}

/// The first line with its line feed, and the rest.
pub(super) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1))
}

/// Where a line's JSON would begin: after blanks, NULs, `data:`, or the BOM of a joined file.
pub(super) fn content_start(line: &[u8]) -> usize {
    let mut rest = line;
    while let [b' ' | b'\t' | b'\r' | b'\n' | 0, after @ ..]
    | [0xEF, 0xBB, 0xBF, after @ ..]
    | [b'd', b'a', b't', b'a', b':', after @ ..] = rest
    {
        rest = after;
    }
    line.len() - rest.len()
}

/// The blanks and commas that `text` starts with, as they stand between two values.
pub(super) fn leading_gap(text: &[u8]) -> &[u8] {
    let gap = text.iter().take_while(|byte| byte.is_ascii_whitespace() || **byte == b',');
    &text[..gap.count()]
}

/// Whether `rest` starts with a further line of the record that `first` opened.
pub(super) fn continues(rest: &[u8], first: &[u8]) -> bool {
    let indent = |line: &[u8]| line.iter().take_while(|b| b" \t".contains(b)).count();
    let next = indent(rest);
    next > indent(first) || rest.get(next).is_some_and(|byte| b"\r\n\"]}".contains(byte))
}

/// The lines of an event stream that hold no data.
pub(super) fn is_event_stream_field(line: &[u8]) -> bool {
    [":", "event:", "id:", "retry:"].iter().any(|field| line.starts_with(field.as_bytes()))
}
