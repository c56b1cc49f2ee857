//! Reads each recording, writes its report, and keeps only its row.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::assembly::{Assembly, CHANGED};
use super::comparisons::Comparisons;
use super::gather::{Entry, Job, Work};
use super::index::Row;
use super::journal::{Done, Journal};
use super::names::{folder_of, index_link};
use super::progress::Progress;
use super::survey::File;
use crate::input;
use crate::model::Report;
use crate::output::names::{ANALYSIS, HTML};
use crate::output::{self, OutputError};
use crate::privacy::{Scrubber, Secrets};
use crate::read::Reader;
use crate::write::View;

/// A job and its [`Job::key`].
pub(super) type Keyed<'a> = (u64, &'a Job);

pub(super) struct Runner<'a> {
    pub reader: &'a Reader,
    /// `None` if only the index is written.
    pub views: Option<&'a [View]>,
    pub redacted_keys: Option<&'a [String]>,
    pub folder: &'a Path,
    pub files: &'a [File],
    pub comparisons: &'a Comparisons<'a>,
    pub journal: Journal,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Runner<'_> {
    /// Only a failure to write ends the run early.
    pub(super) fn run(&self, jobs: &[Keyed]) -> Result<Vec<Done>, OutputError> {
        let mut archives: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for keyed in jobs {
            if let Work::Entries { file, entries } = &keyed.1.work {
                archives.entry(*file).or_default().push((keyed, &entries[..]));
            }
        }
        let alone = jobs.par_iter().with_max_len(4).filter_map(|keyed| match &keyed.1.work {
            Work::Entries { .. } => None,
            Work::Files(positions) => {
                let locations: Vec<_> =
                    positions.iter().map(|&at| &*self.files[at].location).collect();
                Some(self.finish(keyed, |reader| reader.read_together(&locations)))
            }
            Work::Damage { warnings, .. } => Some(self.unreadable(keyed, warnings)),
        });
        let in_archives = archives
            .into_par_iter()
            .flat_map_iter(|(file, jobs)| self.archive(&self.files[file], &jobs));
        alone.chain(in_archives).collect()
    }

    /// One pass over the archive. A recording is written and freed as soon as its last entry has
    /// been read.
    fn archive(&self, file: &File, jobs: &[(&Keyed, &[Entry])]) -> Vec<Result<Done, OutputError>> {
        let reader = self.reader;
        let assembly = Assembly::new(reader, jobs.iter().map(|(_, entries)| *entries));
        let arrive = |part| {
            let (at, entries) = assembly.add(part)?;
            Some(self.finish(jobs[at].0, |reader| reader.report_of(entries)))
        };
        let visit = |path: &Arc<str>, text: &mut dyn Read| {
            let part = assembly.read(path, text)?;
            Some(Box::new(if part.is_damaged { Continue(part) } else { Break(arrive(part)?) }))
        };
        let opened =
            input::open(&file.location, &file.survey.path, reader.settings.max_bytes, &visit).1;
        let done =
            opened.into_iter().flat_map(|opened| opened.streams).filter_map(|(_, done)| done);
        let mut done: Vec<_> = done
            .filter_map(|visited| match *visited {
                Break(done) => Some(done),
                Continue(part) => arrive(part),
            })
            .collect();
        done.extend(assembly.missed().map(|at| self.unreadable(jobs[at].0, &[CHANGED.to_owned()])));
        done
    }

    fn finish(
        &self,
        keyed @ (_, job): &Keyed,
        read: impl FnOnce(&Reader) -> Report,
    ) -> Result<Done, OutputError> {
        let mut report = read(&self.comparisons.reader(job, self.reader));
        // Only the recording itself shows whether its name holds one of its secrets.
        let scrubber = match self.redacted_keys {
            Some(keys) => Some(report.redact_with(Secrets::with_names(keys))),
            None => report.masker(),
        };
        let path = scrubber.and_then(|mut it| it.label_if_changed(&job.path));
        let folder = path.as_ref().map_or(job.folder.clone(), |path| folder_of(path, &job.folder));
        let mut row = Row::new(path.as_ref().unwrap_or(&job.path), &report.masked());
        row.good_runs = Some(self.comparisons.count(job)).filter(|&it| it > 0 && row.turns > 0);
        let mut files = Vec::new();
        if let Some(views) = self.views.filter(|_| report.is_anything_read()) {
            self.journal.claim(&folder)?;
            report.index_link = Some(index_link(&folder));
            files = report.write_to(self.folder.join(&folder), views)?;
            let first = if views.contains(&View::Html) { HTML } else { ANALYSIS };
            row.report = Some(format!("{folder}/{first}"));
        }
        self.record(job, Done { folder, key: keyed.0, files, row })
    }

    fn unreadable(&self, (key, job): &Keyed, problems: &[String]) -> Result<Done, OutputError> {
        let mut scrubber = match self.redacted_keys {
            Some(keys) => Scrubber::for_sharing(Secrets::with_names(keys)),
            None => Scrubber::new(Secrets::default()),
        };
        let problems: Vec<_> = problems.iter().map(|problem| scrubber.label(problem)).collect();
        let row = Row::unreadable(&job.path, &problems);
        self.record(job, Done { folder: job.folder.clone(), key: *key, files: Vec::new(), row })
    }

    fn record(&self, job: &Job, done: Done) -> Result<Done, OutputError> {
        if done.files.is_empty() || done.folder != job.folder {
            output::remove_report(self.folder, &job.folder)?;
        }
        self.journal.record(&done)?;
        (self.progress)(Progress::Step);
        Ok(done)
    }
}
