//! Where the copy may go, and how it gets there whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::output::{Staged, StagedFolder};

/// The real place that `output` names, which need not exist. `None` is standard output.
pub(super) fn resolve(output: &Path) -> io::Result<Option<PathBuf>> {
    if output == Path::new("-") {
        return Ok(None);
    }
    let mut real = PathBuf::new();
    for part in std::path::absolute(output)?.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(Some(real))
}

pub(super) fn objection(
    input: &Path,
    is_folder: bool,
    target: Option<&Path>,
) -> Option<&'static str> {
    let Some(target) = target else {
        return is_folder.then_some("a folder does not fit on standard output");
    };
    if input.canonicalize().is_ok_and(|input| target.starts_with(input)) {
        Some("it is the input, or lies inside it")
    } else if is_folder {
        let is_empty = || target.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        (target.exists() && !is_empty()).then_some("it exists, and is not an empty folder")
    } else {
        (target.exists() && !target.is_file()).then_some("the copy is one file, and that is none")
    }
}

fn parent(target: &Path) -> io::Result<&Path> {
    let parent = target.parent().unwrap_or(target);
    fs::create_dir_all(parent).map(|()| parent)
}

pub(super) fn write_file(target: Option<&Path>, bytes: &[u8]) -> io::Result<()> {
    let Some(target) = target else {
        return match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        };
    };
    Staged::write(parent(target)?, false, |out| out.write_all(bytes))?.place(target)
}

pub(super) fn folder_beside(target: &Path) -> io::Result<StagedFolder> {
    StagedFolder::remove_abandoned(parent(target)?);
    StagedFolder::new(parent(target)?)
}
