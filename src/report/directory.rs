//! Writes a report into a folder: each file whole or not at all, and never over someone else's.
//!
//! The manifest there lists what an earlier run wrote, and so what this run may replace or remove.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;

use super::staging::{Staged, remove_unfinished};
use crate::manifest::MANIFEST_FORMAT;

const MANIFEST: &str = "manifest.json";
/// More files than this are not all kept open at once.
const MANY: usize = 16;

/// Why a report could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The folder holds a file of that name which is no part of an earlier report.
    #[error("{} was not written by turnscribe, and would be overwritten", .0.display())]
    Foreign(PathBuf),
    /// The system refused.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

type Content<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'a>;

pub(super) struct File<'a> {
    name: String,
    content: Content<'a>,
}

pub(super) fn file<'a>(
    name: impl Into<String>,
    content: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'a,
) -> File<'a> {
    File { name: name.into(), content: Box::new(content) }
}

/// `manifest` is given the names of all the files, its own among them.
pub(super) fn write(
    folder: &Path,
    files: Vec<File>,
    manifest: impl Fn(&[String], &mut dyn Write) -> io::Result<()> + Send + Sync,
) -> Result<Vec<String>, OutputError> {
    let mut names: Vec<_> = files.iter().map(|file| file.name.clone()).collect();
    names.push(MANIFEST.to_owned());
    let earlier = earlier_files(folder);
    let is_foreign =
        |name: &&String| !earlier.contains(*name) && folder.join(name).symlink_metadata().is_ok();
    if let Some(name) = names.iter().find(is_foreign) {
        return Err(OutputError::Foreign(folder.join(name)));
    }
    fs::create_dir_all(folder).map_err(|error| OutputError::Io(folder.into(), error))?;
    remove_unfinished(folder);

    // Nothing is replaced until everything is written, so a full disk leaves the earlier report.
    // The manifest goes last and comes first, so it lists all our files wherever a run is killed.
    let manifest = file(MANIFEST, |out| manifest(&names, out));
    let all: Vec<_> = [&manifest].into_iter().chain(&files).collect();
    let at = |file: &File, error| OutputError::Io(folder.join(&file.name), error);
    let stage = |file: &&File| {
        Staged::write(folder, all.len() > MANY, &file.content).map_err(|error| at(file, error))
    };
    let staged: Vec<_> = all.par_iter().map(stage).collect::<Result<_, _>>()?;
    // Removing first also spares the flush that some file systems do on a rename over a file.
    remove_all(folder, &earlier)?;
    for (file, staged) in all.into_iter().zip(staged) {
        let subfolder = file
            .name
            .rsplit_once('/')
            .map(|(subfolder, _)| fs::create_dir_all(folder.join(subfolder)));
        subfolder
            .transpose()
            .and_then(|_| staged.place(&folder.join(&file.name)))
            .map_err(|error| at(file, error))?;
    }
    drop(manifest);
    Ok(names)
}

/// Writes one file that is known to be ours.
pub(crate) fn replace(
    folder: &Path,
    name: &str,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), OutputError> {
    let buffered = |out: &mut dyn Write| {
        let mut out = io::BufWriter::with_capacity(64 << 10, out);
        content(&mut out).and_then(|()| out.flush())
    };
    remove_unfinished(folder);
    let staged = fs::create_dir_all(folder).and_then(|()| Staged::write(folder, false, buffered));
    staged
        .and_then(|it| it.place(&folder.join(name)))
        .map_err(|error| OutputError::Io(folder.join(name), error))
}

/// Removes the report in `below`, and the folders that this leaves empty up to `root`.
pub(crate) fn remove_report(root: &Path, below: &str) -> Result<(), OutputError> {
    if stays_inside(root, below) {
        let folder = root.join(below);
        remove_unfinished(&folder);
        remove_all(&folder, &earlier_files(&folder))?;
        remove_empty_folders(root, Path::new(below));
    }
    Ok(())
}

fn earlier_files(folder: &Path) -> HashSet<String> {
    #[derive(Deserialize)]
    struct Earlier {
        format: String,
        files: Vec<String>,
    }
    let path = folder.join(MANIFEST);
    let text = path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    let earlier =
        serde_json::from_slice::<Earlier>(&text).ok().filter(|it| it.format == MANIFEST_FORMAT);
    let listed = earlier
        .into_iter()
        .flat_map(|earlier| earlier.files.into_iter().chain([MANIFEST.to_owned()]));
    listed.filter(|name| stays_inside(folder, name)).collect()
}

/// A manifest may have come from anywhere, so a name in it must not lead out of the folder.
fn stays_inside(folder: &Path, name: &str) -> bool {
    let mut folders =
        Path::new(name).ancestors().skip(1).filter(|part| !part.as_os_str().is_empty());
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        && !folders.any(|part| folder.join(part).is_symlink())
}

fn remove_all(folder: &Path, names: &HashSet<String>) -> Result<(), OutputError> {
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

/// Stops at the first that holds anything.
fn remove_empty_folders(root: &Path, below: &Path) {
    let mut folders = below.ancestors().filter(|folder| !folder.as_os_str().is_empty());
    let _ = folders.try_for_each(|folder| fs::remove_dir(root.join(folder)));
}
