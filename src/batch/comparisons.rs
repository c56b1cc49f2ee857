//! Gives each failed run of a batch the passing runs of its task to be compared with.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::sync::Arc;

use rayon::prelude::*;

use super::assembly::Assembly;
use super::gather::{Job, Work};
use super::labels::{LabelSet, tasks};
use super::survey::File;
use crate::analysis::{GoodRuns, stable_hash};
use crate::input;
use crate::model::Report;
use crate::read::Reader;

pub(super) struct Comparisons<'a> {
    /// Of all shards, since a task's runs may fall to any of them.
    jobs: &'a [Job],
    files: &'a [File],
    tasks: Vec<Task>,
    /// The position of each failed run's task, by the run's report folder.
    task_of: HashMap<&'a str, usize>,
}

struct Task {
    /// Positions among the jobs.
    passed: Vec<usize>,
    /// Changes with those runs and their files.
    stamp: u64,
    /// Only their writes are kept, and only once a run needs them.
    good: GoodRuns,
}

impl<'a> Comparisons<'a> {
    /// `labels` runs parallel to `jobs`.
    pub(super) fn plan(jobs: &'a [Job], labels: &[LabelSet], files: &'a [File]) -> Self {
        let mut plan = Self { jobs, files, tasks: Vec::new(), task_of: HashMap::new() };
        for (position, task) in tasks(labels.iter()).into_iter().enumerate() {
            plan.task_of.extend(task.failed.iter().map(|&at| (&*jobs[at].folder, position)));
            let keys: Vec<_> = task.passed.iter().map(|&at| jobs[at].key(files, "")).collect();
            let stamp = stable_hash(&format!("{keys:?}"));
            plan.tasks.push(Task { passed: task.passed, stamp, good: GoodRuns::default() });
        }
        plan
    }

    /// Changes whenever what `job` is compared with could.
    pub(super) fn stamp(&self, job: &Job) -> Option<u64> {
        self.task(job).map(|task| task.stamp)
    }

    /// Reads the passing runs that the `pending` jobs are to be compared with.
    pub(super) fn prepare(&mut self, pending: impl Iterator<Item = &'a Job>, reader: &Reader) {
        let needed: BTreeSet<_> =
            pending.filter_map(|job| self.task_of.get(&*job.folder).copied()).collect();
        let passed = needed.iter().flat_map(|&at| &self.tasks[at].passed).copied();
        let mut runs = self.read(passed, reader);
        for at in needed {
            let Task { passed, good, .. } = &mut self.tasks[at];
            passed.iter().filter_map(|job| runs.remove(job)).for_each(|run| good.append(run));
        }
    }

    /// `reader`, with the good runs for `job` if it has any.
    pub(super) fn reader<'r>(&self, job: &Job, reader: &'r Reader) -> Cow<'r, Reader> {
        match self.task(job) {
            Some(task) => Cow::Owned(reader.clone().with_good_runs(task.good.clone())),
            None => Cow::Borrowed(reader),
        }
    }

    /// How many runs `job` is compared with.
    pub(super) fn count(&self, job: &Job) -> usize {
        self.task(job).map_or(0, |task| task.good.count())
    }

    fn task(&self, job: &Job) -> Option<&Task> {
        self.task_of.get(&*job.folder).map(|&at| &self.tasks[at])
    }

    /// The writes of those of the jobs at `positions` that are whole, in one pass over each archive.
    fn read(
        &self,
        positions: impl Iterator<Item = usize>,
        reader: &Reader,
    ) -> HashMap<usize, GoodRuns> {
        let (mut alone, mut archives) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for at in positions {
            match &self.jobs[at].work {
                Work::Files(files) => alone.push((at, files)),
                Work::Entries { file, entries } => {
                    archives.entry(*file).or_default().push((at, &entries[..]))
                }
                Work::Damage { .. } => {}
            }
        }
        let alone = alone.into_par_iter().filter_map(|(at, files)| {
            let locations: Vec<_> = files.iter().map(|&it| &*self.files[it].location).collect();
            // A pipe can be read only once, and that is for its own report.
            locations.iter().all(|it| it.is_file()).then_some(())?;
            Some((at, good_run(&reader.read_together(&locations))?))
        });
        let in_archives = archives.into_par_iter().flat_map_iter(|(file, wanted)| {
            let assembly = Assembly::new(reader, wanted.iter().map(|(_, entries)| *entries));
            let visit = |path: &Arc<str>, text: &mut dyn Read| {
                let (at, entries) = assembly.add(assembly.read(path, text)?)?;
                Some((wanted[at].0, good_run(&reader.report_of(entries))?))
            };
            let File { location, survey, .. } = &self.files[file];
            let opened = input::open(location, &survey.path, reader.settings.max_bytes, &visit).1;
            opened.into_iter().flat_map(|opened| opened.streams).filter_map(|(_, run)| run)
        });
        alone.chain(in_archives).collect()
    }
}

/// `None` for a run that is not whole, which would make right writes look wrong.
pub(super) fn good_run(report: &Report) -> Option<GoodRuns> {
    let is_whole = report.manifest.errors.is_empty() && !report.manifest.is_damaged;
    (is_whole && !report.conversations.is_empty()).then(|| GoodRuns::of(&report.masked()))
}
