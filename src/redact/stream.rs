//! Cleans a text of any length through a sliding window.
//!
//! Each window is searched whole, but only its middle is written. The margins give the context
//! that a secret near the edge needs: its name, its other lines, or its other streamed pieces.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::cross_references::CrossReferences;
use super::error::Failure;
use crate::error::Refusal;
use crate::frame::spans_without_prefix;
use crate::limits::HELD_BYTES;
use crate::privacy::{Boundary, Edit, Hit, Scrubber, legible};
use crate::words::size;

/// How much of each end of a file is kept, to be joined with its neighbours. The unit tests have
/// less, so that a short text takes many windows.
const EDGE: usize = if cfg!(test) { 32 } else { 32 << 10 };
const MARGIN: usize = 16 * EDGE;
const MIDDLE: usize = 8 * MARGIN;

/// The two ends of a text. Both hold the whole text if it is short or refers to other files.
pub(super) struct Edges {
    pub head: Vec<u8>,
    pub tail: Vec<u8>,
    pub length: usize,
    pub is_cut_off: bool,
}

#[derive(Default)]
struct Window {
    bytes: Vec<u8>,
    /// Where it starts in the text, and how many JSON brackets are open there.
    start: Boundary,
    /// How much of it is written already.
    done: usize,
    is_last: bool,
    is_cut_off: bool,
}

/// `pending` are edits known beforehand, by their offsets in the text.
pub(super) fn clean(
    scrubber: &mut Scrubber,
    text: impl Read,
    mut pending: Vec<Edit>,
    stop: &AtomicBool,
    out: &mut dyn Write,
) -> Result<Edges, Failure> {
    // UTF-16 becomes UTF-8, and every other byte stays.
    let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(text);
    let (mut window, mut head, mut wanted) = (Window::default(), Vec::new(), MIDDLE);
    loop {
        if stop.load(Relaxed) {
            return Err(Failure::Stopped);
        }
        window.fill(&mut text, wanted)?;
        let Some((hits, end, next)) = window.search(scrubber) else {
            wanted = window.bytes.len();
            continue;
        };
        let Window { bytes, start, done, is_last, is_cut_off } = &mut window;
        let offset = start.at;
        let found = hits.into_iter().flat_map(Hit::into_edits).map(|edit| edit.moved(0, offset));
        let unwritten = found.filter_map(|edit| edit.split(offset + *done).1);
        let edits = Edit::merged(std::mem::take(&mut pending).into_iter().chain(unwritten));
        let (now, later): (Vec<_>, Vec<_>) =
            edits.into_iter().map(|it| it.split(offset + end)).unzip();
        pending = later.into_iter().flatten().collect();
        let now = now.into_iter().flatten().map(|edit| edit.moved(offset, 0)).collect();
        out.write_all(&scrubber.apply(bytes, *done..end, now))?;

        let edge = if offset == 0 && CrossReferences::refers_to_others(bytes) {
            bytes.len()
        } else {
            EDGE.min(bytes.len())
        };
        if head.is_empty() {
            head = bytes[..edge].to_vec();
        }
        if *is_last {
            let (tail, length) = (bytes[bytes.len() - edge..].to_vec(), offset + bytes.len());
            return Ok(Edges { head, tail, length, is_cut_off: *is_cut_off });
        }
        bytes.drain(..next.at);
        (*start, *done, wanted) =
            (Boundary { at: offset + next.at, ..next }, end - next.at, MIDDLE);
    }
}

