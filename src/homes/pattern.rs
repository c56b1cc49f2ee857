//! Patterns of paths, such as `sessions/**/*.jsonl|*.zst`.
//!
//! `/` parts the names, and `|` the choices for one name. `*` stands for any text, but not for the dot
//! of a hidden file, and `**` for any number of folders.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use crate::error::{InputError, Refusal};
use crate::input::shown;

/// What is left of `path` if it starts with a match: nothing, or the path below the matching folder.
pub(super) fn below<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
    if pattern.is_empty() {
        return Some(path);
    }
    let ((choices, deeper), (name, rest)) = (split_first(pattern), split_first(path));
    match choices {
        _ if name.is_empty() => None,
        "**" => below(deeper, path).or_else(|| below(pattern, rest)),
        _ => fits(choices, name).then(|| below(deeper, rest))?,
    }
}

pub(super) fn matches(pattern: &str, path: &str) -> bool {
    below(pattern, path) == Some("")
}

/// Whether a match could lie below `folder`.
pub(super) fn may_lie_below(pattern: &str, folder: &str) -> bool {
    let mut names =
        pattern.split('/').take_while(|choices| *choices != "**").zip(folder.split('/'));
    names.all(|(choices, name)| fits(choices, name))
        && (pattern.contains("**") || folder.split('/').count() <= pattern.split('/').count())
}

/// The paths that match from `folder`, in no order. Folders that cannot be listed go to `errors`.
pub(crate) fn find(folder: &Path, pattern: &str, errors: &mut Vec<InputError>) -> Vec<PathBuf> {
    let (choices, deeper) = split_first(pattern);
    if pattern.is_empty() {
        return Vec::from_iter(folder.exists().then(|| folder.to_owned()));
    } else if !choices.contains('*') {
        let found = choices.split('|').flat_map(|name| find(&folder.join(name), deeper, errors));
        return found.collect();
    }
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries.flatten(),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Vec::new(),
        Err(error) => {
            errors.push(Refusal::from(error).at(&shown(folder)));
            return Vec::new();
        }
    };
    let is_any_depth = choices == "**";
    let (choices, deeper) = if is_any_depth { split_first(deeper) } else { (choices, deeper) };
    let mut found = Vec::new();
    for entry in entries {
        let Ok(kind) = entry.file_type() else { continue };
        // `**` follows no link, since that could loop.
        if is_any_depth && kind.is_dir() {
            found.extend(find(&entry.path(), pattern, errors));
        }
        match fits(choices, &entry.file_name().to_string_lossy()) {
            true if deeper.is_empty() => found.push(entry.path()),
            true if !kind.is_file() => found.extend(find(&entry.path(), deeper, errors)),
            _ => {}
        }
    }
    found
}

/// The first name of a path or pattern, and the rest.
pub(super) fn split_first(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

fn fits(choices: &str, name: &str) -> bool {
    choices.split('|').any(|choice| {
        let Some((start, rest)) = choice.split_once('*') else { return choice == name };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
        between.is_some_and(|it| it.contains(middle))
            && !(start.is_empty() && name.starts_with('.'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matching_and_finding_agree() {
        let pattern = "a|b/**/*.log|x*.old.*";
        let wanted = ["a/1.log", "b/c/d/2.log", "b/x3.old.4"];
        let unwanted = ["1.log", "c/1.log", "a/._1.log", "a/1.logs", "a/x.old"];
        let folder = tempfile::tempdir().unwrap();
        for path in wanted.iter().chain(&unwanted) {
            assert_eq!(matches(pattern, path), wanted.contains(path), "{path}");
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let mut found = find(folder.path(), pattern, &mut Vec::new());
        found.sort();
        assert_eq!(found, wanted.map(|path| folder.path().join(path)));
        assert_eq!(below("a/*", "a/b/c/d"), Some("c/d"));
    }
}
