//! Secrets that are arguments: of a function in code, or of a statement in SQL.

use std::ops::Range;

use super::Found;
use super::mention::{Named, bare_value};
use super::name::{Name, words};
use super::text::{QUOTES, behind, first_line, head, is_word, last_run, literal, quoted, run};
use super::value::{is_slug, is_words, looks_secret};
use crate::model::SecretKind;

/// `define('DB_PASSWORD', '…')`, `setPassword("…")`, `auth=("me", "…")` and their like.
pub(super) fn value_of(named: Named<'_>) -> Option<&str> {
    let after = named.after();
    if let Some(rest) = after.strip_prefix(QUOTES).and_then(|it| it.strip_prefix(',')) {
        let opener = named.before().strip_suffix(QUOTES)?.trim_end_matches(' ');
        let value = literal(rest.trim_start_matches(' '))?;
        let is_plain = is_words(value)
            || is_slug(value)
            || (Name::of(value).is_some() && value.len() < 14 && value.ends_with(['1', '2']));
        let is_setting = named.is_constant() && value.contains(char::is_lowercase);
        return (opener.ends_with('(') && (is_setting || !is_plain)).then_some(value);
    }
    let value = literal(after.strip_prefix('(')?)?;
    let verb = words(named.name.rsplit('.').next()?).next()?.to_ascii_lowercase();
    let is_alone = behind(after, value).get(1..2) == Some(")");
    let takes_it = match verb.as_str() {
        "get" | "read" | "load" | "fetch" | "find" | "require" => false,
        "set" | "with" => true,
        _ => looks_secret(value),
    };
    (is_alone && takes_it).then_some(value)
}

/// The password that follows a user's name, where `anchor` is in a word that promises both.
pub(super) fn login(text: &str, anchor: Range<usize>) -> Option<Found> {
    let start = anchor.start - last_run(&text[..anchor.start], is_word).len();
    let callee = run(head(&text[start..], 64), is_word);
    let rest = behind(text, callee);
    let password = match words(callee).last()?.to_ascii_lowercase().as_str() {
        "auth" | "login" | "credential" | "credentials" | "creds" | "token" => {
            let list = rest.trim_start_matches([' ', '=', ':', '"', '\'']).strip_prefix(['(', '[']);
            match list {
                Some(list) => literal_at(list, 1, true)?,
                None => pair_in_prose(rest)?,
            }
        }
        "connect" | "connection" | "pdo" | "mysqli" => {
            literal_at(rest.strip_prefix('(')?, 2, false)?
        }
        _ => return None,
    };
    Name::Password.fits(password).then(|| Found::new(SecretKind::NamedValue, text, password))
}

/// The argument at this position if it is a literal, and so is the user's name before it.
fn literal_at(mut list: &str, position: usize, is_last: bool) -> Option<&str> {
    for at in 0..position {
        list = list.trim_ascii_start();
        let skipped = match quoted(list) {
            Some(content) => behind(list, content).get(1..)?,
            None if at + 1 < position => {
                behind(list, run(head(list, 60), |it| !b",()\n".contains(&it)))
            }
            None => return None,
        };
        list = skipped.strip_prefix(',')?;
    }
    let list = list.trim_ascii_start();
    let value = quoted(list)?;
    let ends_list = behind(list, value).get(1..)?.trim_ascii_start().starts_with([')', ']']);
    let is_bracketed_word = behind(list, value).get(1..2) == Some("]") && !looks_secret(value);
    ((ends_list || !is_last) && !is_bracketed_word).then_some(value)
}

/// "login: admin / …", "credentials are admin:…".
fn pair_in_prose(rest: &str) -> Option<&str> {
    let mut line = first_line(rest).trim_start_matches([':', '*', '=']).trim_start_matches(' ');
    for filler in ["is ", "are ", "with ", "as "] {
        line = line.strip_prefix(filler).unwrap_or(line);
    }
    let line = line.trim_start_matches(QUOTES);
    let user = run(line, |byte| is_word(byte) || b".@".contains(&byte));
    let rest = line[user.len()..].trim_start_matches(QUOTES);
    let rest = rest.strip_prefix(" / ").or(rest.strip_prefix(':'))?;
    let password = quoted(rest).unwrap_or_else(|| bare_value(rest));
    (user.len() > 1
        && user.starts_with(char::is_alphabetic)
        && !user.ends_with(".py")
        && looks_secret(password)
        && !password.contains([':', '/']))
    .then_some(password)
}

/// `IDENTIFIED BY '…'`, also with a plugin's name before `BY`.
pub(super) fn sql_login(text: &str, at: usize) -> Option<Found> {
    let mut words = first_line(&text[at..]).split(' ');
    let mut by = words.next()?;
    if by.eq_ignore_ascii_case("with") {
        by = words.nth(1)?;
    }
    let rest = behind(text, by).trim_start_matches(' ');
    let is_statement = by == "BY" || first_line(rest).contains(';');
    let bare = || {
        Some(bare_value(rest))
            .filter(|it| by == "BY" && (looks_secret(it) || it.contains(char::is_lowercase)))
    };
    let password = quoted(rest).filter(|it| is_statement || looks_secret(it)).or_else(bare)?;
    (by.eq_ignore_ascii_case("by") && Name::Password.fits(password))
        .then(|| Found::new(SecretKind::NamedValue, text, password))
}
