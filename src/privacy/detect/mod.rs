//! What secrets and personal details look like in plain text.
//!
//! One search for short anchors covers the text, and only the places where one occurs are looked at
//! closely. Each such look is bounded, so the whole stays linear.

mod call;
mod command;
mod header;
mod name;
mod named;
mod people;
mod private_key;
mod prose;
mod table;
mod text;
mod token;
mod url;
mod value;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

pub(super) use self::name::Name;
pub(super) use self::named::in_value;
pub(super) use self::people::{people, user_key};
pub(super) use self::private_key::lines_of_key;
pub(super) use self::token::kind_of;
pub(super) use self::value::{is_distinctive, is_placeholder};
use super::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Found {
    pub kind: Kind,
    pub range: Range<usize>,
}

impl Found {
    /// `part` must be a slice of `text`.
    fn new(kind: Kind, text: &str, part: &str) -> Self {
        Self { kind, range: text::range_of(text, part) }
    }
}

/// What to check where an anchor occurs.
#[derive(Clone, Copy)]
enum Check {
    /// The anchor is part of a name whose value may be secret.
    Name,
    Url,
    UrlParameter,
    Bearer,
    AwsKeyId,
    /// `IDENTIFIED BY`.
    SqlLogin,
    /// A function that may take a user and a password.
    Call,
    /// An address with a password and no scheme.
    Address,
    SlackHook,
}

/// The vector search takes at most 64 words, and is quickest on letters that are rare in prose.
#[rustfmt::skip]
const ANCHORS: &[(&[&str], Check)] = &[
    (&[
        "pass", "Pass", "PASS", "pwd", "Pwd", "PWD", "_pw", "_PW", "tpw", "dpw", "pw=", "pw:", "pw ",
        "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY", "auth", "Auth", "AUTH", "kie", "KIE",
        "cred", "Cred", "CRED", "guest", "Guest", "_SALT", "_PAT=", "psk", "PSK",
    ], Check::Name),
    (&["://"], Check::Url),
    (&["sig=", "ignature=", "?code=", "&code=", "sessionid=", "SESSIONID="], Check::UrlParameter),
    (&["earer", "EARER"], Check::Bearer),
    (&["AKIA", "ASIA"], Check::AwsKeyId),
    (&["IDENTIFIED ", "identified "], Check::SqlLogin),
    (&["login", "Login", "nnect(", "nnection(", "PDO(", "mysqli("], Check::Call),
    (&["@tcp(", ":5432:"], Check::Address),
    (&["ks.slack.com/"], Check::SlackHook),
];

static SEARCH: LazyLock<(AhoCorasick, Vec<Check>)> = LazyLock::new(|| {
    let anchors =
        ANCHORS.iter().flat_map(|(words, check)| words.iter().map(|word| (*word, *check)));
    let (words, checks): (Vec<_>, Vec<_>) = anchors.unzip();
    let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
    (search.expect("a few short words fit any automaton"), checks)
});

/// Less text than `pw=1234` holds no secret.
const SHORTEST: usize = 7;

/// Adds the likely secrets in `text` to `found`. They may overlap, and come in any order.
pub(super) fn secrets(text: &str, found: &mut Vec<Found>) {
    if text.len() < SHORTEST {
        return;
    }
    token::find(text, found);
    command::find(text, found);

    let (search, checks) = &*SEARCH;
    let (mut from, mut tables_from) = (0, 0);
    while let Some(anchor) = search.find(Input::new(text).range(from..)) {
        let (earlier, mut end) = (found.len(), anchor.end());
        match checks[anchor.pattern()] {
            Check::Name => {
                let name = name::around(text, anchor.range());
                end = end.max(name.end);
                if let Some(key) = private_key::at_marker(text, name.clone()) {
                    found.push(key);
                } else if let Some(class) = Name::in_text(text, name.clone()) {
                    named::find(text, name.clone(), class, found);
                    if matches!(class, Name::Token | Name::Vague) {
                        found.extend(call::login(text, anchor.range()));
                    }
                    if found.len() == earlier && name.start >= tables_from {
                        tables_from = table::find(text, name, found);
                        from = end;
                        continue;
                    }
                }
            }
            Check::Url => url::find(text, anchor.end(), found),
            Check::UrlParameter => found.extend(url::parameter(text, anchor.end())),
            Check::Bearer => found.extend(header::bearer(text, anchor.range())),
            Check::AwsKeyId => token::aws(text, anchor.start(), found),
            Check::SqlLogin => found.extend(call::sql_login(text, anchor.end())),
            Check::Call => found.extend(call::login(text, anchor.range())),
            Check::Address => found.extend(url::without_scheme(text, anchor.range())),
            Check::SlackHook => found.extend(url::slack_hook(text, anchor.end())),
        }
        // What lies inside a secret needs no look, but what lies between its name and it does.
        let adjoining = found[earlier..].iter().filter(|it| it.range.start <= end + 8);
        from = adjoining.map(|it| it.range.end).fold(end, usize::max);
    }
}

/// Adds the values of the names that the user chose.
pub(super) fn chosen(text: &str, names: &[String], found: &mut Vec<Found>) {
    for name in names {
        let (lower, name) = (text.to_ascii_lowercase(), name.to_ascii_lowercase());
        let starts = lower.match_indices(&name).map(|(at, _)| at);
        for at in starts.filter(|&at| text::starts_word(text, at)) {
            named::find(text, at..at + name.len(), Name::Chosen, found);
        }
    }
}
