//! Keeps a run from replacing or removing a file that it was given to read.

use std::path::Path;

use super::OutputError;
use crate::model::InputPaths;

impl InputPaths {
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
