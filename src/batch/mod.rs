//! A whole archive: one report for each recording, an index of them, and their failures grouped.

mod assembly;
mod comparisons;
mod gather;
mod in_order;
mod index;
mod journal;
mod labels;
mod listing;
mod names;
mod progress;
mod repeats;
mod run;
mod sets;
mod shard;
mod survey;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::num::NonZeroU32;
use std::path::Path;

use rayon::iter::Either;
use rayon::prelude::*;

use self::comparisons::Comparisons;
use self::gather::Job;
pub(crate) use self::in_order::read_in_order;
use self::index::Question;
pub(crate) use self::index::Row;
pub use self::index::{Groups, Index, UnknownChoice};
use self::journal::{Done, Earlier, Journal};
pub use self::labels::Labels;
use self::labels::{LabelSet, Names, Unused};
use self::listing::{CHECK_THE_PATH, Listing};
use self::names::Namer;
pub use self::progress::Progress;
use self::run::{Keyed, Runner};
use self::shard::Shard;
use crate::analysis::stable_hash;
use crate::error::{InputError, Refusal};
use crate::output::{self, Lock, OutputError};
use crate::privacy::{Scrubber, Secrets};
use crate::read::Reader;
use crate::write::View;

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
    labels: Labels,
    question: Option<Question>,
}

impl Batch {
    /// A batch that writes the three JSON files for each recording.
    pub fn new(reader: Reader) -> Self {
        Self {
            reader,
            views: Some(Vec::new()),
            redacted_keys: None,
            shard: None,
            labels: Labels::default(),
            question: None,
        }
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

    /// Keeps these labels in the index, and compares each run that did not pass with the passing runs
    /// of its task, as [`Reader::good`] does.
    pub fn labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    /// As [`Index::by`], for one of the labels given so far or a key of the index.
    ///
    /// Whether some recording has the baseline is only certain after the run: see
    /// [`Index::check_baseline`].
    pub fn by(self, key: &str, baseline: Option<&str>) -> Result<Self, UnknownChoice> {
        let question = Question::new(key, baseline, self.labels.sets())?;
        question.check_labels(self.labels.sets())?;
        Ok(Self { question: Some(question), ..self })
    }

    /// Reads `inputs` into `folder`. A recording that cannot be read is a row of the index.
    ///
    /// The reports of recordings that are gone are removed. If that may only be because an input
    /// cannot be listed, the result is [`OutputError::Unlisted`] and nothing changes.
    pub fn run(
        &self,
        inputs: &[impl AsRef<Path>],
        folder: &Path,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Index, OutputError> {
        // With the folder locked first, no other run changes what is listed in it.
        let early_lock = folder.exists().then(|| Lock::acquire(folder)).transpose()?;
        let Listing { mut files, root, passed_over, mut given, absent } =
            Listing::of(inputs, Some(folder));
        if absent.len() == inputs.len() {
            return Err(OutputError::Unlisted(absent.into_iter().next().unwrap_or_else(no_input)));
        }
        let _lock = early_lock.map_or_else(|| Lock::acquire(folder), Ok)?;
        Index::check_folder(folder)?;
        given.append(self.labels.given.clone());
        given.check(folder, || output::batch_files(folder))?;
        files.retain(|(file, _)| !self.labels.are_from(file));

        let mut earlier = Journal::load(folder);
        progress(Progress::Sorting(files.len() as u64));
        let reading = stable_hash(&format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.reader));
        let files = survey::survey(files, &self.reader, reading, &mut earlier.surveys, &progress);
        let (jobs, no_recordings) =
            gather::jobs(&files, Namer::new(&root, self.redacted_keys.as_deref()));
        if let Some(error) = misleading_absence(&earlier, &jobs, &files, &root, absent) {
            return Err(OutputError::Unlisted(error));
        }
        let shard = self.shard.map(|(number, count)| Shard::new(number, count, jobs.len()));
        let (labels, unused, question) = self.label(&jobs);
        let mut comparisons = Comparisons::plan(&jobs, &labels, &files);
        let (jobs, mut labels): (Vec<_>, HashMap<_, _>) = (jobs.par_iter().zip(labels))
            .filter(|(job, _)| shard.is_none_or(|shard| shard.holds(&job.path)))
            .map(|(job, labels)| {
                let (views, keys, good) =
                    (&self.views, &self.redacted_keys, comparisons.stamp(job));
                let key = job.key(&files, &format!("{views:?} {keys:?} {good:?}"));
                ((key, job), (key, labels))
            })
            .unzip();

        let (mut done, jobs) = split_off_unchanged(jobs, &mut earlier, folder);
        let is_wanted: HashSet<_> = jobs.iter().map(|(_, job)| &job.folder).collect();
        for vanished in earlier.reports.keys().filter(|report| !is_wanted.contains(report)) {
            output::remove_report(folder, vanished)?;
        }

        // Reports that will change are first marked as unfinished, so that a killed run leaves no
        // stale entry.
        let changing = earlier.reports.keys().filter(|report| is_wanted.contains(report));
        // A survey quotes names and ids as they are, which a redacted folder must not.
        let surveyed = if self.redacted_keys.is_some() { &[] } else { &files[..] };
        let journal = Journal::begin(folder, surveyed, &done, changing)?;
        progress(Progress::Reading { changed: jobs.len() as u64, unchanged: done.len() as u64 });
        comparisons.prepare(jobs.iter().map(|(_, job)| *job), &self.reader);
        let runner = Runner {
            reader: &self.reader,
            views: self.views.as_deref(),
            redacted_keys: self.redacted_keys.as_deref(),
            folder,
            files: &files,
            comparisons: &comparisons,
            journal,
            progress: &progress,
        };
        done.extend(runner.run(&jobs)?);
        done.sort_by(|a, b| (&a.row.path, &a.folder).cmp(&(&b.row.path, &b.folder)));
        if !jobs.is_empty() {
            Journal::begin(folder, surveyed, &done, [].into_iter())?;
        }

        // The journal has no labels, so a change to one redoes only what it is compared with.
        let rows = done.into_iter().map(|done| Row {
            shard,
            labels: labels.remove(&done.key).unwrap_or_default(),
            ..done.row
        });
        let mut index = Index::new(rows.collect(), passed_over + no_recordings);
        index.is_masked = !self.reader.shows_secrets;
        (index.unused, index.question) = (unused, question);
        index.write_locked(folder).map(|()| index)
    }

    /// The labels of each job, those that fit none, and the question, all scrubbed as the reports are.
    fn label(&self, jobs: &[Job]) -> (Vec<LabelSet>, Unused, Option<Question>) {
        let mut scrubber = match &self.redacted_keys {
            Some(keys) => Scrubber::for_sharing(Secrets::with_names(keys)),
            None if self.reader.shows_secrets => Scrubber::exact(&[]),
            None => Scrubber::new(Secrets::default()),
        };
        let names = jobs.iter().map(|job| Names { relative: &job.path, full: &job.full_path });
        let fits = labels::fit(self.labels.paths(), &Vec::from_iter(names));
        let (sets, unused) = self.labels.hand_out(&fits, jobs.len(), &mut scrubber);
        (sets, unused, self.question.as_ref().map(|it| it.scrubbed(&mut scrubber)))
    }
}

/// The earlier results that still hold, which are taken out of `earlier`, and the other jobs.
fn split_off_unchanged<'a>(
    jobs: Vec<Keyed<'a>>,
    earlier: &mut Earlier,
    folder: &Path,
) -> (Vec<Done>, Vec<Keyed<'a>>) {
    let by_key: HashMap<_, _> =
        earlier.reports.values().flatten().map(|done| (done.key, done)).collect();
    let (unchanged, jobs): (Vec<_>, Vec<_>) = jobs.into_par_iter().partition_map(|(key, job)| {
        match by_key.get(&key).filter(|done| done.is_on_disk(folder)) {
            Some(done) => Either::Left(done.folder.clone()),
            None => Either::Right((key, job)),
        }
    });
    (unchanged.iter().filter_map(|report| earlier.reports.remove(report)?).collect(), jobs)
}

