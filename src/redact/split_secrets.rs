//! Finds the secrets that are split between two files: the parts of a rotated log, or its pages.

use std::collections::HashMap;

use super::cross_references::Page;
use super::stream::Edges;
use crate::place::split_path;
use crate::privacy::{Edit, Hit, Scrubber, legible};

/// The edges of files that are held at once. Files come in name order, so neighbours are close.
const HELD_EDGES: usize = 48 << 20;
/// A value that starts this soon in a file may have had its name in the last.
const NAME_REACH: usize = 256;

struct Part {
    /// What the parts of one log share: their name without its numbers, or their run.
    series: Vec<u8>,
    numbers: Vec<u64>,
    path: String,
    edges: Edges,
}

#[derive(Default)]
pub(super) struct SplitSecrets {
    parts: Vec<Part>,
    held: usize,
    /// By the path of the file that they change.
    edits: HashMap<String, Vec<Edit>>,
}

impl SplitSecrets {
    pub(super) fn add(&mut self, path: &str, edges: Edges, scrubber: &mut Scrubber) {
        let (series, numbers) = match Page::of(&edges.head) {
            Some(Page { run, end, .. }) => (run, vec![end.map_or(u64::MAX, i64::unsigned_abs)]),
            None => series_of(path),
        };
        self.held += edges.head.len() + edges.tail.len() + path.len();
        let part = Part { series, numbers, path: path.to_owned(), edges };
        self.parts.push(part);
        if self.held > HELD_EDGES {
            self.join(scrubber);
            self.parts.retain(|part| part.path == path);
            self.held = 0;
        }
    }

    /// Searches across every boundary between neighbouring files added so far.
    pub(super) fn join(&mut self, scrubber: &mut Scrubber) {
        self.parts.sort_by(|a, b| (&a.series, &a.numbers).cmp(&(&b.series, &b.numbers)));
        for series in self.parts.chunk_by(|a, b| a.series == b.series) {
            // Numbers count up for `split` and down for `logrotate`, and a dated part comes before
            // the one with no number.
            let neighbours = series.windows(2).flat_map(|it| [(&it[0], &it[1]), (&it[1], &it[0])]);
            let around = (series.len() > 2).then(|| (&series[series.len() - 1], &series[0]));
            for (earlier, later) in neighbours.chain(around) {
                for (part, edit) in across(earlier, later, scrubber) {
                    self.edits.entry(part.path.clone()).or_default().push(edit);
                }
            }
        }
    }

    /// The edits to this file for secrets that it shares with a neighbour, by their offsets in it.
    pub(super) fn take_edits(&mut self, path: &str) -> Vec<Edit> {
        self.edits.remove(path).unwrap_or_default()
    }
}

fn series_of(path: &str) -> (Vec<u8>, Vec<u64>) {
    let (folder, name) = split_path(path);
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    let letters = name.bytes().filter(u8::is_ascii_alphabetic);
    let numbers = name.split(|char: char| !char.is_ascii_digit()).filter_map(|it| it.parse().ok());
    (folder.bytes().chain(letters).collect(), numbers.collect())
}

fn across<'a>(
    earlier: &'a Part,
    later: &'a Part,
    scrubber: &mut Scrubber,
) -> Vec<(&'a Part, Edit)> {
    let Edges { tail, length, .. } = &earlier.edges;
    // A line that has lost its start could be misread.
    let first_line =
        memchr::memchr(b'\n', tail).filter(|end| end + 1 < tail.len() && tail.len() < *length);
    let tail = &tail[first_line.map_or(0, |end| end + 1)..];
    let (joined, boundary) = ([tail, &later.edges.head].concat(), tail.len());
    let mut hits = scrubber.find(&legible(&joined), 0);
    hits.retain(|hit| hit.extent().end > boundary && hit.extent().start < boundary + NAME_REACH);
    let edits = Edit::merged(hits.into_iter().flat_map(Hit::into_edits));
    // The result is not needed. This makes the scrubber remember each secret whole.
    scrubber.apply(&joined, 0..joined.len(), edits.clone());

    let parts = edits.into_iter().map(|edit| edit.split(boundary)).flat_map(|(before, after)| {
        let before = before.map(|edit| (earlier, edit.moved(0, length - boundary)));
        before.into_iter().chain(after.map(|edit| (later, edit.moved(boundary, 0))))
    });
    parts.collect()
}
