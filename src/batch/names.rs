//! A recording's path in the index, and its report's folder.

use std::collections::HashSet;

use crate::analysis::stable_hash;
use crate::place::split_path;
use crate::secrets;

const LONGEST_PART: usize = 150;
const DEEPEST: usize = 24;

pub(super) struct Namer<'a> {
    root: &'a str,
    taken: HashSet<String>,
}

impl<'a> Namer<'a> {
    pub(super) fn new(root: &'a str, _: Option<&[String]>) -> Self {
        Self { root, taken: HashSet::new() }
    }

    /// The path from the input, and a folder for it that is its own and stays inside `reports`.
    pub(super) fn name(&mut self, full: &str) -> (String, String) {
        let relative = full.strip_prefix(self.root).unwrap_or_default().trim_end_matches('/');
        // The input itself is the recording.
        let own_name =
            || Some(split_path(full.trim_end_matches('/')).1).filter(|name| !name.is_empty());
        let original = if relative.is_empty() { own_name().unwrap_or(".") } else { relative };
        let mut path = original.to_owned();
        for secret in secrets::find(original).into_iter().rev() {
            path.replace_range(secret.range, "[REDACTED]");
        }

        // An archive's entry can have any name, `../x` included.
        let parts = path.split('/').filter(|part| !part.is_empty()).take(DEEPEST).map(|part| {
            let is_unusable = |char: char| char.is_control() || "\\:*?\"<>|".contains(char);
            let part = part[..part.floor_char_boundary(LONGEST_PART)].replace(is_unusable, "_");
            if part.trim_matches(['.', ' ']).is_empty() { "_".to_owned() } else { part }
        });
        let mut folder = parts.collect::<Vec<_>>().join("/");
        if folder != original {
            folder += &format!("-{:08x}", stable_hash(original) as u32);
        }
        // Some file systems ignore case.
        if !self.taken.insert(folder.to_lowercase()) {
            folder += &format!("-{}", self.taken.len());
            self.taken.insert(folder.to_lowercase());
        }
        (path, format!("reports/{folder}"))
    }
}
