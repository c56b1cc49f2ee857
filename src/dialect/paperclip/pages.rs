//! Joins the pages of one run's log. A record can span two of them.

use std::sync::Arc;

use memchr::memmem;

use super::api::Page;
use super::file::File;
use super::run_log::RunLog;
use crate::frame::{Framing, Settings, Source};
use crate::json::{self, Peek};
use crate::log::Log;
use crate::words::size;

/// Gaps and overlaps up to this many bytes are ignored. They arise when a page's edge cuts a
/// character, and no record is that short.
const SLACK: u64 = 16;

pub(super) fn read(
    pages: Vec<(Arc<str>, Page)>,
    settings: Settings,
    log: &mut Log,
) -> Option<RunLog> {
    let pages = in_order(pages);
    let name = format!("{}/content", pages.first()?.0).into();
    let (mut text, mut end, mut is_torn) = (Vec::new(), 0u64, false);
    for (path, Page { content, next_offset, is_cut_off, .. }) in &pages {
        let (content, length) = (content.as_bytes(), content.len() as u64);
        // The last page does not say where it lies, so only its text can show an overlap.
        let start = match next_offset {
            Some(next) => next.saturating_sub(length),
            None => end.saturating_sub(overlap(&text, content).unwrap_or(0) as u64),
        };
        if start > end.saturating_add(SLACK) {
            log.warn(path, format!("{} of the log before this page is missing", size(start - end)));
            text.push(b'\n');
        } else if is_torn && (start > end || (start == end && next_offset.is_none())) {
            // However little the cut took, this page does not continue the torn record.
            text.push(b'\n');
        }
        let seen = Some(end.saturating_sub(start)).filter(|&seen| seen > SLACK).unwrap_or(0);
        text.extend(&content[seen.min(length) as usize..]);
        if seen < length {
            is_torn = *is_cut_off;
        }
        end = next_offset.unwrap_or(start.saturating_add(length));
    }
    if let Some((path, Page { next_offset: Some(offset), .. })) = pages.last() {
        log.warn(path, format!("the log goes on; save the page at offset {offset} too"));
    }
    let mut source = Source::new(&name, &text[..], settings);
    let file = File::read(Framing::Lines, &mut source);
    log.append(source.finish());
    file.logs.into_iter().max_by_key(|log| log.records)
}

/// By their offsets. A page that has lost its offset to a cut goes by its first record.
fn in_order(pages: Vec<(Arc<str>, Page)>) -> Vec<(Arc<str>, Page)> {
    let (cut, mut pages): (Vec<_>, Vec<_>) =
        pages.into_iter().partition(|(_, page)| page.is_cut_off && page.next_offset.is_none());
    pages.sort_by_key(|(_, page)| (page.next_offset.unwrap_or(u64::MAX), page.content.len()));
    for (path, page) in cut {
        let first = first_record(&page);
        let later = pages.iter().position(|(_, it)| first.is_some() && first_record(it) > first);
        pages.insert(later.unwrap_or(pages.len()), (path, page));
    }
    pages
}

/// The time and the number of the first record that starts in `page`.
fn first_record(page: &Page) -> Option<(&str, Option<u64>)> {
    page.content.lines().find_map(|line| {
        let record = Peek::new(line.as_bytes());
        Some((record.get("ts").str()?, json::parse(record.get("seq").bytes()).ok()))
    })
}

/// How much of the start of `page` repeats `text`. A match must reach over a record's time, or
/// any run of like characters would pass for one.
fn overlap(text: &[u8], page: &[u8]) -> Option<usize> {
    let time_end = memmem::find(page, br#""ts":""#)? + r#""ts":"0000-00-00T00:00:00.000Z"#.len();
    let seen = &text[memmem::find(text, page.get(..time_end)?)?..];
    seen.iter().zip(page).all(|(a, b)| a == b).then(|| seen.len().min(page.len()))
}