impl Window {
    fn fill(&mut self, text: impl Read, wanted: usize) -> Result<(), Refusal> {
        let held = self.bytes.len();
        if held - self.done > HELD_BYTES {
            let problem = format!("one value in it is larger than {}", size(HELD_BYTES as u64));
            return Err(Refusal::new(problem, "remove that record, and redact the rest"));
        }
        let wanted = wanted.min(HELD_BYTES + MARGIN - (held - self.done));
        if held > 0 {
            self.bytes.reserve_exact(wanted + 1);
        }
        match text.take(wanted as u64).read_to_end(&mut self.bytes) {
            Ok(read) => self.is_last = read < wanted,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                (self.is_last, self.is_cut_off) = (true, true);
            }
            Err(error) => return Err(error.into()),
        }
        let is_pdf = self.start.at == 0 && self.bytes.starts_with(b"%PDF");
        match is_pdf || is_binary(&self.bytes[held.saturating_sub(MARGIN)..]) {
            true => Err(Refusal::new("it is not text", "check it yourself, and share it apart")),
            false => Ok(()),
        }
    }

    /// What is to be hidden, up to where it may be written, and where the next window starts.
    /// `None` if something goes on past the window, which then has to grow.
    fn search(&self, scrubber: &Scrubber) -> Option<(Vec<Hit>, usize, Boundary)> {
        let (text, depth) = (with_line_feeds(legible(&self.bytes)), self.start.depth);
        if self.is_last {
            return Some((find(scrubber, &text, depth), text.len(), Boundary::default()));
        } else if self.start.at == 0 && is_packed(&text) {
            return None;
        }
        let end = Boundary::before(text.len() - MARGIN, &text, depth).at;
        let mut hits = (end > self.done).then(|| find(scrubber, &text, depth))?;
        hits.retain(|hit| hit.extent().start < end);
        let next = Boundary::before(end.saturating_sub(MARGIN), &text, depth);
        hits.iter().all(|hit| hit.extent().end < text.len() - EDGE).then_some((hits, end, next))
    }
}

/// A log's prefixes break up indented JSON and long lines, so the text is searched without them too.
fn find(scrubber: &Scrubber, text: &str, depth: usize) -> Vec<Hit> {
    let bare = spans_without_prefix(text.as_bytes()).map(|spans| scrubber.find_across(text, spans));
    bare.into_iter().flatten().chain(scrubber.find(text, depth)).collect()
}

/// The search knows only LF as a line's end, so it sees one in place of each lone CR.
fn with_line_feeds(mut text: Cow<'_, str>) -> Cow<'_, str> {
    let is_lone = |&at: &usize| !text[at + 1..].starts_with(['\r', '\n']);
    let returns: Vec<_> = memchr::memchr_iter(b'\r', text.as_bytes()).filter(is_lone).collect();
    returns.into_iter().for_each(|at| text.to_mut().replace_range(at..=at, "\n"));
    text
}

/// A packed recording has its names at one end and their values at the other, so it is held whole.
fn is_packed(text: &str) -> bool {
    text[..text.floor_char_boundary(MARGIN)].contains("\"agentfootprint.recording.packed.")
}

/// A few stray bytes, or the zeros that a crash leaves, do not make a binary.
fn is_binary(bytes: &[u8]) -> bool {
    let is_lone = |&at: &usize| {
        [at.wrapping_sub(1), at + 1].iter().all(|&beside| bytes.get(beside) != Some(&0))
    };
    let lone_zeros = memchr::memchr_iter(0, bytes).filter(is_lone).count();
    let controls = bytes.iter().filter(|byte| (1..7).contains(*byte)).count();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    lone_zeros > 3 || lone_zeros + controls + invalid > bytes.len() / 10
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::privacy::Secrets;
    use crate::testing::seeded;

    fn record(kind: usize, padding: usize) -> String {
        let (token, filler) = (format!("{}_{}", "ghp", "aB3".repeat(12)), "é ".repeat(padding));
        let delta = |piece| json!({"type": "text.delta", "id": "a", "delta": piece});
        match kind {
            0 => json!({"text": format!("{filler}\n{token}"), "password": "swordfish"}).to_string(),
            1 => format!("{:#}", json!({"deep": [{"a": filler, "pass": "two words"}]})),
            2 => format!(
                "{}\n{}",
                delta(format!(" {}", &token[..9])),
                delta(format!("{} ", &token[9..]))
            ),
            3 => json!({"long": format!("{} {token}", filler.repeat(20))}).to_string(),
            _ => format!("{filler}DB_PASSWORD=hunter22 in /home/maria"),
        }
    }

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn windows_give_what_one_look_at_the_whole_gives(
            records in prop::collection::vec((0..5usize, 0..150usize), 10..40),
        ) {
            let text: String = records.iter().map(|&(kind, padding)| record(kind, padding) + "\n").collect();
            let scrubber = || Scrubber::for_sharing(Secrets::default());
            let (mut streamed, stop) = (Vec::new(), AtomicBool::new(false));
            prop_assert!(clean(&mut scrubber(), text.as_bytes(), Vec::new(), &stop, &mut streamed).is_ok());
            prop_assert_eq!(String::from_utf8(streamed).ok(), scrubber().text(&text));
        }
    }
}
