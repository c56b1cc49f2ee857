//! The files of a batch's inputs, and what could not be listed.

use std::path::{Path, PathBuf};

use crate::error::{InputError, Refusal};
use crate::homes;
use crate::input;
use crate::model::InputPaths;
use crate::output::is_batch_folder;
use crate::output::names::{GROUPS, MANIFEST, ROWS};
use crate::place::split_path;

#[derive(Default)]
pub(super) struct Listing {
    /// Each file, and whether the user named it.
    pub files: Vec<(PathBuf, bool)>,
    /// The folder or archive that the recordings' paths are relative to, with its final `/`.
    pub root: String,
    pub passed_over: usize,
    pub given: InputPaths,
    /// The inputs that are missing, unreadable or empty, as a disk that is not mounted is.
    pub absent: Vec<InputError>,
}

impl Listing {
    pub(super) fn of(inputs: &[impl AsRef<Path>], output: Option<&Path>) -> Self {
        let mut all = Self { root: root(inputs), ..Self::default() };
        for input in inputs.iter().map(AsRef::as_ref) {
            let (found, others) = homes::list(input, output);
            let absence = match &found.files[..] {
                [] if others > 0 => Some(homes::no_session()),
                [] => Some(Refusal::new("it holds no files", CHECK_THE_PATH)),
                [only] if only == input => input::unlisted(input),
                _ => None,
            };
            all.absent.extend(absence.map(|refusal| refusal.at(&input::shown(input))));
            // A report's folder is named by its manifest.
            let named = [input.to_owned(), input.join(MANIFEST)];
            let (indexes, files): (Vec<_>, Vec<_>) =
                found.files.into_iter().partition(|file| file != input && is_of_index(file));
            all.files.extend(files.into_iter().map(|file| (file.clone(), named.contains(&file))));
            all.passed_over += found.passed_over.len() + others + indexes.len();
            all.given.append(found.given);
        }
        all.files.sort();
        all.files.dedup_by(|later, earlier| later.0 == earlier.0);
        all
    }
}

pub(super) const CHECK_THE_PATH: &str = "check the path, and that its disk is mounted";

fn root(inputs: &[impl AsRef<Path>]) -> String {
    let mut paths = inputs.iter().map(|input| input::shown(input.as_ref()));
    let first = paths.next().unwrap_or_default();
    if inputs.len() == 1 {
        return format!("{}/", first.trim_end_matches('/'));
    }
    let mut root = split_path(first.trim_end_matches('/')).0;
    for path in paths {
        while !path.starts_with(root) {
            root = split_path(&root[..root.len() - 1]).0;
        }
    }
    root.to_owned()
}

/// The files of another batch's index are named like recordings, and are none.
fn is_of_index(file: &Path) -> bool {
    (file.ends_with(ROWS) || file.ends_with(GROUPS)) && file.parent().is_some_and(is_batch_folder)
}
