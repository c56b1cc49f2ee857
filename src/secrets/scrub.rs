//! Replaces secrets in two passes: all text is read first, so that a value given away by its name
//! in one place is replaced in every other too, always by the same placeholder.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};

use super::find::{Found, Kind, find, starts_word};
use super::named::{self, Name};
use crate::json::{self, Fidelity, Peek, Slot, Text, Value};

/// A piece of recorded text, wherever it is kept.
pub(crate) enum Field<'a> {
    Text(&'a mut Text),
    String(&'a mut String),
    Path(&'a mut Arc<str>),
    Value(&'a mut Value),
}

/// The secrets seen so far, numbered from 1 in order of appearance.
#[derive(Clone, Default)]
pub(crate) struct Secrets {
    numbers: HashMap<String, usize>,
    values: Vec<(String, Kind)>,
    /// Further names whose values are secret, whatever they look like.
    chosen: Vec<String>,
}

/// Says how many, and never what.
impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} secrets", self.values.len())
    }
}

impl Secrets {
    pub(crate) fn with_names(chosen: &[String]) -> Self {
        Self {
            chosen: chosen.iter().filter(|name| !name.is_empty()).cloned().collect(),
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Remembers the secrets in `field`, and returns the kind of each.
    pub(crate) fn learn(&mut self, field: &Field) -> Vec<Kind> {
        match field {
            Field::Text(text) => self.learn_text(text),
            Field::String(text) => self.learn_text(text),
            Field::Path(text) => self.learn_text(text),
            Field::Value(value) if value.as_text().is_some() => self.learn_text(value.as_str()),
            // Most values hold none, and one search of their text shows it.
            Field::Value(value) if self.chosen.is_empty() && find(value.as_str()).is_empty() => {
                Vec::new()
            }
            Field::Value(value) => self.learn_json(value.as_str()),
        }
    }

    pub(crate) fn learn_text(&mut self, text: &str) -> Vec<Kind> {
        let found = self.find(text);
        for Found { kind, range } in &found {
            self.remember(&text[range.clone()], *kind);
        }
        found.into_iter().map(|found| found.kind).collect()
    }

    pub(crate) fn learn_json(&mut self, json: &str) -> Vec<Kind> {
        let mut kinds = Vec::new();
        json::rewrite(json, |slot| match slot {
            Slot::String(text) => {
                kinds.extend(self.learn_text(text));
                None
            }
            Slot::Member { key, value } => {
                let (secret, kind) = self.named_member(key, value)?;
                self.remember(&secret, kind);
                kinds.push(kind);
                Some(Text::default())
            }
        });
        kinds
    }

    pub(crate) fn append(&mut self, later: Self) {
        for (value, kind) in &later.values {
            self.remember(value, *kind);
        }
    }

    /// The secret's position among `values`.
    pub(crate) fn remember(&mut self, value: &str, kind: Kind) -> usize {
        if let Some(&known) = self.numbers.get(value) {
            return known;
        }
        self.numbers.insert(value.to_owned(), self.values.len());
        self.values.push((value.to_owned(), kind));
        self.values.len() - 1
    }

    /// As [`find`], with the chosen names too. The results may overlap.
    fn find(&self, text: &str) -> Vec<Found> {
        let mut found = find(text);
        let lower = if self.chosen.is_empty() { String::new() } else { text.to_ascii_lowercase() };
        for name in &self.chosen {
            let name = name.to_ascii_lowercase();
            let starts =
                lower.match_indices(&name).map(|(at, _)| at).filter(|&at| starts_word(text, at));
            let mut from = 0;
            let values = starts.filter_map(|at| {
                named::value_of(text, at..at + name.len(), &mut from, || Some(Name::Chosen))
            });
            found.extend(values.map(|range| Found { kind: Kind::NamedValue, range }));
        }
        found
    }

    /// A member's whole value, if its key marks it as a secret.
    fn named_member(&self, key: &str, value: Peek) -> Option<(String, Kind)> {
        let is_chosen = self.chosen.iter().any(|name| name.eq_ignore_ascii_case(key));
        let name = if is_chosen { Name::Chosen } else { Name::of(key)? };
        let is_number = value.onwards().first().is_some_and(u8::is_ascii_digit);
        let secret = match name {
            _ if value.is_string() => {
                json::parse_as::<Text>(value.bytes(), Fidelity::Plain).ok()?.into()
            }
            Name::Chosen if value.bytes() != b"null" => {
                return Some((
                    String::from_utf8_lossy(value.bytes()).into_owned(),
                    Kind::NamedValue,
                ));
            }
            Name::Password if is_number => String::from_utf8_lossy(value.bytes()).into_owned(),
            _ => return None,
        };
        // Left to the search of its text, `Bearer` stays readable and the token keeps its one number.
        let has_own_shape = name == Name::Header && secret.contains(' ') && !secret.contains('=');
        let kind = match &find(&secret)[..] {
            [_] if has_own_shape => return None,
            [Found { kind, range }] if range.len() == secret.len() => *kind,
            _ => Kind::NamedValue,
        };
        name.fits(&secret).then_some((secret, kind))
    }
}

/// Puts `[REDACTED-kind-N]` in the place of each secret.
pub(crate) struct Scrubber {
    secrets: Secrets,
    /// Finds the known secrets that are distinctive enough to replace out of context.
    known: Option<(AhoCorasick, Vec<Kind>)>,
    /// It looks for nothing but the values that it was given.
    pub is_exact: bool,
    /// The keys whose whole value was replaced.
    pub keys: BTreeSet<String>,
    /// How many places were changed, by kind.
    pub replaced: std::collections::BTreeMap<Kind, usize>,
}

impl Scrubber {
    pub(crate) fn new(secrets: Secrets) -> Self {
        let is_distinctive = |(value, kind): &&(String, Kind)| {
            if *kind == Kind::Cookie {
                // Many cookies hold a setting or a path, which the recording needs elsewhere.
                return value.len() >= 16 && !value.starts_with('/') && !value.contains("://");
            }
            let is_plain = value.chars().all(char::is_lowercase) || value.parse::<f64>().is_ok();
            value.len() >= if is_plain { 12 } else { 6 }
        };
        let (values, kinds): (Vec<_>, Vec<_>) = secrets
            .values
            .iter()
            .filter(is_distinctive)
            .map(|(value, kind)| (value, *kind))
            .unzip();
        let search =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values).ok();
        let known = search.filter(|_| !kinds.is_empty()).map(|search| (search, kinds));
        Self {
            secrets,
            known,
            is_exact: false,
            keys: BTreeSet::new(),
            replaced: Default::default(),
        }
    }

    /// Puts `[REDACTED]` in the place of these values, and leaves all else alone.
    pub(crate) fn exact(values: &[String]) -> Self {
        let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values);
        let known = search.ok().map(|search| (search, vec![Kind::NamedValue; values.len()]));
        Self { known, is_exact: true, ..Self::new(Secrets::default()) }
    }

