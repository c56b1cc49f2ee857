//! Finds the start of a secret at the end of a draft.
//!
//! Some streams repeat all of a text each time it grows. The drafts that stop inside a secret hold
//! too little of it to be recognised, and the last of them can lack only one character.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use super::edit::{Change, Hit};
use super::secrets::KnownValues;
use crate::model::SecretKind;

/// A longer start of a secret is recognised by itself.
const LONGEST_START: usize = 256;

/// The whole values that a draft may stop inside.
pub(super) struct WholeValues<'a>(BTreeMap<&'a str, SecretKind>);

impl<'a> WholeValues<'a> {
    pub(super) fn new(hits: &'a [Hit], known: Option<&'a KnownValues>) -> Self {
        let found = hits.iter().filter_map(|hit| match &hit.change {
            Change::Hide { kind, value, .. } => Some((value.as_str(), *kind)),
            Change::Encode { .. } => None,
        });
        Self(found.chain(known.into_iter().flat_map(KnownValues::values)).collect())
    }

    /// The longest end of `draft` that begins a word and one of the values.
    pub(super) fn start_in(&self, draft: &str) -> Option<Hit> {
        let starts = draft.len().saturating_sub(LONGEST_START)
            ..(draft.len() + 1).saturating_sub(KnownValues::SHORTEST);
        let begins_word =
            |&at: &usize| draft.get(..at).is_some_and(|it| !it.ends_with(char::is_alphanumeric));
        starts.filter(begins_word).find_map(|at| {
            let end = &draft[at..];
            // Earlier drafts may have given values too. Of those that extend each other, the last in
            // order is the whole one.
            let past = format!("{end}{}", char::MAX);
            let (value, kind) =
                self.0.range::<str, _>((Unbounded, Excluded(&*past))).next_back()?;
            value.starts_with(end).then(|| Hit::new(at..draft.len(), *kind, value))
        })
    }
}
