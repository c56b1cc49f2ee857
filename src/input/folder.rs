//! Lists the files that one input stands for.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::log::Log;

/// `input` itself, or the files below it in name order. A folder that cannot be listed is among
/// them, so that opening it says why.
///
/// `skip` is a folder not to descend into: the one that the report is about to be written to.
pub(crate) fn list(input: &Path, skip: Option<&Path>, log: &mut Log) -> Vec<PathBuf> {
    if input == Path::new("-") || !input.is_dir() {
        return vec![input.to_owned()];
    }
    let skip = skip.and_then(|folder| folder.canonicalize().ok());
    let is_skipped = |path: &Path| skip.is_some() && path.canonicalize().ok() == skip;
    let walk = WalkDir::new(input).min_depth(1).sort_by_file_name().into_iter();

    let mut files = Vec::new();
    for entry in
        walk.filter_entry(|entry| !(entry.file_type().is_dir() && is_skipped(entry.path())))
    {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() || entry.path().is_file() => {
                files.push(entry.into_path())
            }
            // A pipe would block for ever, and a link to a folder can loop.
            Ok(entry) => log.note(shown(entry.path()), "not a regular file, so it was passed over"),
            Err(error) => files.push(error.path().unwrap_or(input).to_owned()),
        }
    }
    files
}

/// A path with `/` between its parts on every system, so that reports do not differ by it.
pub(crate) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
