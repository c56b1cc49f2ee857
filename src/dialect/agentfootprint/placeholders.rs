//! Finds the keys whose value a redaction policy replaced, by searching instead of parsing.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::frame::{Hit, Search};
use crate::json;

pub(super) static SEARCH: LazyLock<Search> = LazyLock::new(|| Search::new("REDACTED"));

/// The library looks no deeper than this, counting the recording as 0.
const DEEPEST: u64 = 24;

/// Adds the key of `hit`, found in a value that lies at depth `base`, if it is a placeholder's.
pub(super) fn note(hit: &Hit, base: u64, keys: &mut BTreeSet<String>) {
    if is_placeholder(hit.string) && base + hit.depth <= DEEPEST + 1 {
        keys.extend(hit.key.and_then(|key| json::parse::<String>(key).ok()));
    }
}

pub(super) fn is_placeholder(value: json::Peek) -> bool {
    matches!(value.str(), Some("[REDACTED]" | "REDACTED"))
}

pub(super) fn in_event(event: &[u8], keys: &mut BTreeSet<String>) {
    SEARCH.value(event, |hit| note(&hit, 2, keys));
}
