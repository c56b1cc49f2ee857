//! Writes a report into a folder, in the place of the one that an earlier run left there.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::contents::{Contents, is_live, stays_inside};
use super::names::{EARLIER_REPLAYS, MANIFEST};
use super::staging::{Staged, remove_unfinished};
use super::{Lock, OutputError};
use crate::model::InputPaths;

/// More files than this are not all kept open at once.
const MANY: usize = 16;

type Content<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'a>;

pub(crate) struct File<'a> {
    name: String,
    content: Content<'a>,
}

pub(crate) fn file<'a>(
    name: impl Into<String>,
    content: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'a,
) -> File<'a> {
    File { name: name.into(), content: Box::new(content) }
}

/// A folder, and what decides whether a report may go there.
pub(crate) struct Destination<'a> {
    pub folder: &'a Path,
    pub given: &'a InputPaths,
    pub is_scrubbed: bool,
}

/// What becomes of the files that are there.
struct Plan {
    removed: BTreeSet<String>,
    /// Each file of an earlier replay, and the name that it is to have.
    kept: Vec<(String, String)>,
}

impl Destination<'_> {
    /// Fails as writing files of these names would, but changes nothing that is there.
    pub(crate) fn check(&self, mut names: Vec<String>) -> Result<(), OutputError> {
        let _lock = Lock::acquire(self.folder)?;
        names.push(MANIFEST.to_owned());
        self.plan(&names)?;
        let trial = Staged::write(self.folder, false, |out| out.write_all(b"\n"));
        trial.map(drop).map_err(OutputError::at(self.folder))
    }

    /// `manifest` is given the names of all the files, its own among them, and of those kept.
    pub(crate) fn write(
        &self,
        files: Vec<File>,
        manifest: impl Fn(&[String], &[String], &mut dyn Write) -> io::Result<()> + Send + Sync,
    ) -> Result<Vec<String>, OutputError> {
        let folder = self.folder;
        let mut names: Vec<_> = files.iter().map(|file| file.name.clone()).collect();
        names.push(MANIFEST.to_owned());
        let _lock = Lock::acquire(folder)?;
        let plan = self.plan(&names)?;
        remove_unfinished(folder);

        // Nothing is replaced until everything is written, so a full disk leaves the earlier
        // report. The old manifest is removed last and the new one is placed first, so that all our
        // files are listed in one even if the run is killed.
        let kept: Vec<_> = plan.kept.iter().map(|(_, name)| name.clone()).collect();
        let manifest = file(MANIFEST, |out| manifest(&names, &kept, out));
        let all: Vec<_> = [&manifest].into_iter().chain(&files).collect();
        let stage = |file: &&File| {
            Staged::write(folder, all.len() > MANY, &file.content)
                .map_err(|error| OutputError::Io(folder.join(&file.name), error))
        };
        let staged: Vec<_> = all.par_iter().map(stage).collect::<Result<_, _>>()?;
        for (from, to) in plan.moves() {
            put(folder, to, |target| fs::rename(folder.join(from), target))?;
        }
        // Removing first also spares the flush that some file systems do on a rename over a file.
        remove_all(folder, &plan.removed)?;
        for (file, staged) in all.into_iter().zip(staged) {
            put(folder, &file.name, |target| staged.place(target))?;
        }
        drop(manifest);
        Ok(names)
    }

    fn plan(&self, names: &[String]) -> Result<Plan, OutputError> {
        let folder = self.folder;
        let Contents { report, live, is_scrubbed } = Contents::of(folder);
        if let Some(name) = live.first().filter(|_| self.is_scrubbed && !is_scrubbed) {
            return Err(OutputError::Unredacted(folder.join(name)));
        }
        let is_ours = |name: &str| report.contains(name) || live.contains(name);
        let is_foreign = |name: &&String| {
            // A file where a subfolder is needed is in the way too.
            let found = folder.join(name).symlink_metadata().map_err(|error| error.kind());
            matches!(found, Ok(_) | Err(io::ErrorKind::NotADirectory)) && !is_ours(name)
        };

        // A new replay uses the same file names as the last one, so those files move to
        // `replays/N/`.
        let aside = names.iter().any(|name| is_live(name)).then(|| next_replay_folder(folder));
        let keep = |name: &String| match &aside {
            Some(aside) if !name.starts_with(EARLIER_REPLAYS) => format!("{aside}{name}"),
            _ => name.clone(),
        };
        let kept: Vec<_> = live.iter().map(|name| (name.clone(), keep(name))).collect();
        if let Some(name) = names.iter().chain(kept.iter().map(|(_, to)| to)).find(is_foreign) {
            return Err(OutputError::Foreign(folder.join(name)));
        }
        let plan = Plan { removed: report, kept };
        let changing = || plan.removed.iter().chain(plan.moves().map(|(from, _)| from));
        self.given.check(folder, changing).map(|()| plan)
    }
}

impl Plan {
    fn moves(&self) -> impl Iterator<Item = &(String, String)> {
        self.kept.iter().filter(|(from, to)| from != to)
    }
}

fn next_replay_folder(folder: &Path) -> String {
    let entries = fs::read_dir(folder.join(EARLIER_REPLAYS)).into_iter().flatten().flatten();
    let last = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()).max();
    format!("{EARLIER_REPLAYS}{}/", last.map_or(1, |last| u64::from(last) + 1))
}

fn put(
    folder: &Path,
    name: &str,
    place: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<(), OutputError> {
    let target = folder.join(name);
    let subfolder = name.rsplit_once('/').map(|(below, _)| fs::create_dir_all(folder.join(below)));
    subfolder.transpose().and_then(|_| place(&target)).map_err(OutputError::at(&target))
}

/// Removes the report in `below`, and the folders that this leaves empty up to `root`.
pub(crate) fn remove_report(root: &Path, below: &str) -> Result<(), OutputError> {
    if stays_inside(root, below) {
        let folder = root.join(below);
        remove_unfinished(&folder);
        remove_all(&folder, &Contents::of(&folder).report)?;
        remove_empty_folders(root, Path::new(below));
    }
    Ok(())
}

fn remove_all(folder: &Path, names: &BTreeSet<String>) -> Result<(), OutputError> {
    for name in names.iter().filter(|name| *name != MANIFEST).chain(names.get(MANIFEST)) {
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(OutputError::Io(folder.join(name), error));
            }
            _ => Path::new(name)
                .parent()
                .into_iter()
                .for_each(|below| remove_empty_folders(folder, below)),
        }
    }
    Ok(())
}

/// Removes `below` and its parents, up to the first that is not empty.
fn remove_empty_folders(root: &Path, below: &Path) {
    let mut folders = below.ancestors().filter(|folder| !folder.as_os_str().is_empty());
    let _ = folders.try_for_each(|folder| fs::remove_dir(root.join(folder)));
}
