//! Personal details: e-mail addresses, and the user's name in the path of a home folder.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::Found;
use super::text::{head, is_among, is_word, last_run, run, starts_word, tail};
use crate::model::SecretKind;

/// `is_user` tells whether a name, as [`user_key`] spells it, has a home folder elsewhere.
pub(in crate::privacy) fn people(
    text: &str,
    is_user: impl Fn(&str) -> bool,
    found: &mut Vec<Found>,
) {
    static FOLDERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(["home", "Users", "users", "USERS"]).expect("four words fit any automaton")
    });
    let users = FOLDERS.find_iter(text).filter_map(|it| user(text, it.start(), it.end(), &is_user));
    let hidden = memchr::memmem::find_iter(text.as_bytes(), "/.");
    let users = users.chain(hidden.filter_map(|at| user_of_unusual_home(text, at)));
    found.extend(users.map(|name| Found::new(SecretKind::HomeFolder, text, name)));
    let addresses = memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| address(text, at));
    found.extend(addresses.map(|address| Found::new(SecretKind::Email, text, address)));
}

/// A name as Claude Code spells it in the name of a project's folder.
pub(in crate::privacy) fn user_key(name: &str) -> String {
    name.replace(|char: char| !char.is_ascii_alphanumeric(), "-")
}

/// Accounts that belong to a system or a service.
const NO_PEOPLE: &str = "Shared Public Default All circleci codespace ec2-user jenkins jovyan \
    linuxbrew node runner runneradmin travis ubuntu vagrant vscode";
/// What stands before a home folder where it is not at the root.
const MOUNTS: [&str; 8] =
    ["/var", "/usr", "/export", "/private", "/host_mnt", "/Data", "/nfs", "://file"];
const IN_HOMES: [&str; 7] =
    [".", "Desktop", "Documents", "Downloads", "Library", "AppData", "OneDrive"];
/// Only a home folder holds these, wherever it is.
const ONLY_IN_HOMES: [&str; 11] = [
    "/.claude/projects",
    "/.cline/data",
    "/.codex/archived_sessions",
    "/.codex/sessions",
    "/.copilot/session-state",
    "/.gemini/tmp",
    "/.local/share",
    "/.openclaw/agents",
    "/.openhands/conversations",
    "/.pi/agent/sessions",
    "/.qwen/projects",
];
/// An account may have one of these names, but so do many folders that are no one's.
const COMMON_WORDS: &str = "admin agent api app apps bin build code data dev home lib owner root \
    sandbox src test tmp user users web work workspace www";
const EXTENSIONS: &str =
    "cs css go htm html java js json jsx kt md php png py rb rs svg ts tsx txt vue xml";

fn user(text: &str, start: usize, end: usize, is_user: impl Fn(&str) -> bool) -> Option<&str> {
    let after = &text[end..];
    let backslashes = run(head(after, 16), |byte| byte == b'\\').len();
    let separator = match after.as_bytes() {
        [b'-', ..] => "-",
        _ => &after[..backslashes + usize::from(after[backslashes..].starts_with('/'))],
    };
    let before = text[..start].strip_suffix(separator).filter(|_| !separator.is_empty())?;
    let rest = head(&after[separator.len()..], 64);
    let up_to = |also: &str| {
        rest.split(|char: char| !char.is_alphanumeric() && !also.contains(char)).next()
    };
    let is_drive = matches!(before.as_bytes(), [.., letter, b':'] | [.., b'/', letter] if letter.is_ascii_alphabetic());
    // A compiler takes a path right behind its flag.
    let is_after_flag = matches!(before.as_bytes(), [.., b' ' | b'"' | b'=', b'-', _]);
    let is_root = (starts_word(text, before.len()) || is_after_flag)
        && !before.ends_with(['.', '~', '@', '}', ')', ']', '_', '*']);
    let folder = &text[start..end];
    let name = if separator == "-" {
        let is_windows =
            before.strip_suffix('-').is_some_and(|it| it.ends_with(char::is_uppercase));
        let is_home = folder != "users" && (is_windows || (is_root && !before.ends_with('-')));
        // Only a path seen elsewhere tells whether a dash is part of the name.
        let path = up_to("-").filter(|_| is_home)?;
        let ends = path.match_indices('-').map(|(at, _)| at).chain([path.len()]);
        ends.map(|end| &path[..end]).rfind(|it| is_user(it)).or(up_to(""))?
    } else {
        let is_folder = |name: &&str| rest[name.len()..].starts_with(separator);
        let spaced =
            up_to("._- ").filter(|it| is_drive && is_folder(it) && it.split(' ').count() < 4);
        let name = spaced.or(up_to("._-~"))?.trim_end_matches('.');
        let inside = rest[name.len()..].strip_prefix(separator).unwrap_or_default();
        let is_home = match folder {
            "users" | "USERS" => is_drive,
            _ => {
                is_root
                    || is_drive
                    || MOUNTS.iter().any(|mount| before.ends_with(mount))
                    || is_in_wsl(before, separator)
                    || IN_HOMES.iter().any(|it| inside.starts_with(it))
                    || is_user(&user_key(name))
            }
        };
        let is_file = name.rsplit_once('.').is_some_and(|(_, ending)| is_among(EXTENSIONS, ending));
        Some(name).filter(|_| is_home && !is_file)?
    };
    is_person(name).then_some(name)
}

