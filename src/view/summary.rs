//! The few lines that the main job prints.

use super::phrases::{headline, next_step, position};
use super::runs::Runs;
use super::{cost, safe_line};
use crate::model::Report;
use crate::privacy::{Field, Scrubber};
use crate::words::{counted, listed, size};

/// How many of the manifest's warnings are shown, and how many groups of runs.
const WARNINGS: usize = 3;
const GROUPS: usize = 5;

impl Report {
    /// A few lines for a terminal or a job log: what was read, how its runs went, the verdict, and
    /// its cause.
    pub fn summary(&self) -> String {
        let mut lines = vec![format!("Read     {}", what_was_read(self))];
        let runs = Runs::new(self);
        if runs.are_several() {
            lines.extend(
                counts_and_groups(&runs).iter().map(|(label, text)| format!("{label:<9}{text}")),
            );
        }
        let warnings = &self.manifest.warnings;
        lines.extend(warnings.iter().take(WARNINGS).map(|warning| format!("Warning  {warning}")));
        if warnings.len() > WARNINGS {
            lines.push(format!("Warning  and {} more in manifest.json", warnings.len() - WARNINGS));
        }
        lines.push(format!("Verdict  {}: {}", self.verdict().as_str(), headline(self)));
        if let Some(cause) = self.cause() {
            // The evidence names the file already.
            let name = runs.names.of_finding(cause).filter(|name| *name != cause.source.path());
            let location = position(name, cause.turn, cause.step);
            lines.push(format!("Where    {location}, at {}", cause.source));
            lines.extend(
                cause.origin.iter().map(|it| format!("Origin   {}", runs.names.origin(it))),
            );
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

/// Lines, each with its label.
pub(super) fn counts_and_groups(runs: &Runs) -> Vec<(&'static str, String)> {
    let mut lines = vec![("Runs", format!("{}: {}", runs.headline(), runs.verdicts()))];
    if !runs.missing.is_empty() {
        let paths = listed(runs.missing.iter().map(|it| it.path), runs.missing.len());
        lines.push(("Missing", format!("{}: {paths}", runs.share(runs.missing.len()))));
    }
    for group in runs.groups.iter().take(GROUPS).filter(|_| runs.are_grouped()) {
        lines.push(("Group", format!("{}: {}", runs.share(group.causes.len()), group.title)));
        lines.push(("", format!("in {}", runs.members(group))));
    }
    if runs.groups.len() > GROUPS {
        lines.push(("Group", format!("and {} more", runs.groups.len() - GROUPS)));
    }
    lines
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
