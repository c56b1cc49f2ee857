//! A whole archive: one report for each recording, an index of them, and their failures grouped.

mod gather;
mod index;
mod journal;
mod names;
mod run;
mod survey;

use std::num::NonZeroU32;
use std::path::Path;

use rayon::prelude::*;

pub(crate) use self::index::Row;
pub use self::index::{Groups, Index};
use self::journal::{Done, Journal};
use self::run::Runner;
use crate::analysis::stable_hash;
use crate::read::Reader;
use crate::report::{OutputError, View, directory};

/// Reads many recordings, each into a report of its own.
///
/// A later run into the same folder redoes only what changed, so a killed one can simply be repeated.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let batch = turnscribe::Batch::new(turnscribe::Reader::new());
/// let index = batch.run(&["samples/agentfootprint"], folder.path(), |_| {})?;
/// assert_eq!(index.recordings(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Batch {
    reader: Reader,
    /// `None` if only the index is written.
    views: Option<Vec<View>>,
    redacted_keys: Option<Vec<String>>,
    shard: Option<(u32, NonZeroU32)>,
}

/// How far a [`Batch`] has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// It begins to sort this many files into recordings.
    Sorting(u64),
    /// It begins to read the recordings that need it.
    Reading {
        /// How many do.
        changed: u64,
        /// How many have their result from an earlier run.
        unchanged: u64,
    },
    /// One more of those files or recordings is done.
    Step,
}

impl Batch {
    /// A batch that writes the three JSON files for each recording.
    pub fn new(reader: Reader) -> Self {
        Self { reader, views: Some(Vec::new()), redacted_keys: None, shard: None }
    }

    /// Also writes these views into each report.
    pub fn views(self, views: &[View]) -> Self {
        Self { views: Some(views.to_vec()), ..self }
    }

    /// Writes the index and no reports.
    pub fn index_only(self) -> Self {
        Self { views: None, ..self }
    }

    /// Applies [`Report::redact`](crate::Report::redact) to each report.
    pub fn redact(self, keys: &[String]) -> Self {
        Self { redacted_keys: Some(keys.to_vec()), ..self }
    }

    /// Takes only the recordings whose path falls to shard `number` of `count`, counting from 1.
    pub fn shard(self, number: u32, count: NonZeroU32) -> Self {
        Self { shard: Some((number, count)), ..self }
    }

    /// Reads `inputs` into `folder`. A recording that cannot be read is a row of the index.
    pub fn run(
        &self,
        inputs: &[impl AsRef<Path>],
        folder: &Path,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Index, OutputError> {
        Index::check_folder(folder)?;
        let mut earlier = Journal::load(folder);
        let listing = survey::list(inputs, folder);
        progress(Progress::Sorting(listing.files.len() as u64));
        let reading = format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.reader);
        let files = survey::survey(
            listing.files,
            &self.reader,
            stable_hash(&reading),
            &mut earlier,
            &progress,
        );
        let (mut jobs, passed_over) = gather::jobs(&files, &listing.root);
        if let Some((number, count)) = self.shard {
            jobs.retain(|job| {
                stable_hash(&job.path) % u64::from(count.get()) + 1 == u64::from(number)
            });
        }

        let writing = format!("{:?} {:?}", self.views, self.redacted_keys);
        let keyed =
            jobs.into_iter().map(|job| (earlier.reports.remove(&job.folder).flatten(), job));
        let (done, jobs): (Vec<Done>, Vec<_>) =
            keyed.collect::<Vec<_>>().into_par_iter().partition_map(|(done, job)| {
                let key = job.key(&files, &writing);
                match done.filter(|done| done.key == key && done.is_on_disk(folder)) {
                    Some(done) => rayon::iter::Either::Left(done),
                    None => rayon::iter::Either::Right((key, job)),
                }
            });
        for vanished in earlier.reports.keys() {
            directory::remove_report(folder, vanished)?;
        }

        // What is about to change loses its entry first, so that no kill leaves a wrong one.
        let journal =
            Journal::begin(folder, &files, &done, jobs.iter().map(|(_, job)| &job.folder))?;
        progress(Progress::Reading { changed: jobs.len() as u64, unchanged: done.len() as u64 });
        let runner = Runner { batch: self, folder, files: &files, journal, progress: &progress };
        let mut done = [done, runner.run(&jobs)?].into_iter().flatten().collect::<Vec<_>>();
        done.sort_by(|a, b| a.row.path.cmp(&b.row.path));
        if !jobs.is_empty() {
            Journal::begin(folder, &files, &done, [].into_iter())?;
        }

        let index = Index::new(done.into_iter().map(|done| done.row).collect(), passed_over);
        index.write_to(folder).map(|()| index)
    }
}
