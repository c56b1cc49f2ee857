//! Lists the files that the inputs stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::Refusal;
use crate::model::InputPaths;
use crate::output;

/// What one input stands for.
#[derive(Default)]
pub(crate) struct Listing {
    /// In name order. What could not be listed is among them, so that opening it says why.
    pub files: Vec<PathBuf>,
    /// Pipes, sockets and links back into the input, none of which hides a recording.
    pub passed_over: Vec<PathBuf>,
    pub given: InputPaths,
}

/// `input` itself, or the files below it, without those that turnscribe wrote into `output`.
pub(crate) fn list(input: &Path, output: Option<&Path>) -> Listing {
    let mut listing = Listing::default();
    if input == Path::new("-") || !input.is_dir() {
        listing.files.push(input.to_owned());
        listing.given.add(input);
        return listing;
    }
    let real = input.canonicalize().unwrap_or_else(|_| input.to_owned());
    // A link to a folder is not followed: it can loop, or lead anywhere on the machine.
    let hides_nothing = |entry: &DirEntry| match entry.path().metadata() {
        Ok(target) if target.is_dir() => {
            entry.path().canonicalize().is_ok_and(|target| target.starts_with(&real))
        }
        target => target.is_ok_and(|target| !target.is_file()),
    };
    for entry in WalkDir::new(input).min_depth(1).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() => listing.files.push(entry.into_path()),
            Ok(entry) if hides_nothing(&entry) => listing.passed_over.push(entry.into_path()),
            Ok(link) => {
                listing.given.add(link.path());
                listing.files.push(link.into_path());
            }
            Err(error) => listing.files.push(error.path().unwrap_or(input).to_owned()),
        }
    }

    let ours = output.and_then(|output| written_below(input, &real, output)).unwrap_or_default();
    // If the folder holds nothing but a report, the user means that report to be read.
    if listing.files.iter().all(|file| ours.contains(file)) || ours.is_empty() {
        listing.given.add(input);
    } else {
        listing.files.retain(|file| !ours.contains(file));
    }
    listing
}

/// The regular files at most `depth` below `folder`, in name order. `folder` may be empty or missing.
///
/// Nobody named these, so no link below it is followed.
pub(crate) fn files_below(folder: &str, depth: usize) -> Vec<PathBuf> {
    let root = Path::new(".").join(folder);
    let walk = WalkDir::new(&root).max_depth(depth).sort_by_file_name();
    let files = walk.into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files
        .filter_map(|file| Some(Path::new(folder).join(file.path().strip_prefix(&root).ok()?)))
        .collect()
}

/// The files that turnscribe wrote into `output`, spelled as a walk of `input` finds them.
fn written_below(input: &Path, real_input: &Path, output: &Path) -> Option<HashSet<PathBuf>> {
    let folder = input.join(output.canonicalize().ok()?.strip_prefix(real_input).ok()?);
    Some(output::written_in(output).map(|name| folder.join(name)).collect())
}

/// Why a path that [`list`] gave is no file at all, if it is not.
pub(crate) fn unlisted(path: &Path) -> Option<Refusal> {
    match path.metadata() {
        _ if path == Path::new("-") => None,
        Ok(found) if !found.is_dir() => None,
        Ok(_) if path.is_symlink() => Some(Refusal::new(
            "it is a link to a folder, which is not followed",
            "pass that folder as an input of its own",
        )),
        Ok(_) => Some(Refusal::new("the folder cannot be listed", "make it readable")),
        Err(_) if path.is_symlink() => Some(Refusal::new(
            "it is a link that leads nowhere",
            "mount or restore its target, or remove the link",
        )),
        Err(error) => Some(error.into()),
    }
}

/// A path with `/` between its parts on every system, so that reports do not differ by it.
pub(crate) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
