//! What a run was given to read, and so must not replace or remove.

use std::path::{Path, PathBuf};

/// Files and folders, by their real paths.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputPaths(pub Vec<PathBuf>);

impl InputPaths {
    pub(crate) fn add(&mut self, path: &Path) {
        // Where the system has this link, it leads to the file that the shell redirected.
        let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
        self.0.extend(path.canonicalize());
    }

    /// Whether there is a file at `path` that was given, or that lies in a folder which was.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.0.iter().any(|given| real.starts_with(given)))
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }
}
