//! What a run was given to read, and so must not replace or remove.

use std::path::{Path, PathBuf};

use super::OutputError;

/// Files and folders, by their real paths.
#[derive(Clone, Debug, Default)]
pub(crate) struct Given(Vec<PathBuf>);

impl Given {
    pub(crate) fn add(&mut self, path: &Path) {
        // Where the system has this link, it leads to the file that the shell redirected.
        let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
        self.0.extend(path.canonicalize());
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    /// Fails if a file in `folder` that is about to change was given, or lies in a folder that was.
    ///
    /// `changing` is asked only if an input lies in `folder` at all.
    pub(crate) fn check<Names: IntoIterator<Item: AsRef<Path>>>(
        &self,
        folder: &Path,
        changing: impl FnOnce() -> Names,
    ) -> Result<(), OutputError> {
        let Some(real) = (!self.0.is_empty()).then(|| folder.canonicalize().ok()).flatten() else {
            return Ok(());
        };
        let inside: std::collections::HashSet<_> =
            self.0.iter().filter_map(|path| path.strip_prefix(&real).ok()).collect();
        if inside.is_empty() {
            return Ok(());
        }
        let is_given = |name: &Path| name.ancestors().any(|part| inside.contains(part));
        match changing().into_iter().find(|name| is_given(name.as_ref())) {
            Some(name) => Err(OutputError::Input(folder.join(name))),
            None => Ok(()),
        }
    }
}
