//! One likely secret in a text.

use std::ops::Range;

use super::text::range_of;
use crate::model::SecretKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::privacy) struct Found {
    pub kind: SecretKind,
    pub range: Range<usize>,
}

impl Found {
    /// `part` must be a slice of `text`.
    pub(super) fn new(kind: SecretKind, text: &str, part: &str) -> Self {
        Self { kind, range: range_of(text, part) }
    }
}
