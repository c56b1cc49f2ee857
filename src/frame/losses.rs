//! Tallies what a source loses, so that a million bad lines make one warning.

use std::collections::BTreeMap;

use crate::json::Flaw;
use crate::log::Log;
use crate::words::{LISTED, counted, listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    Record(Flaw),
    /// A line that is no record at all.
    Text,
    /// A document of no known format, beside those of a known one.
    Unknown,
    Nuls,
    NotUtf8,
    CutOff,
    /// A document's structure is broken here.
    Structure,
}

#[derive(Default)]
pub(super) struct Losses(BTreeMap<Loss, Tally>);

#[derive(Default)]
struct Tally {
    count: usize,
    first_lines: Vec<u64>,
}

impl Losses {
    pub(super) fn add(&mut self, loss: Loss, line: u64) {
        self.merge(loss, 1, &[line]);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn append(&mut self, later: Self) {
        for (loss, tally) in later.0 {
            self.merge(loss, tally.count, &tally.first_lines);
        }
    }

    fn merge(&mut self, loss: Loss, count: usize, lines: &[u64]) {
        let tally = self.0.entry(loss).or_default();
        tally.count += count;
        tally.first_lines.extend(lines);
        tally.first_lines.sort_unstable();
        tally.first_lines.truncate(LISTED);
    }

    pub(super) fn report(&self, path: &str, log: &mut Log) {
        for (loss, Tally { count, first_lines }) in &self.0 {
            let noun = if *count == 1 { "line" } else { "lines" };
            let at = format!("{noun} {}", listed(first_lines, *count));
            let fact = match loss {
                Loss::Record(flaw) => {
                    format!("skipped {} at {at}: {flaw}", counted(*count, "record"))
                }
                Loss::Text => format!("skipped text that is no record at {at}"),
                Loss::Unknown => format!("skipped JSON of no known format at {at}"),
                Loss::Nuls => format!("dropped NUL bytes, as a power loss leaves them, at {at}"),
                Loss::NotUtf8 => {
                    format!("replaced bytes that are not UTF-8 at {at}; save the file as UTF-8")
                }
                Loss::CutOff => {
                    format!("it is cut off at {at}; the whole records before the cut were read")
                }
                Loss::Structure => {
                    format!("its JSON breaks at {at}; the whole records before that were read")
                }
            };
            if matches!(loss, Loss::Record(_) | Loss::Text | Loss::Unknown) {
                log.skipped_records += *count as u64;
            }
            log.damage(path, fact);
        }
    }
}