    /// All that it knew, and all that it has met since.
    pub(crate) fn into_secrets(self) -> Secrets {
        self.secrets
    }

    pub(crate) fn scrub(&mut self, field: Field) {
        match field {
            Field::Text(text) => self.text(text).into_iter().for_each(|new| *text = new.into()),
            Field::String(text) => self.text(text).into_iter().for_each(|new| *text = new),
            Field::Path(text) => self.text(text).into_iter().for_each(|new| *text = new.into()),
            Field::Value(value) => {
                let new = match value.as_text() {
                    Some(text) => self.text(text).map(Value::from),
                    None => self.json(value.as_str()).map(Value::from_own_json),
                };
                new.into_iter().for_each(|new| *value = new);
            }
        }
    }

    /// `None` if the text holds no secret.
    pub(crate) fn text(&mut self, text: &str) -> Option<String> {
        let (mut out, mut copied) = (String::new(), 0);
        for (range, placeholder) in self.replacements(text) {
            out.extend([&text[copied..range.start], &placeholder]);
            copied = range.end;
        }
        (copied > 0).then(|| out + &text[copied..])
    }

    /// What to put where in `text`, in order and without overlap.
    pub(crate) fn replacements(&mut self, text: &str) -> Vec<(std::ops::Range<usize>, String)> {
        let mut found = if self.is_exact { Vec::new() } else { self.secrets.find(text) };
        if let Some((search, kinds)) = &self.known {
            found.extend(
                search
                    .find_iter(text)
                    .filter(|it| !is_in_placeholder(text, it.start()))
                    .map(|it| Found { kind: kinds[it.pattern()], range: it.range() }),
            );
        }
        found.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
        found.dedup_by(|later, earlier| {
            let overlaps = later.range.start < earlier.range.end;
            earlier.range.end = earlier.range.end.max(if overlaps { later.range.end } else { 0 });
            overlaps
        });
        found
            .into_iter()
            .map(|Found { kind, range }| (range.clone(), self.placeholder(&text[range], kind)))
            .collect()
    }

    /// Scrubs each string by itself, so that the JSON stays valid.
    pub(crate) fn json(&mut self, json: &str) -> Option<String> {
        json::rewrite(json, |slot| self.slot(slot))
    }

    pub(crate) fn slot(&mut self, slot: Slot) -> Option<Text> {
        match slot {
            Slot::String(text) => self.text(text).map(Text::from),
            Slot::Member { .. } if self.is_exact => None,
            Slot::Member { key, value } => {
                let (secret, kind) = self.secrets.named_member(key, value)?;
                let key = self.text(key).unwrap_or_else(|| key.to_owned());
                self.keys.insert(key);
                Some(self.placeholder(&secret, kind).into())
            }
        }
    }

    pub(crate) fn placeholder(&mut self, secret: &str, kind: Kind) -> String {
        if self.is_exact {
            return "[REDACTED]".to_owned();
        }
        let position = self.secrets.remember(secret, kind);
        let kind = self.secrets.values[position].1;
        *self.replaced.entry(kind).or_default() += 1;
        format!("[REDACTED-{}-{}]", kind.as_str(), position + 1)
    }
}

/// A secret such as `github-token` is also a word of the placeholders.
fn is_in_placeholder(text: &str, at: usize) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(32))..at];
    before.rsplit_once("[REDACTED").is_some_and(|(_, since)| !since.contains(']'))
}
