//! Reads the recordings that a batch would, in input order, and keeps none of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::assembly::{Assembly, CHANGED, Part};
use super::gather::{self, Entry, Job, Work};
use super::listing::{CHECK_THE_PATH, Listing};
use super::names::Namer;
use super::survey::{self, File};
use crate::error::Refusal;
use crate::input;
use crate::model::{Manifest, Report};
use crate::parallel::map_in_order;
use crate::privacy::{Scrubber, Secrets};
use crate::read::{Reader, SubAgentIndex};

/// Calls `map` with the path and report of each recording, in parallel, and `sink` with the results in
/// order, until it breaks. What cannot be read is a report that has only errors.
///
/// The order is that of the inputs, by name in a folder, and as stored in an archive.
pub(crate) fn read_in_order<T: Send>(
    reader: &Reader,
    inputs: &[impl AsRef<Path>],
    map: impl Fn(&str, Report) -> T + Sync,
    mut sink: impl FnMut(T) -> ControlFlow<()> + Send,
) -> ControlFlow<()> {
    let listed = Listing::of(inputs, None).files;
    let files = survey::survey(listed, reader, 0, &mut HashMap::new(), &|_| {});
    let (mut jobs, _) = gather::jobs(&files, Namer::new("", None));
    for input in sort_as_given(&mut jobs, &files, inputs) {
        let path = input::shown(input);
        let refusal = Refusal::new("it holds no recording", CHECK_THE_PATH);
        sink(map(&path, unreadable([(&*path, refusal)])))?;
    }

    let mut walk = Walk { reader, files: &files, map: &map, sink: &mut sink };
    let mut stretches = jobs.chunk_by(|a, b| archive_of(a) == archive_of(b));
    stretches.try_for_each(|jobs| match archive_of(&jobs[0]) {
        Some(file) => walk.archive(&files[file], jobs),
        None => walk.files(jobs),
    })
}

/// Sorts the jobs by the input that leads to them, and returns the inputs that lead to none.
fn sort_as_given<'a>(
    jobs: &mut [Job],
    files: &[File],
    inputs: &'a [impl AsRef<Path>],
) -> Vec<&'a Path> {
    let inputs = inputs.iter().map(AsRef::as_ref);
    let positions: HashMap<_, _> = inputs.clone().zip(0..inputs.len()).rev().collect();
    let rank = |at: &usize| {
        let inputs = files[*at].location.ancestors().filter_map(|path| positions.get(path));
        (inputs.min(), *at)
    };
    jobs.sort_by_cached_key(|job| {
        (job.positions().iter().map(rank).min(), matches!(job.work, Work::Damage { .. }))
    });
    for job in jobs.iter_mut() {
        if let Work::Files(positions) = &mut job.work {
            positions.sort_by_cached_key(rank);
        }
    }
    let read = jobs.iter().flat_map(Job::positions).map(|&at| &files[at].location);
    let useful: HashSet<_> = read.flat_map(|file| file.ancestors()).collect();
    inputs.filter(|input| !useful.contains(input)).collect()
}

fn archive_of(job: &Job) -> Option<usize> {
    if let Work::Entries { file, .. } = job.work { Some(file) } else { None }
}

fn entries_of(job: &Job) -> &[Entry] {
    if let Work::Entries { entries, .. } = &job.work { entries } else { &[] }
}

struct Walk<'a, T> {
    reader: &'a Reader,
    files: &'a [File],
    map: &'a (dyn Fn(&str, Report) -> T + Sync),
    sink: &'a mut (dyn FnMut(T) -> ControlFlow<()> + Send),
}

impl<T: Send> Walk<'_, T> {
    /// Jobs that are no entries of an archive.
    fn files(&mut self, jobs: &[Job]) -> ControlFlow<()> {
        let Self { reader, files, map, .. } = *self;
        let bytes = |job: &&Job| {
            let sizes = job.positions().iter().flat_map(|&at| files[at].location.metadata());
            sizes.map(|it| it.len()).sum::<u64>().try_into().unwrap_or(usize::MAX)
        };
        let (is_over, sub_agents) = (AtomicBool::new(false), SubAgentIndex::default());
        let read = |job: &Job| {
            (!is_over.load(Relaxed))
                .then(|| map(&job.path, read_files(reader, files, job, &sub_agents)))
        };
        map_in_order(jobs.iter().take_while(|_| !is_over.load(Relaxed)), bytes, read, |done| {
            if let Some(done) = done.filter(|_| !is_over.load(Relaxed)) {
                is_over.store((self.sink)(done).is_break(), Relaxed);
            }
        });
        if is_over.into_inner() { Break(()) } else { Continue(()) }
    }

    /// A recording has its turn when the last of its entries has been read.
    fn archive(&mut self, file: &File, jobs: &[Job]) -> ControlFlow<()> {
        let Self { reader, map, .. } = *self;
        let assembly = Assembly::new(reader, jobs.iter().map(entries_of));
        let mut pass_on = |parts: Vec<Part>| {
            let whole: Vec<_> = parts.into_iter().filter_map(|part| assembly.add(part)).collect();
            let finish = |(at, entries): (usize, _)| map(&jobs[at].path, reader.report_of(entries));
            let done: Vec<_> = whole.into_par_iter().map(finish).collect();
            done.into_iter().try_for_each(&mut *self.sink)
        };

        let visit = |path: &Arc<str>, text: &mut dyn Read| {
            assembly.read(path, text).map(|part| (path.clone(), part))
        };
        let (max_bytes, mut damaged) = (reader.settings.max_bytes, BTreeMap::new());
        input::open_in_order(&file.location, &file.survey.path, max_bytes, &visit, &mut |read| {
            let (late, sound): (Vec<_>, Vec<_>) =
                read.into_iter().flatten().partition(|(_, part)| part.is_damaged);
            damaged.extend(late);
            pass_on(sound.into_iter().map(|(_, part)| part).collect())
        })?;
        pass_on(damaged.into_values().collect())?;

        assembly.missed().map(|at| &*jobs[at].path).try_for_each(|path| {
            (self.sink)(map(path, unreadable([(path, Refusal::new(CHANGED, "try again"))])))
        })
    }
}

fn read_files(reader: &Reader, files: &[File], job: &Job, sub_agents: &SubAgentIndex) -> Report {
    if let Work::Damage { warnings, .. } = &job.work {
        return unreadable(warnings.iter().map(|warning| {
            let (path, fact) = warning.rsplit_once(": ").unwrap_or((&job.path, warning));
            (path, Refusal::new(fact.trim_end_matches('.'), "get a whole copy of the archive"))
        }));
    }
    let files = job.positions().iter().map(|&at| &files[at]);
    let locations: Vec<_> = files.clone().map(|file| &*file.location).collect();
    // A session that was named without its folder has sub-agents that nobody listed.
    let are_named = files.clone().all(|file| file.is_named);
    if are_named {
        reader.read_with_index(locations, sub_agents)
    } else {
        reader.read_together(&locations)
    }
}

fn unreadable<'a>(refusals: impl IntoIterator<Item = (&'a str, Refusal)>) -> Report {
    let mut scrubber = Scrubber::new(Secrets::default());
    let errors = refusals.into_iter().map(|(path, it)| it.at(&scrubber.label(path))).collect();
    Report::new(Vec::new(), Vec::new(), Manifest { errors, ..Manifest::default() })
}