/// The `ann` of `/data/ann/.claude/projects`, where `at` is the end of a folder's name.
fn user_of_unusual_home(text: &str, at: usize) -> Option<&str> {
    ONLY_IN_HOMES.iter().find(|folder| text[at..].starts_with(*folder))?;
    let name = last_run(&text[..at], |byte| is_word(byte) || b". ".contains(&byte) || byte > 127);
    let is_name = is_person(name) && !is_common_word(name) && !name.ends_with([' ', '.']);
    (is_name && is_below_top_folder(&text[..at - name.len()])).then_some(name)
}

fn is_person(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.contains(char::is_alphabetic)
        && !is_among(NO_PEOPLE, name)
        && !name.starts_with("REDACTED")
}

pub(super) fn is_common_word(name: &str) -> bool {
    name.len() < 3 || is_among(COMMON_WORDS, name)
}

/// Whether what follows `before` is a name in an absolute path or a URL, and not the first.
pub(super) fn is_below_top_folder(before: &str) -> bool {
    let path = last_run(before, |byte| is_word(byte) || b"/.".contains(&byte) || byte > 127);
    path.starts_with('/') && path.ends_with('/') && path.contains(char::is_alphanumeric)
}

/// Whether `path` is the root of a Linux distribution as Windows sees it.
fn is_in_wsl(path: &str, separator: &str) -> bool {
    let share = tail(path, 64).rsplit(separator).nth(1).unwrap_or_default();
    share.ends_with("wsl$") || share.ends_with("wsl.localhost")
}

/// Endings of more than two letters. Code such as `a@b.shape` has others.
const DOMAINS: &str = "com org net edu gov mil int info biz name pro dev app xyz tech cloud online site \
    email mail blog shop store design agency studio digital solutions systems services consulting \
    company group team space live life world media network software health works tools law art \
    example test invalid local localdomain internal corp lan";

fn address(text: &str, at: usize) -> Option<&str> {
    let local = last_run(&text[..at], |byte| is_word(byte) || b".+'".contains(&byte) || byte > 127);
    // In Chinese or Japanese, no blank parts the address from the words before it.
    let local = local.rsplit(|char: char| char > '\u{24F}').next()?;
    let local = local.trim_start_matches(|char: char| !char.is_alphanumeric());
    let local = local
        .split_once('\'')
        .filter(|(lead, _)| matches!(*lead, "b" | "u" | "r" | "f"))
        .map_or(local, |it| it.1);
    let before = &text[..at - local.len()];
    let domain = run(head(&text[at + 1..], 255), |byte| {
        byte.is_ascii_alphanumeric() || b".-".contains(&byte)
    });
    let domain = domain.trim_end_matches(['.', '-']);
    let (host, ending) = domain.rsplit_once('.')?;
    let ending = ending.to_ascii_lowercase();
    let is_country = ending.len() == 2
        && ending.bytes().all(|it| it.is_ascii_alphabetic())
        && !is_among(EXTENSIONS, &ending);
    let is_domain = !host.is_empty() && (is_country || is_among(DOMAINS, &ending));

    // After an escape the address is found once that is decoded. In a URL it is a user and a host.
    let is_escaped = (before.ends_with('\\') && local.starts_with(['n', 'r', 't']))
        || (before.ends_with(['%', '[', ';'])
            && (1..=3).any(|length| {
                local.len() > length
                    && local.is_char_boundary(length)
                    && starts_word(text, before.len() + length)
                    && local.as_bytes()[length - 1].is_ascii_alphanumeric()
            }));
    let authority = last_run(before, |byte| byte > b' ' && !b"/\"'".contains(&byte));
    let is_in_url = before[..before.len() - authority.len()].ends_with("://");
    let is_nobody = matches!(local, "" | "git" | "noreply" | "no-reply") || local.ends_with('\'');
    let is_call = text[at + 1 + domain.len()..].starts_with(['(', '_']);
    (is_domain && !(is_escaped || is_in_url || is_nobody || is_call))
        .then(|| &text[before.len()..at + 1 + domain.len()])
}
