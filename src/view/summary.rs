//! The few lines that the main job prints.

use super::phrases::{headline, location, next_step, origin};
use super::{cost, safe_line};
use crate::model::Report;
use crate::privacy::{Field, Scrubber};
use crate::words::{counted, size};

/// How many of the manifest's warnings are shown.
const WARNINGS: usize = 3;

impl Report {
    /// A few lines for a terminal or a job log: what was read, the verdict, and its cause.
    pub fn summary(&self) -> String {
        let mut lines = vec![format!("Read     {}", what_was_read(self))];
        let warnings = &self.manifest.warnings;
        lines.extend(warnings.iter().take(WARNINGS).map(|warning| format!("Warning  {warning}")));
        if warnings.len() > WARNINGS {
            lines.push(format!("Warning  and {} more in manifest.json", warnings.len() - WARNINGS));
        }
        lines.push(format!("Verdict  {}: {}", self.verdict().as_str(), headline(self)));
        if let Some(cause) = self.cause() {
            lines.push(format!("Where    {}, at {}", location(cause), cause.source));
            lines.extend(cause.origin.iter().map(|it| format!("Origin   {}", origin(it))));
            lines.push(format!("Side     {}. {}", cause.side.as_str(), next_step(cause)));
        }
        lines.extend(cost::notes(self).iter().map(|note| format!("Cost     {note}")));
        // Masking these few lines is much quicker than masking a copy of the report.
        if let Some(mut scrubber) = self.secrets_to_mask().map(Scrubber::new) {
            lines.iter_mut().for_each(|line| scrubber.scrub(Field::String(line)));
        }
        lines.iter().map(|line| safe_line(line) + "\n").collect()
    }
}

fn what_was_read(report: &Report) -> String {
    let read: Vec<_> =
        report.manifest.inputs.iter().filter(|input| input.dialect.is_some()).collect();
    if read.is_empty() {
        return "nothing".to_owned();
    }
    let mut dialects: Vec<_> = read.iter().filter_map(|input| input.dialect).collect();
    // One file can hold several.
    dialects.extend(report.conversations.iter().map(|conversation| conversation.dialect));
    dialects.sort_unstable();
    dialects.dedup();
    format!(
        "{} ({}, {}): {}, {}",
        counted(read.len(), "file"),
        dialects.join(", "),
        size(read.iter().map(|input| input.bytes).sum()),
        counted(report.conversations.len(), "conversation"),
        counted(report.manifest.counts.turns, "turn"),
    )
}
