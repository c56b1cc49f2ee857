//! Gives labels to an index that is already made, and compares its failed runs from their reports.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use super::good_rows::GoodRows;
use super::{Index, Row};
use crate::analysis::GoodRuns;
use crate::batch::comparisons::good_run;
use crate::batch::labels::{Fit, Labels, Names, fit};
use crate::log::Log;
use crate::model::Report;
use crate::output::names::{ANALYSIS, CONVERSATION, MANIFEST, REPORTS};
use crate::privacy::{Scrubber, Secrets};
use crate::read::Reader;

impl Index {
    /// Puts these labels in the place of those that its rows have.
    ///
    /// Each failed run is compared with the passing runs of its task, if their reports lie beside
    /// the index. That changes its row, and never its report. [`Index::label_warnings`] says what
    /// could not be done.
    pub fn labels(mut self, labels: &Labels) -> Self {
        let earlier = GoodRows::new(&self.rows);
        // The labels must not give away what was scrubbed from the paths.
        let is_scrubbed = self.rows.iter().any(|row| row.path.contains("REDACTED"));
        let scrubber = if is_scrubbed { Scrubber::for_sharing } else { Scrubber::new };
        let (fits, mut scrubber) = (self.fits(labels, is_scrubbed), scrubber(Secrets::default()));
        let (sets, unused) = labels.hand_out(&fits, self.rows.len(), &mut scrubber);
        self.rows.iter_mut().zip(sets).for_each(|(row, set)| row.labels = set);
        self.unused = unused;
        self.given.append(labels.given.clone());

        let current = GoodRows::new(&self.rows);
        let mut outdated: HashMap<&[usize], Vec<usize>> = HashMap::new();
        for (at, row) in self.rows.iter_mut().enumerate().filter(|(_, row)| row.turns > 0) {
            let good = current.of(at);
            let is_all = row.good_runs.unwrap_or(0) == good.len() || row.shard.is_some();
            if !is_all || good != earlier.of(at) {
                // The count may be right by chance, and must not pass for a comparison with these.
                row.good_runs.take_if(|_| !good.is_empty());
                outdated.entry(good).or_default().push(at);
            }
        }
        // With a shard missing, so may be the passing run that would clear a write.
        if self.gaps.is_empty() {
            let compared =
                outdated.into_par_iter().filter_map(|(good, at)| self.compare(&at, good));
            for (at, row) in compared.flatten().collect::<Vec<_>>() {
                self.rows[at] = row;
            }
        }
        self
    }

    /// Where the index has scrubbed paths, both sides are scrubbed alike.
    fn fits(&self, labels: &Labels, is_scrubbed: bool) -> Vec<Fit> {
        let alike = |path: &str| match is_scrubbed {
            true => Scrubber::for_sharing(Secrets::default()).relative_path(path),
            false => path.to_owned(),
        };
        let own: Vec<_> = self.rows.iter().map(|row| alike(&row.path)).collect();
        let names: Vec<_> = own.iter().map(|path| Names { relative: path, full: path }).collect();
        let paths: Vec<_> = labels.paths().map(alike).collect();
        fit(paths.iter().map(String::as_str), &names)
    }

    /// The rows at `positions` as they are against those at `good`. `None` if a good run's report is
    /// missing.
    fn compare(&self, positions: &[usize], good: &[usize]) -> Option<Vec<(usize, Row)>> {
        let (mut runs, mut log) = (GoodRuns::default(), Log::default());
        for &at in good {
            runs.append(good_run(&self.report_of(&self.rows[at], &Reader::new())?)?);
        }
        runs.describe_in(&mut log);
        let reader = Reader::new().with_good_runs(runs);
        let compared = positions.par_iter().filter_map(|&at| {
            let own = &self.rows[at];
            let mut row = own.with_difference_of(&self.report_of(own, &reader)?.masked());
            row.warnings += if own.good_runs.is_none() { log.warnings.len() } else { 0 };
            row.good_runs = Some(good.len()).filter(|&count| count > 0);
            Some((at, row))
        });
        Some(compared.collect())
    }

    /// `None` unless just one of the folders has the row's report, and has all of it.
    fn report_of(&self, row: &Row, reader: &Reader) -> Option<Report> {
        // An index is untrusted, so it must not lead out of its folder.
        let is_inside = |path: &&Path| {
            path.starts_with(REPORTS)
                && path.components().all(|it| matches!(it, Component::Normal(_)))
        };
        let below = Path::new(row.report.as_ref()?).parent().filter(is_inside)?;
        let files_in = |folder: &PathBuf| {
            let files = [ANALYSIS, CONVERSATION, MANIFEST].map(|it| folder.join(below).join(it));
            files.iter().all(|file| file.is_file()).then_some(files)
        };
        let [files] = &self.folders.iter().filter_map(files_in).collect::<Vec<_>>()[..] else {
            return None;
        };
        let report = reader.read_together(&files.each_ref().map(PathBuf::as_path));
        let manifest = &report.manifest;
        let is_whole = manifest.errors.is_empty() && (row.damaged || !manifest.is_damaged);
        (is_whole && manifest.counts.turns == row.turns).then_some(report)
    }
}
