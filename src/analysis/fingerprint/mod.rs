//! A fingerprint is an id that all occurrences of a failure share, whatever their numbers and paths.
//!
//! Users store fingerprints, so the result for a given input must never change. A better method needs a
//! new version prefix. Our own messages are not part of the hash, so they can be reworded freely.

mod blanks;
mod named_blanks;
mod pattern;
mod scan;

use sha2::{Digest, Sha256};

pub(crate) use self::pattern::{BLANK, pattern};
use super::draft::Draft;
use crate::model::{Finding, Phase, RuleId};

pub(super) fn fingerprint(rule: RuleId, draft: &Draft) -> String {
    let category = draft.category.map(|category| category.name()).unwrap_or_default();
    let phase = match draft.phase {
        Some(Phase::PrepareTurn) => "prepare_turn",
        Some(Phase::Turn) => "turn",
        None => "",
    };
    let tool = draft.tool.as_deref().unwrap_or_default();
    let parts = [rule.as_str(), &category, phase, tool, &pattern(&draft.recorded)];
    format!("v1-{:016x}", stable_hash(&parts.join("\0")))
}

impl Finding {
    /// The recorded text without what varies from one occurrence to the next.
    pub(crate) fn pattern(&self) -> String {
        pattern(&self.recorded)
    }
}

/// A hash that is the same on every machine and in every release.
pub(crate) fn stable_hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}
