//! The user's name in the path of a home folder.

use std::collections::HashMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::edit::Edit;
use crate::secrets::starts_word;

const LONGEST_NAME: usize = 64;

static FOLDERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(["home", "Users", "users"]).expect("three words fit any automaton")
});

#[derive(Default)]
pub(super) struct Homes {
    /// By the name as Claude Code spells it in a folder's name.
    numbers: HashMap<String, usize>,
    pub replaced: usize,
}

impl Homes {
    pub(super) fn edits(&mut self, text: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        for folder in FOLDERS.find_iter(text) {
            let Some((start, name)) = self.name_after(text, folder.start(), folder.end()) else {
                continue;
            };
            if matches!(name, "" | "Shared" | "Public" | "Default") || name.starts_with("REDACTED")
            {
                continue;
            }
            let next = self.numbers.len() + 1;
            let number = self.numbers.entry(dashed(name)).or_insert(next);
            let with = format!("REDACTED-user-{number}");
            edits.push(Edit { range: start..start + name.len(), with });
        }
        self.replaced += edits.len();
        edits
    }

    fn name_after<'a>(&self, text: &'a str, start: usize, end: usize) -> Option<(usize, &'a str)> {
        let after = &text[end..];
        let separator = match after.as_bytes() {
            [b'-', ..] => "-",
            [b'%', b'2', b'F' | b'f', ..] | [b'%', b'5', b'C' | b'c', ..] => &after[..3],
            _ => {
                let escapes = after.len() - after.trim_start_matches('\\').len();
                &after[..escapes + usize::from(after[escapes..].starts_with('/'))]
            }
        };
        let before = text[..start].strip_suffix(separator).filter(|_| !separator.is_empty())?;
        let is_root = starts_word(text, before.len());
        let is_home = match (&text[start..end], separator) {
            ("Users", "-") => is_root,
            ("home", "-") => is_root && !before.ends_with('-'),
            ("Users", _) => true,
            ("home", _) => {
                is_root || ["/var", "/usr", "/export"].iter().any(|it| before.ends_with(it))
            }
            _ => before.ends_with(':'),
        };
        let start = is_home.then_some(end + separator.len())?;
        let rest = &text[start..text.floor_char_boundary(start + LONGEST_NAME)];
        let up_to = |also: &str| {
            rest.split(|char: char| !char.is_alphanumeric() && !also.contains(char)).next()
        };
        let name = if separator == "-" {
            // Only a path seen elsewhere tells whether a dash is part of the name.
            let path = up_to("-")?;
            let ends = path.match_indices('-').map(|(at, _)| at).chain([path.len()]);
            let known = ends.map(|end| &path[..end]).rfind(|it| self.numbers.contains_key(*it));
            known.or(up_to(""))?
        } else {
            let is_folder = |name: &&str| rest[name.len()..].starts_with(separator);
            let spaced = up_to("._- ").filter(|it| before.ends_with(':') && is_folder(it));
            spaced.or(up_to("._-"))?.trim_end_matches('.')
        };
        (!name.starts_with('.')).then_some((start, name))
    }
}

fn dashed(name: &str) -> String {
    name.replace(|char: char| !char.is_ascii_alphanumeric(), "-")
}
