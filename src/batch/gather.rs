//! Makes a job of each recording among the files, and in each archive that counts as a folder.

use std::collections::BTreeMap;

use super::names::Namer;
use super::repeats;
use super::sets::{Member, Set, sets};
use super::survey::{Content, File};
use crate::analysis::stable_hash;
use crate::error::InputError;
use crate::input;
use crate::place::split_path;

/// The work that gives one row of the index.
pub(super) struct Job {
    /// As the index shows it.
    pub path: String,
    /// With the input's own path, and not scrubbed.
    pub full_path: String,
    /// Its report's folder, from the batch's.
    pub folder: String,
    pub work: Work,
}

pub(super) enum Work {
    /// These files, by their positions.
    Files(Vec<usize>),
    /// Entries of one file.
    Entries { file: usize, entries: Vec<Entry> },
    /// Damage to an archive that belongs to none of its recordings.
    Damage { file: usize, warnings: Vec<String> },
}

pub(super) struct Entry {
    pub path: String,
    /// What its archive showed to be wrong with it.
    pub damage: Vec<String>,
}

impl Job {
    /// Changes whenever the job's result could.
    pub(super) fn key(&self, files: &[File], settings: &str) -> u64 {
        let stamps: Vec<_> =
            self.files(files).map(|it| (&it.survey.path, it.survey.stamp)).collect();
        stable_hash(&format!("{settings} {} {} {stamps:?}", self.path, self.folder))
    }

    /// The error, if its path is a folder or link that could not be listed.
    pub(super) fn unlisted(&self, files: &[File]) -> Option<InputError> {
        let file = self.files(files).find(|file| matches!(file.survey.content, Content::Whole))?;
        input::unlisted(&file.location).map(|refusal| refusal.at(&file.survey.path))
    }

    /// False if it is known already to give only an error.
    pub(super) fn may_be_recording(&self, files: &[File]) -> bool {
        self.files(files).any(|file| match &file.survey.content {
            Content::Loose(member) => member.ties.is_some(),
            Content::Whole => input::unlisted(&file.location).is_none(),
            Content::Split { .. } => true,
        })
    }

    fn files<'a>(&self, all: &'a [File]) -> impl Iterator<Item = &'a File> {
        self.positions().iter().map(|&at| &all[at])
    }

    /// The positions of its files.
    pub(super) fn positions(&self) -> &[usize] {
        match &self.work {
            Work::Files(positions) => positions,
            Work::Entries { file, .. } | Work::Damage { file, .. } => std::slice::from_ref(file),
        }
    }
}

/// The jobs, and how many files are passed over as no recordings.
pub(super) fn jobs(files: &[File], mut namer: Namer) -> (Vec<Job>, usize) {
    let (mut named, mut loose, mut passed_over) = (Vec::new(), Vec::new(), 0);
    let repeats = repeats::reports(files);
    let mut keep = |set: &Set, lead: &Member, is_named: bool| {
        let is_recording = set.is_recording || is_named_like_a_recording(&lead.path);
        let is_kept = is_named || (is_recording && !repeats.contains(&*lead.path));
        passed_over += usize::from(!is_kept);
        let names_folder = lead.ties.as_ref().is_some_and(|ties| ties.names_folder);
        is_kept.then(|| if names_folder { split_path(&lead.path).0 } else { &lead.path }.to_owned())
    };
    for (file, File { survey, .. }) in files.iter().enumerate() {
        match &survey.content {
            Content::Loose(member) => loose.push((file, member)),
            Content::Whole => named.push((survey.path.clone(), Work::Files(vec![file]))),
            Content::Split { members, damage } => {
                let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
                for warning in damage {
                    by_path
                        .entry(warning.rsplit_once(": ").unwrap_or_default().0)
                        .or_default()
                        .push(warning.clone());
                }
                for set in sets(&members.iter().collect::<Vec<_>>()) {
                    let Some(name) = keep(&set, &members[set.lead], false) else { continue };
                    let paths = set.members.iter().map(|&at| &members[at].path);
                    let entries = paths.map(|path| Entry {
                        path: path.clone(),
                        damage: by_path.remove(&**path).unwrap_or_default(),
                    });
                    named.push((name, Work::Entries { file, entries: entries.collect() }));
                }
                let warnings: Vec<_> = by_path.into_values().flatten().collect();
                named.extend(
                    (!warnings.is_empty())
                        .then(|| (survey.path.clone(), Work::Damage { file, warnings })),
                );
            }
        }
    }
    for set in sets(&loose.iter().map(|(_, member)| *member).collect::<Vec<_>>()) {
        let (file, lead) = loose[set.lead];
        let work = Work::Files(set.members.iter().map(|&at| loose[at].0).collect());
        named.extend(keep(&set, lead, files[file].is_named).map(|name| (name, work)));
    }

    named.sort_by(|(a, _), (b, _)| a.cmp(b));
    let job = |(name, work): (String, Work)| {
        let (path, folder) = namer.name(&name);
        Job { path, full_path: name, folder, work }
    };
    (named.into_iter().map(job).collect(), passed_over)
}

/// A file of no known format counts as a failure only if it is named like a recording, which a
/// README is not.
fn is_named_like_a_recording(path: &str) -> bool {
    const ENDINGS: [&str; 11] =
        ["json", "jsonl", "ndjson", "har", "sse", "eval", "zip", "gz", "tgz", "zst", "tar"];
    let name = split_path(path).1.to_lowercase();
    !name.starts_with('.')
        && name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}
