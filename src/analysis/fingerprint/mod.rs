//! A fingerprint is an id that all occurrences of a failure share, whatever their numbers and paths.
//!
//! Users store fingerprints, so the result for a given input must never change. A better method needs a
//! new version prefix. Our own messages are not part of the hash, so they can be reworded freely.

mod blanks;
mod named_blanks;
mod pattern;
mod scan;
mod v1;

use sha2::{Digest, Sha256};

pub(crate) use self::pattern::{BLANK, pattern};
pub(crate) use self::v1::is_v1;
use crate::error_text::{gist, status_in};
use crate::model::Finding;

/// A status counts only if it stands this near the start, as a line number further on may look like one.
const STATUS_BYTES: usize = 200;

impl Finding {
    /// The `v2` fingerprint. The category is no part of it, so a better catalogue does not move it.
    /// `gist` is that of its telling part.
    pub(super) fn fingerprint_with(&self, gist: &str) -> String {
        let status = leading_status(gist).map(|it| it.to_string()).unwrap_or_default();
        let [tool, exception] =
            [&self.tool, &self.exception].map(|it| it.as_deref().unwrap_or_default());
        let parts = [self.rule, self.variant, tool, exception, &status, &pattern(gist)];
        format!("v2-{:016x}", stable_hash(&parts.join("\0")))
    }

    /// Its fingerprint, and every other id under which a user may have stored this failure.
    pub(crate) fn ids(&self) -> Vec<String> {
        let own = self.fingerprint_with(&gist(&self.telling));
        [vec![self.fingerprint.clone(), own], v1::candidates(self)].concat()
    }

    /// The telling part of the recorded text, without what varies from one occurrence to the next.
    pub(crate) fn pattern(&self) -> String {
        pattern(&gist(&self.telling))
    }
}

/// The one number that a fingerprint keeps, since "request failed with 401" is not "with 503".
pub(crate) fn leading_status(error: &str) -> Option<u16> {
    status_in(&error[..error.floor_char_boundary(STATUS_BYTES)])
}

/// A hash that is the same on every machine and in every release.
pub(crate) fn stable_hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}
