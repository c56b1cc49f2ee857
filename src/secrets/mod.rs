//! Likely secrets: finding them in text, and putting placeholders in their place.
//!
//! Redaction at the source goes by key name, so a token in a sentence or in shell output survives
//! it. This is a best effort on top: it knows common shapes and names, not every secret.

mod find;
mod named;
mod scrub;

pub(crate) use find::{Kind, find, starts_word};
pub(crate) use named::is_placeholder;
pub(crate) use scrub::{Field, Scrubber, Secrets};
