//! The first of two passes: searches text, and remembers what it finds in [`Secrets`].

use super::edit::{Change, Edit};
use super::finder::Finder;
use super::{Field, Secrets};
use crate::model::SecretKind;

impl Secrets {
    /// Remembers the secrets in `field`, and returns the kind of each.
    pub(crate) fn learn(&mut self, field: &Field) -> Vec<SecretKind> {
        self.learn_text(field.as_str())
    }

    pub(crate) fn learn_text(&mut self, text: &str) -> Vec<SecretKind> {
        let (hits, mut kinds) = (self.finder().find(text, 0), Vec::new());
        if !hits.is_empty() {
            self.remember_all(Edit::of(hits), &mut kinds);
        }
        kinds
    }

    /// Remembers the users in `field`. Some paths can only be split into user and folder once
    /// another path has shown the user's name.
    pub(crate) fn learn_users(&mut self, field: &Field) {
        let text = field.as_str();
        if ["home", "Users", "/."].iter().any(|cue| text.contains(cue)) {
            let finder = Finder { finds_secrets: false, finds_people: true, ..self.finder() };
            self.remember_all(Edit::of(finder.find(text, 0)), &mut Vec::new());
        }
    }

    pub(super) fn finder(&self) -> Finder<'_> {
        Finder {
            seen: self,
            known: None,
            users: None,
            finds_secrets: true,
            finds_people: false,
            nesting: 0,
        }
    }

    fn remember_all(&mut self, edits: Vec<Edit>, kinds: &mut Vec<SecretKind>) {
        for change in edits.into_iter().filter_map(|edit| edit.change) {
            match change {
                Change::Hide { kind, value, key, .. } => {
                    self.remember(&value, kind, key.as_deref());
                    kinds.push(kind);
                }
                Change::Encode { edits, .. } => self.remember_all(edits, kinds),
            }
        }
    }
}
