//! Puts placeholders in the place of what is found.
//!
//! This is the second of two passes. The first has read all the text into [`Secrets`], so that a
//! value recognised by its name in one place, as in `password=…`, is replaced everywhere else too.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::decoded::Decoded;
use super::detect::KnownUsers;
use super::edit::{Change, Edit, Hit};
use super::finder::Finder;
use super::secrets::KnownValues;
use super::{Field, Secrets};
use crate::model::SecretKind;

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Secrets,
    People,
    Both,
    /// Only the values that it was given, whose placeholder says nothing about them.
    Exact,
}

pub(crate) struct Scrubber {
    secrets: Secrets,
    known: Option<KnownValues>,
    users: Option<KnownUsers>,
    scope: Scope,
    /// The keys whose whole value was replaced.
    pub keys: BTreeSet<String>,
    /// How many places were changed, by kind.
    pub replaced: BTreeMap<SecretKind, usize>,
}

impl Scrubber {
    /// Hides secrets but not personal details, for someone who has the recording anyway.
    pub(crate) fn new(secrets: Secrets) -> Self {
        Self::of(Scope::Secrets, secrets.known(), secrets)
    }

    /// Hides secrets, e-mail addresses and the user's name in home paths.
    pub(crate) fn for_sharing(secrets: Secrets) -> Self {
        Self::of(Scope::Both, secrets.known(), secrets)
    }

    /// As [`Self::for_sharing`], and quicker, for text that is known to hold no secret.
    pub(crate) fn for_people(secrets: Secrets) -> Self {
        Self::of(Scope::People, None, secrets)
    }

    /// Puts `[REDACTED]` in the place of these values, and leaves all else alone.
    pub(crate) fn exact(values: &[String]) -> Self {
        let known = KnownValues::new(
            values.iter().map(|it| (it.as_str(), String::new(), SecretKind::NamedValue)),
        );
        Self::of(Scope::Exact, known, Secrets::default())
    }

    fn of(scope: Scope, known: Option<KnownValues>, secrets: Secrets) -> Self {
        let users = secrets.known_users();
        Self { secrets, known, users, scope, keys: BTreeSet::new(), replaced: BTreeMap::new() }
    }

    /// From here on, it also replaces the secrets found so far wherever they occur, with or without
    /// context.
    pub(crate) fn start_again(&mut self) {
        if self.scope != Scope::Exact {
            *self = Self::for_sharing(std::mem::take(&mut self.secrets));
        }
    }

    /// All that it knew, and all that it has met since.
    pub(crate) fn into_secrets(self) -> Secrets {
        self.secrets
    }

    /// How many places were changed so far.
    pub(crate) fn places(&self) -> usize {
        self.replaced.values().sum()
    }

    pub(crate) fn scrub(&mut self, field: Field) {
        if let Some(clean) = self.text(field.as_str()) {
            field.replace(clean);
        }
    }

    /// As [`Self::scrub`], for a field that is not counted. True if it was changed.
    pub(super) fn scrub_uncounted(&mut self, field: Field) -> bool {
        self.label_if_changed(field.as_str()).map(|clean| field.replace(clean)).is_some()
    }

    /// `None` if the text holds nothing to hide.
    pub(crate) fn text(&mut self, text: &str) -> Option<String> {
        let edits = Some(Edit::of(self.find(text, 0))).filter(|edits| !edits.is_empty())?;
        let clean = self.apply(text.as_bytes(), 0..text.len(), edits);
        Some(String::from_utf8_lossy(&clean).into_owned())
    }

    /// As [`Self::text`], for text that only repeats or names other text and so is not counted.
    pub(crate) fn label_if_changed(&mut self, text: &str) -> Option<String> {
        let counted = std::mem::take(&mut self.replaced);
        let clean = self.text(text);
        self.replaced = counted;
        clean
    }

    pub(crate) fn label(&mut self, text: &str) -> String {
        self.label_if_changed(text).unwrap_or_else(|| text.to_owned())
    }

    /// A path from a folder or an archive, in which `home/NAME` is a home folder too.
    pub(crate) fn relative_path(&mut self, path: &str) -> String {
        let rooted = self.text(&format!("/{path}"));
        rooted.as_deref().map_or(path, |clean| clean.strip_prefix('/').unwrap_or(clean)).to_owned()
    }

    /// What is to be hidden in `text`, at whose start `depth` JSON brackets are open.
    pub(crate) fn find(&self, text: &str, depth: usize) -> Vec<Hit> {
        let finder = Finder {
            known: self.known.as_ref(),
            users: self.users.as_ref(),
            finds_secrets: matches!(self.scope, Scope::Secrets | Scope::Both),
            finds_people: matches!(self.scope, Scope::People | Scope::Both),
            ..self.secrets.finder()
        };
        finder.find(text, depth)
    }

    /// What is to be hidden in the text that these spans of `text` make together.
    pub(crate) fn find_across(&self, text: &str, spans: Vec<Range<usize>>) -> Vec<Hit> {
        let joined = Decoded::of_spans(text, spans);
        let hits = self.find(&joined.text, 0).into_iter();
        hits.map(|hit| Hit { spans: joined.spelling(&hit.spans), ..hit }).collect()
    }

    /// That part of `bytes` with these edits, which must be merged and lie inside it.
    pub(crate) fn apply(&mut self, bytes: &[u8], part: Range<usize>, edits: Vec<Edit>) -> Vec<u8> {
        let (mut clean, mut copied) = (Vec::with_capacity(part.len()), part.start);
        for Edit { range, change } in edits {
            clean.extend(&bytes[copied..range.start]);
            clean.extend(change.map(|change| self.replacement(change)).unwrap_or_default().bytes());
            copied = range.end;
        }
        clean.extend(&bytes[copied..part.end]);
        clean
    }

    fn replacement(&mut self, change: Change) -> String {
        match change {
            Change::Encode { body, edits } => {
                BASE64_STANDARD.encode(self.apply(&body, 0..body.len(), edits))
            }
            Change::Hide { .. } if self.scope == Scope::Exact => "[REDACTED]".to_owned(),
            Change::Hide { kind, value, key, quote } => {
                let (number, kind) = self.secrets.remember(&value, kind, key.as_deref());
                *self.replaced.entry(kind).or_default() += 1;
                let key = key.filter(|key| self.find(key, 0).is_empty());
                self.keys.extend(key);
                match kind {
                    // Without brackets, a path stays one that a shell and a URL take.
                    SecretKind::HomeFolder => format!("REDACTED-user-{number}"),
                    _ => format!("{quote}[REDACTED-{}-{number}]{quote}", kind.as_str()),
                }
            }
        }
    }
}