fn no_input() -> InputError {
    Refusal::new("it is empty", "check the command that made it").at("the list of inputs")
}

/// Finds an input that could not be listed and that held recordings in an earlier run. Going on
/// would remove their reports as if they had been deleted.
fn misleading_absence(
    earlier: &Earlier,
    jobs: &[Job],
    files: &[survey::File],
    root: &str,
    absent: Vec<InputError>,
) -> Option<InputError> {
    let reported = earlier.reports.values().flatten().filter(|done| done.row.dialect.is_some());
    let mut gone: BTreeSet<_> = reported.map(|done| done.row.path.as_str()).collect();
    if gone.is_empty() {
        return None;
    }
    let mut unlisted = Vec::new();
    for job in jobs {
        match job.unlisted(files) {
            Some(error) => unlisted.push((job.path.as_str(), error)),
            None => drop(gone.remove(job.path.as_str())),
        }
    }
    let hides_one = |path: &str| {
        let below = format!("{path}/");
        gone.contains(path) || gone.range(&*below..).next().is_some_and(|it| it.starts_with(&below))
    };
    let has_no_recording = !jobs.iter().any(|job| job.may_be_recording(files));
    let nothing = || Refusal::new("it holds no recording", CHECK_THE_PATH).at(root);
    absent
        .into_iter()
        .find(|_| !gone.is_empty())
        .or_else(|| unlisted.into_iter().find(|(path, _)| hides_one(path)).map(|(_, error)| error))
        .or_else(|| has_no_recording.then(nothing))
}
