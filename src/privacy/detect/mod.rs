//! What secrets and personal details look like in plain text.
//!
//! One search for short anchors covers the text, and only the places where one occurs are looked at
//! closely. Each check reads a bounded amount, so the whole search takes linear time.

mod call;
mod command;
mod found;
mod header;
mod known_users;
mod mention;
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

use std::sync::LazyLock;

pub(super) use self::found::Found;
pub(super) use self::known_users::KnownUsers;
pub(super) use self::name::Name;
pub(super) use self::named::in_value;
pub(super) use self::people::{people, user_key};
pub(super) use self::private_key::lines_of_key;
pub(super) use self::token::kind_of;
pub(super) use self::value::{is_distinctive, is_placeholder};
use super::anchors::Anchors;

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
    /// An option of a command.
    Flag,
    /// An address with a password and no scheme.
    Address,
    SlackHook,
}

/// They match in any case, and are quickest if their first three letters are rare in prose.
#[rustfmt::skip]
const ANCHORS: &[(&[&str], Check)] = &[
    (&[
        "pass", "pw", "ecret", "oken", "key", "auth", "kie", "cred", "guest", "salt", "psk", "pat=",
        "pat\"", "pat\\",
    ], Check::Name),
    (&["://"], Check::Url),
    (&["sig=", "gnature=", "?code=", "&code=", "sessionid="], Check::UrlParameter),
    (&["earer"], Check::Bearer),
    (&["akia", "asia"], Check::AwsKeyId),
    (&["identified "], Check::SqlLogin),
    (&["ogin", "nnect(", "nnection(", "pdo(", "mysqli("], Check::Call),
    (&[" -a", " -b", " -c", " -k", " -n", " -p", " -s", " -u", " -w"], Check::Flag),
    (&[" --auth", " --body", " --p", " --user", " --with-"], Check::Flag),
    (&["@tcp(", ":5432:"], Check::Address),
    (&["ks.slack.com/"], Check::SlackHook),
];

fn anchors() -> impl Iterator<Item = (&'static str, Check)> {
    ANCHORS.iter().flat_map(|(words, check)| words.iter().map(|word| (*word, *check)))
}

/// A text without any of these words holds no secret but a token.
pub(super) fn anchor_words() -> impl Iterator<Item = &'static str> {
    anchors().map(|(word, _)| word)
}

pub(super) fn has_token(text: &str) -> bool {
    let mut found = Vec::new();
    token::find(text, &mut found);
    !found.is_empty()
}

/// Less text than `pw=1234` holds no secret.
pub(super) const SHORTEST: usize = 7;

/// Adds the likely secrets in `text` to `found`. They may overlap, and come in any order.
pub(super) fn secrets(text: &str, found: &mut Vec<Found>) {
    if text.len() < SHORTEST {
        return;
    }
    token::find(text, found);

    static SEARCH: LazyLock<Anchors<Check>> = LazyLock::new(|| Anchors::new(anchors()));
    let (mut from, mut tables_from) = (0, 0);
    while let Some((anchor, check)) = SEARCH.find(text, from) {
        let (earlier, mut end) = (found.len(), anchor.end);
        match check {
            Check::Name => {
                let name = name::around(text, anchor.clone());
                end = end.max(name.end);
                if let Some(key) = private_key::at_marker(text, name.clone()) {
                    found.push(key);
                } else if let Some(class) = Name::in_text(text, name.clone()) {
                    named::find(text, name.clone(), class, found);
                    if matches!(class, Name::Token | Name::Vague) {
                        found.extend(call::login(text, anchor));
                    }
                    if found.len() == earlier && name.start >= tables_from {
                        tables_from = table::find(text, name, found);
                        from = end;
                        continue;
                    }
                }
            }
            Check::Url => url::find(text, anchor.end, found),
            Check::UrlParameter => found.extend(url::parameter(text, anchor.end)),
            Check::Bearer => found.extend(header::bearer(text, anchor)),
            Check::AwsKeyId => token::aws(text, anchor.start, found),
            Check::SqlLogin => found.extend(call::sql_login(text, anchor.end)),
            Check::Call => found.extend(call::login(text, anchor)),
            Check::Flag => {
                // The flag's name may suggest a secret too.
                end = anchor.start + 1;
                command::find(text, end, found);
            }
            Check::Address => found.extend(url::without_scheme(text, anchor)),
            Check::SlackHook => found.extend(url::slack_hook(text, anchor.end)),
        }
        // Skip the secret itself, unless other text lies between it and its name.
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
