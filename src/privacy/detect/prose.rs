//! Values that follow their name after a blank: in a sentence, a flag, a netrc file or a directive.

use super::mention::{Named, bare_value};
use super::name::Name;
use super::text::{
    BLANKS, argument, behind, first_line, head, line_before, literal, quoted, range_of,
    without_gutter, words_before,
};
use super::value::{is_common, is_random, is_slug, is_words, looks_secret};

pub(super) fn value_of(named: Named<'_>) -> Option<&str> {
    let after = named.after().trim_start_matches(['*', '`']);
    let line = first_line(after).strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
    let rest = &named.text[range_of(named.text, line).start..];
    after_directive(named, rest)
        .or_else(|| in_sentence(named, rest))
        .or_else(|| at_line_end(named, rest))
}

/// After a flag, or a word such as `ENV` that says that a name and its value follow.
fn after_directive<'a>(named: Named<'a>, rest: &'a str) -> Option<&'a str> {
    let value = argument(rest);
    let next = first_line(behind(rest, value)).trim_start_matches(['"', '\'', ' ', '\t']);
    let ends_argument = next.is_empty() || next.starts_with(['-', '\\', '&', '|', ';', '#']);
    if value.starts_with(['-', '='])
        || (is_words(value)
            && (is_common(value) || !ends_argument)
            && quoted(rest).is_none()
            && !next.starts_with("machine"))
    {
        return None;
    }
    let is_key = named.is_constant() || named.name.contains(['_', '.']);
    let mut before = words_before(named.text, named.before().len());
    let is_directed = match (before.next().as_deref(), before.next().as_deref()) {
        _ if named.name.starts_with('-') => {
            !named.name.starts_with("--no-")
                && !named.name.contains("ask")
                && !named.name.contains("with")
        }
        _ if matches!(named.name, "requirepass" | "masterauth" | "rootpw" | "bindpw") => true,
        (
            Some(
                "env" | "set" | "setx" | "setenv" | "-x" | "-gx" | "-ux" | "config" | "--global"
                | "#define",
            ),
            _,
        ) => is_key,
        (_, Some("login" | "machine")) => named.name == "password",
        _ => false,
    };
    is_directed.then_some(value)
}

/// "the password for the database is …", "with token …", `PASSWORD '…'`.
fn in_sentence<'a>(named: Named<'a>, rest: &'a str) -> Option<&'a str> {
    let is_strong = matches!(named.class, Name::Password | Name::Key);
    let is_sure = |value: &str| if is_strong { looks_secret(value) } else { is_random(value) };
    if let Some(value) = literal(rest) {
        let is_sql = named.class == Name::Password
            && rest.starts_with(['\'', '"'])
            && !is_slug(value)
            && Name::of(value).is_none();
        return (is_sql || is_sure(value)).then_some(value);
    }
    let first = sentence_value(rest);
    if is_sure(first) && !first.contains(['=', '(']) || is_random(first) {
        return Some(first);
    }
    let (is_direct, rest) = after_verb(rest)?;
    let value = literal(rest).unwrap_or_else(|| sentence_value(rest));
    let is_quoted = literal(rest).is_some() && !rest.starts_with('`');
    let is_last = !first_line(behind(rest, value)).trim_start().starts_with(char::is_alphanumeric);
    let is_mine = || {
        let owners = ["my", "our", "the", "his", "her", "their", "your", "its"];
        words_before(named.text, named.before().len()).take(3).any(|word| owners.contains(&&*word))
    };
    let is_plain_password = named.class == Name::Password
        && !is_common(value)
        && Name::of(value).is_none()
        && (is_quoted
            || (is_direct
                && is_last
                && value.len() >= 6
                && !value.contains(['_', '.', '`'])
                && is_mine()
                && (is_words(value) || is_slug(value) || value.parse::<u64>().is_ok())));
    let is_token = named.class != Name::Vague
        && looks_secret(value)
        && value.contains(char::is_numeric)
        && (is_direct || is_strong);
    (is_plain_password || is_token || is_sure(value)).then_some(value)
}

/// "A temporary password is generated for root: …", where the value ends the line.
fn at_line_end<'a>(named: Named<'a>, rest: &'a str) -> Option<&'a str> {
    let (clause, value) = first_line(rest).trim_end().split_once(": ")?;
    let is_clause = clause.len() < 60 && clause.contains("generated");
    (named.class == Name::Password && is_clause && looks_secret(value)).then_some(value)
}

/// What follows "is" or its like, and whether that word came as it does in "the password is".
fn after_verb(rest: &str) -> Option<(bool, &str)> {
    const LEADS: [&str; 14] = [
        "for", "of", "to", "on", "in", "at", "from", "string", "has", "should", "will", "we", "i",
        "you",
    ];
    let line = first_line(rest);
    let first = line.split(' ').next().filter(|it| !matches!(*it, "=" | ":"))?;
    let is_led = first.starts_with('(') || LEADS.contains(&&*first.to_ascii_lowercase());
    let mut words = line.split(' ').take(if is_led { 8 } else { 1 });
    let verb = words.find(|word| {
        matches!(*word, "is" | "was" | "be" | "=" | "-" | "–" | "—") || word.ends_with(':')
    });
    let verb = verb.or(Some(first).filter(|it| matches!(*it, "to" | "as")))?;
    let mut rest = behind(rest, verb).trim_start_matches(' ');
    for filler in ["now ", "still ", "just ", "set to ", "changed to ", "reset to "] {
        rest = rest.strip_prefix(filler).unwrap_or(rest);
    }
    Some((verb.starts_with("is") || verb == "was", rest))
}

fn sentence_value(rest: &str) -> &str {
    let judged = bare_value(head(rest, 200));
    let value = if is_random(judged) { bare_value(rest) } else { judged };
    let word = value.trim_end_matches(['!', '?', ':', '*']);
    if is_words(word) { word } else { value }
}

/// Several words as the value of a password that begins its line, as YAML allows.
pub(super) fn passphrase<'a>(named: Named<'a>, rest: &'a str) -> Option<&'a str> {
    let phrase = first_line(rest).trim_end();
    let is_word = |word: &str| {
        word.bytes().all(|it| it.is_ascii_lowercase())
            && word.len() > 2
            && (word.len() > 5 || !is_common(word))
    };
    let is_first =
        || without_gutter(line_before(named.text, named.before().len())).trim().is_empty();
    let is_phrase = (4..=12).contains(&phrase.split(' ').count()) && phrase.split(' ').all(is_word);
    (named.class == Name::Password && is_phrase && is_first()).then_some(phrase)
}
