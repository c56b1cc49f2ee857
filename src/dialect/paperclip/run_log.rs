//! Puts a log's chunks back together into the lines that the adapter printed.

use std::sync::LazyLock;

use rayon::prelude::*;
use serde::Deserialize;

use super::acpx::{self, Acpx};
use super::embedded::{self, Line};
use super::output::Output;
use crate::build::{Stamp, Time};
use crate::frame::{Search, Source};
use crate::json::Text;
use crate::log::counted_at;
use crate::place::Place;

pub(super) static PLACEHOLDER: LazyLock<Search> = LazyLock::new(|| Search::new("***REDACTED***"));

const HOST_NOTICE: &str = "[paperclip] ";
const TRUNCATION_MARKER: &str = "[paperclip truncated run log chunk: ";

/// The log of one run.
pub(super) struct RunLog {
    pub first: Stamp,
    pub last: Stamp,
    pub records: u64,
    pub output: Output,
}

/// One record of a log: whatever one read of a pipe returned.
#[derive(Deserialize)]
pub(super) struct Chunk {
    ts: Option<Time>,
    stream: String,
    chunk: Text,
    seq: Option<u64>,
}

/// The chunks of one file, run by run.
#[derive(Default)]
pub(super) struct Chunks {
    runs: Vec<Stdout>,
    last_seq: Option<u64>,
}

struct Stdout {
    text: Text,
    /// The offset in `text` at which each chunk starts.
    starts: Vec<(usize, Stamp)>,
    first: Stamp,
    last: Stamp,
    records: u64,
}

impl Chunks {
    pub(super) fn push(&mut self, place: Place, Chunk { ts, stream, chunk, seq }: Chunk) {
        let stamp = Stamp::new(place, ts);
        let starts_over = seq == Some(1) && self.last_seq > seq;
        self.last_seq = seq.or(self.last_seq);
        let mut run = self.runs.pop_if(|_| !starts_over).unwrap_or_else(|| Stdout {
            text: Text::default(),
            starts: Vec::new(),
            first: stamp.clone(),
            last: stamp.clone(),
            records: 0,
        });
        if stream == "stdout" {
            run.starts.push((run.text.len(), stamp.clone()));
            run.text.push(&chunk);
        }
        (run.last, run.records) = (stamp, run.records + 1);
        self.runs.push(run);
    }

    pub(super) fn into_logs(self, source: &mut Source) -> Vec<RunLog> {
        let read = |stdout: Stdout| {
            let output = read_output(stdout.lines(), source);
            RunLog { first: stdout.first, last: stdout.last, records: stdout.records, output }
        };
        self.runs.into_iter().map(read).collect()
    }
}

impl Stdout {
    /// In these, half a surrogate pair that no later chunk completed is U+FFFD.
    fn lines(&self) -> Vec<Line<'_>> {
        let lines = self.text.split_inclusive('\n').scan(0, |offset, text| {
            let chunk = self.starts.partition_point(|(start, _)| start <= offset) - 1;
            *offset += text.len();
            Some(Line { text: text.trim_end(), stamp: &self.starts[chunk].1 })
        });
        lines.collect()
    }
}

fn read_output(mut lines: Vec<Line>, source: &mut Source) -> Output {
    // A lone brace opens indented JSON, which is left for the wrapped CLI's dialect to read.
    let is_object =
        |line: &Line| line.text.trim_start().starts_with('{') && line.text.trim() != "{";
    let parsed: Vec<_> =
        lines.par_iter().map(|line| is_object(line).then(|| Acpx::parse(line.text))).collect();

    let (mut events, mut broken, mut truncated) = (Vec::new(), Vec::new(), Vec::new());
    let mut follows_marker = false;
    for (line, parsed) in lines.iter_mut().zip(parsed) {
        let is_marker = line.text.starts_with(TRUNCATION_MARKER);
        // Lines are emptied, not removed, so that each keeps its number.
        match parsed {
            Some(Ok(event)) => {
                source.log.redacted_keys.extend(PLACEHOLDER.keys_in(line.text.as_bytes()));
                events.extend(event.map(|event| (event, line.stamp)));
            }
            Some(Err(_)) => {
                broken.push(&line.stamp.place);
                line.text = "";
            }
            None if is_marker => {
                truncated.push(&line.stamp.place);
                line.text = "";
            }
            None if follows_marker || line.text.starts_with(HOST_NOTICE) => line.text = "",
            None => {}
        }
        follows_marker = is_marker;
    }

    if !truncated.is_empty() {
        let chunks = counted_at(&truncated, "oversized chunk");
        source.log.damage(&source.path, format!("Paperclip cut the middle out of {chunks}"));
    }
    if !broken.is_empty() {
        let events = counted_at(&broken, "stdout event");
        let why = "cut off, or left invalid by Paperclip's truncation or redaction";
        source.log.skipped(&source.path, broken.len(), format!("skipped {events}: {why}"));
    }
    match events.is_empty() {
        true => embedded::read(&lines, source),
        false => acpx::read(events, source),
    }
}
