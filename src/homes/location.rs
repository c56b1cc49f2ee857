//! Turns the places in the table of homes into paths on this machine.

use std::env;
use std::path::{Path, PathBuf};

use super::pattern;
use crate::error::InputError;
use crate::input::shown;

/// A [`pattern`] that starts at `$VARIABLE`, at `~`, or at `{config}`, the system's folder for
/// programs' settings.
pub(crate) struct Location {
    start: PathBuf,
    pattern: &'static str,
}

impl Location {
    /// The first of these whose start is set.
    pub(crate) fn first_of(locations: &[&'static str]) -> Option<Self> {
        locations.iter().find_map(|location| {
            let (start, pattern) = pattern::split_first(location);
            let start = match start.strip_prefix('$') {
                Some(name) => variable(name),
                None if start == "~" => env::home_dir(),
                None if cfg!(windows) => variable("APPDATA"),
                None if cfg!(target_os = "macos") => in_home("Library/Application Support"),
                None => variable("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
            };
            Some(Self { start: std::path::absolute(start?).ok()?, pattern })
        })
    }

    pub(crate) fn find(&self, errors: &mut Vec<InputError>) -> Vec<PathBuf> {
        pattern::find(&self.start, self.pattern, errors)
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.start.join(self.pattern)
    }
}

/// A path with `~` for the user's home folder.
pub(crate) fn abbreviated(path: &Path) -> String {
    let below = env::home_dir().and_then(|home| path.strip_prefix(home).ok());
    let path = shown(&below.map_or(path.to_owned(), |below| Path::new("~").join(below)));
    path.strip_suffix('/').filter(|it| !it.is_empty()).unwrap_or(&path).to_owned()
}

/// Several agents expand a `~` that the shell has left in.
fn variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?);
    path.strip_prefix("~").ok().and_then(in_home).or(Some(path))
}

fn in_home(path: impl AsRef<Path>) -> Option<PathBuf> {
    Some(env::home_dir()?.join(path))
}
