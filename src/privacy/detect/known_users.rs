//! A user's name outside the path of their home folder, where it would undo the placeholder.
//!
//! Many names are words too, so a name counts only in a place where a system prints an account.

use aho_corasick::{AhoCorasick, MatchKind};

use super::Found;
use super::people::{is_below_top_folder, is_common_word, user_key};
use super::text::{is_word, last_run, starts_word, words_before};
use crate::model::SecretKind;

/// What stands right before the name of an account.
const LEADS: [&str; 5] = ["~", "USER=", "USERNAME=", "LOGNAME=", "pytest-of-"];

/// A search for the names that home folders have shown.
pub(in crate::privacy) struct KnownUsers(AhoCorasick);

impl KnownUsers {
    pub(in crate::privacy) fn new<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        let spellings: Vec<_> = names.flat_map(|name| [name.to_owned(), user_key(name)]).collect();
        let search =
            || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&spellings);
        (!spellings.is_empty()).then(search)?.ok().map(Self)
    }

    pub(in crate::privacy) fn find(&self, text: &str, found: &mut Vec<Found>) {
        let names = self.0.find_iter(text).filter(|it| is_account(text, it.start(), it.end()));
        found.extend(names.map(|it| Found::new(SecretKind::HomeFolder, text, &text[it.range()])));
    }
}

fn is_account(text: &str, start: usize, end: usize) -> bool {
    let (before, name, after) = (&text[..start], &text[start..end], &text[end..]);
    if !starts_word(text, start) || after.starts_with(|it: char| it.is_alphanumeric() || it == '_')
    {
        return false;
    }
    let is_followed_by = |mark| {
        after.strip_prefix(mark).is_some_and(|rest: &str| rest.starts_with(char::is_alphabetic))
    };
    let is_whole = !is_followed_by('.') && !after.starts_with('-');
    let is_folder = is_in_project_name(before) || (is_whole && is_below_top_folder(before));
    // As `id` prints it: `uid=1000(ann)`.
    let is_after_number =
        matches!(before.as_bytes(), [.., b'0'..=b'9', b'(']) && after.starts_with(')');
    let is_led = is_after_number || LEADS.iter().any(|lead| before.ends_with(lead));
    let is_login = is_whole && is_followed_by('@');
    ((is_folder || is_login) && !is_common_word(name))
        || (is_whole && (is_led || is_owner_of_file(text, start)))
}

/// Claude Code names a project's folder after its path, as in `-data-ann-shop`.
fn is_in_project_name(before: &str) -> bool {
    matches!(last_run(before, is_word).as_bytes(), [b'-', second, .., b'-'] if *second != b'-')
}

/// Whether `at` is the owner or the group in a line of `ls -l`.
fn is_owner_of_file(text: &str, at: usize) -> bool {
    let is_mode = |word: String| {
        let mode = word.trim_end_matches(['@', '+', '.']);
        mode.len() == 10 && mode.contains('r') && mode.chars().all(|it| "-bcdlprstwx".contains(it))
    };
    text[..at].ends_with(' ') && words_before(text, at).take(3).any(is_mode)
}
