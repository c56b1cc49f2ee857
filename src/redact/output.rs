//! Where the copy may go, and how it gets there whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::{Builder, TempDir};

use crate::report::staging::{Staged, UNFINISHED};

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

/// A folder that gets its name once it is whole.
pub(super) struct Folder(TempDir);

impl Folder {
    pub(super) fn beside(target: &Path) -> io::Result<Self> {
        Builder::new().prefix(UNFINISHED).tempdir_in(parent(target)?).map(Self)
    }

    pub(super) fn add(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.0.path().join(name);
        parent(&path)?;
        fs::File::create_new(path)?.write_all(bytes)
    }

    pub(super) fn put_in_place(mut self, target: &Path) -> io::Result<()> {
        if target.exists() {
            fs::remove_dir(target)?;
        }
        fs::rename(self.0.path(), target)?;
        self.0.disable_cleanup(true);
        Ok(())
    }
}
