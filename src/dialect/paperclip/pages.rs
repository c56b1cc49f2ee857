//! Joins the pages of one run's log. A record can span two of them.

use std::sync::Arc;

use memchr::memmem;

use super::api::Page;
use super::file::File;
use super::run_log::RunLog;
use crate::frame::{Framing, Settings, Source};
use crate::log::Log;
use crate::words::size;

/// Gaps and overlaps up to this many bytes are ignored. They arise when a page's edge cuts a
/// character, and no record is that short.
const SLACK: u64 = 16;

pub(super) fn read(
    mut pages: Vec<(Arc<str>, Page)>,
    settings: Settings,
    log: &mut Log,
) -> Option<RunLog> {
    pages.sort_by_key(|(_, page)| (page.next_offset.unwrap_or(u64::MAX), page.content.len()));
    let name = format!("{}/content", pages.first()?.0).into();
    let (mut text, mut end) = (Vec::new(), 0u64);
    for (path, Page { content, next_offset, .. }) in &pages {
        let (content, length) = (content.as_bytes(), content.len() as u64);
        // The last page does not say where it lies, so only its text can show an overlap.
        let start = match next_offset {
            Some(next) => next.saturating_sub(length),
            None => end.saturating_sub(overlap(&text, content).unwrap_or(0) as u64),
        };
        if start > end.saturating_add(SLACK) {
            log.warn(path, format!("{} of the log before this page is missing", size(start - end)));
            text.push(b'\n');
        }
        let seen = Some(end.saturating_sub(start)).filter(|&seen| seen > SLACK).unwrap_or(0);
        text.extend(&content[seen.min(length) as usize..]);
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

/// How much of the start of `page` repeats `text`. A match must reach over a record's time, or
/// any run of like characters would pass for one.
fn overlap(text: &[u8], page: &[u8]) -> Option<usize> {
    let time_end = memmem::find(page, br#""ts":""#)? + r#""ts":"0000-00-00T00:00:00.000Z"#.len();
    let seen = &text[memmem::find(text, page.get(..time_end)?)?..];
    seen.iter().zip(page).all(|(a, b)| a == b).then(|| seen.len().min(page.len()))
}
