//! A recording that was pasted into Markdown, between code fences.

use super::Source;
use super::source::HEAD;
use super::starts::{
    content_start, continues, is_event_stream_field, record_starts, starts_document,
};
use super::unwrap::{Kept, unwrapped};

/// Whether the first record of `text` is inside a Markdown code fence.
pub(crate) fn is_fenced(text: &[u8]) -> bool {
    let first_record = record_starts(text).next().unwrap_or(0);
    let lines = text[..first_record].split(|&byte| byte == b'\n');
    lines.filter(|line| is_fence(line)).count() % 2 == 1
}

impl Source<'_> {
    /// Takes off the fences and the prose around them, which would otherwise count as damage.
    /// Whatever may be a record stays, wherever it stands.
    pub(super) fn take_off_fences(&mut self) {
        self.buffer.fill_to(HEAD);
        if !is_fenced(&self.head()[..self.head().len().min(HEAD)]) {
            return;
        }
        self.log.note(&self.path, "the prose around its Markdown code fences was passed over");
        let (mut in_fence, mut opener) = (false, None::<Vec<u8>>);
        let judge = move |line: &[u8]| {
            let is_mark = is_fence(line);
            in_fence ^= is_mark;
            opener.take_if(|opener| is_mark || !continues(line, opener));
            if !in_fence && opener.is_none() && may_open_record(line) {
                opener = Some(line.to_vec());
            }
            let is_kept = in_fence || opener.is_some() || is_event_stream_field(line);
            Kept { from: (is_kept && !is_mark).then_some(0), ..Kept::default() }
        };
        self.buffer.filter(|text| unwrapped(text, judge));
    }
}

fn may_open_record(line: &[u8]) -> bool {
    starts_document(&line[content_start(line)..]) || memchr::memmem::find(line, b"{\"").is_some()
}

fn is_fence(line: &[u8]) -> bool {
    let mark = line.trim_ascii_start();
    mark.starts_with(b"```") || mark.starts_with(b"~~~")
}
