//! Reads a saved page. All its records stand in one string, which a cut must not cost whole.

use std::io::BufRead;

use super::api::Page;
use crate::frame::Source;
use crate::json::{self, Flaw, Skim};
use crate::limits::HELD_BYTES;

/// Reads the next value of `source`.
pub(super) fn read(source: &mut Source) -> Option<Page> {
    let (mut run_id, mut content, mut next_offset) = (None, None, None);
    source.members(|source, key| match key {
        "runId" => run_id = source.parse(),
        "content" if source.peek().is_string() => content = read_content(source),
        "nextOffset" => next_offset = source.parse(),
        _ => {}
    });
    Some(Page { run_id: run_id?, content: content?, next_offset, is_cut_off: source.is_broken() })
}

fn read_content(source: &mut Source) -> Option<String> {
    let place = source.place();
    let content = take_string(source.text()).and_then(|(spelling, is_closed)| {
        let text = String::from_utf8_lossy(&spelling);
        if spelling.utf8_chunks().nth(1).is_some() {
            source.log.damage(&place, "replaced bytes that are not UTF-8; save the page as UTF-8");
        }
        if is_closed { json::parse(text.as_bytes()) } else { close(text.trim_end().as_bytes()) }
    });
    content.map_err(|flaw| source.log.skipped(&place, 1, format!("skipped a page: {flaw}"))).ok()
}

/// The JSON string that `text` starts with, and whether it ends before `text` does.
fn take_string(mut text: impl BufRead) -> Result<(Vec<u8>, bool), Flaw> {
    let (mut skim, mut spelling, mut end) = (Skim::default(), Ok(Vec::new()), None);
    while end.is_none()
        && let Ok(bytes @ [_, ..]) = text.fill_buf()
    {
        end = skim.advance(bytes);
        let length = end.unwrap_or(bytes.len());
        match &mut spelling {
            Ok(held) if held.len() + length <= HELD_BYTES => held.extend(&bytes[..length]),
            _ => spelling = Err(Flaw::TooLarge),
        }
        text.consume(length);
    }
    Ok((spelling?, end.is_some()))
}

/// Parses a string that has lost its end, without the escape that the cut may have split.
fn close(spelling: &[u8]) -> Result<String, Flaw> {
    let ends = (1..=spelling.len()).rev().take(r"\u0000".len());
    let mut closed = ends.map(|end| [&spelling[..end], b"\""].concat());
    closed.find_map(|string| json::parse(&string).ok()).ok_or(Flaw::Syntax)
}
