//! What has been found so far, so that each value keeps one placeholder number and is recognised
//! without its context.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, MatchKind};

use super::detect::{KnownUsers, is_distinctive, lines_of_key, user_key};
use super::edit::Hit;
use crate::model::{Secret, SecretKind, SecretList};

/// Secrets, e-mail addresses and users are each numbered from 1, in order of appearance.
#[derive(Clone, Default)]
pub(crate) struct Secrets {
    numbers: HashMap<String, usize>,
    values: Vec<Secret>,
    addresses: HashMap<String, usize>,
    users: HashMap<String, usize>,
    /// The keys of `users`, as they were spelled.
    user_names: BTreeSet<String>,
    /// Further names whose values are secret, whatever they look like.
    pub(super) chosen: Vec<String>,
}

impl From<SecretList> for Secrets {
    fn from(SecretList(values): SecretList) -> Self {
        let numbers = values.iter().map(|secret| secret.value.clone()).zip(1..).collect();
        Self { numbers, values, ..Self::default() }
    }
}

impl Secrets {
    pub(crate) fn with_names(chosen: &[String]) -> Self {
        let chosen = chosen.iter().filter(|name| !name.is_empty()).cloned().collect();
        Self { chosen, ..Self::default() }
    }

    /// The secrets alone, without the addresses and users.
    pub(super) fn into_list(self) -> SecretList {
        SecretList(self.values)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(crate) fn append(&mut self, later: Self) {
        for Secret { value, kind, is_hidden_everywhere } in later.values {
            let (number, _) = self.remember(&value, kind, None);
            self.values[number - 1].is_hidden_everywhere |= is_hidden_everywhere;
        }
    }

    pub(super) fn has_user(&self, key: &str) -> bool {
        self.users.contains_key(key)
    }

    pub(super) fn known_users(&self) -> Option<KnownUsers> {
        KnownUsers::new(self.user_names.iter().map(String::as_str))
    }

    /// The value's number, and the kind that it was first found as. `key` is the name it stood under.
    pub(super) fn remember(
        &mut self,
        value: &str,
        kind: SecretKind,
        key: Option<&str>,
    ) -> (usize, SecretKind) {
        let number_in = |numbers: &mut HashMap<String, usize>, value: String| {
            let next = numbers.len() + 1;
            *numbers.entry(value).or_insert(next)
        };
        match kind {
            SecretKind::Email => (number_in(&mut self.addresses, value.to_lowercase()), kind),
            SecretKind::HomeFolder => {
                self.user_names.insert(value.to_owned());
                (number_in(&mut self.users, user_key(value)), kind)
            }
            _ => {
                let number = number_in(&mut self.numbers, value.to_owned());
                if number > self.values.len() {
                    self.values.push(Secret {
                        value: value.to_owned(),
                        kind,
                        is_hidden_everywhere: false,
                    });
                }
                let is_chosen =
                    |key: &str| self.chosen.iter().any(|it| it.eq_ignore_ascii_case(key));
                let secret = &mut self.values[number - 1];
                secret.is_hidden_everywhere |=
                    is_hidden_everywhere(value, kind, key.is_some_and(is_chosen), number);
                (number, secret.kind)
            }
        }
    }

    /// A search for the secrets that are hidden everywhere, and for each line of a private key.
    pub(super) fn known(&self) -> Option<KnownValues> {
        KnownValues::new(self.values.iter().flat_map(
            |Secret { value, kind, is_hidden_everywhere }| {
                let lines = (*kind == SecretKind::PrivateKey)
                    .then(|| lines_of_key(value))
                    .into_iter()
                    .flatten();
                lines
                    .chain(is_hidden_everywhere.then_some(value.as_str()))
                    .map(|it| (it, value.clone(), *kind))
            },
        ))
    }
}

/// Whether no other text is likely to hold the secret with this number by chance.
fn is_hidden_everywhere(value: &str, kind: SecretKind, is_chosen: bool, number: usize) -> bool {
    /// Past this many, tokens are left to be found by their shape, which takes no memory.
    const MOST_TOKENS: usize = 10_000;
    match kind {
        // The user has said that it is secret, so only the likeliest words and numbers are spared.
        _ if is_chosen => {
            let is_plain = value.chars().all(char::is_lowercase) || value.parse::<f64>().is_ok();
            value.len() >= if is_plain { 12 } else { 6 }
        }
        // Many cookies hold a setting, which the recording needs elsewhere.
        SecretKind::Cookie => value.len() >= 16 && is_distinctive(value),
        SecretKind::NamedValue | SecretKind::UrlPassword | SecretKind::BearerToken => {
            is_distinctive(value)
        }
        SecretKind::PrivateKey => false,
        _ => number <= MOST_TOKENS,
    }
}

/// Values that are replaced wherever they stand.
pub(super) struct KnownValues {
    search: AhoCorasick,
    /// For each spelling, the secret that it is or is a part of.
    secrets: Vec<(String, SecretKind)>,
}

impl KnownValues {
    /// A shorter value, such as `1` or `en`, stands in any text by chance.
    pub(super) const SHORTEST: usize = 4;

    pub(super) fn new<'a>(
        spellings: impl Iterator<Item = (&'a str, String, SecretKind)>,
    ) -> Option<Self> {
        let (spellings, secrets): (Vec<_>, Vec<_>) =
            spellings.map(|(spelling, value, kind)| (spelling, (value, kind))).unzip();
        let mut builder = AhoCorasick::builder();
        let search = builder.match_kind(MatchKind::LeftmostLongest).build(spellings).ok()?;
        (!secrets.is_empty()).then_some(Self { search, secrets })
    }

    pub(super) fn values(&self) -> impl Iterator<Item = (&str, SecretKind)> {
        self.secrets.iter().map(|(value, kind)| (value.as_str(), *kind))
    }

    pub(super) fn find(&self, text: &str) -> impl Iterator<Item = Hit> {
        let matches = self.search.find_iter(text).filter(|it| !is_in_placeholder(text, it.start()));
        matches.map(|found| {
            let (value, kind) = &self.secrets[found.pattern()];
            Hit::new(found.range(), *kind, value)
        })
    }
}

/// A secret such as `github-token` is also a word of the placeholders.
fn is_in_placeholder(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(32))..at];
    before.rsplit_once("[REDACTED").is_some_and(|(_, since)| !since.contains(']'))
}
