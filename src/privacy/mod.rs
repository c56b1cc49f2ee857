//! Secrets and personal details: finding them in text, and putting placeholders in their place.
//!
//! [`detect`] knows what they look like in plain text. [`finder`] takes any text apart until only
//! such text is left, and [`Scrubber`] replaces what was found. Reports and recordings go through
//! the same three, so what is hidden in one is hidden in the other.

mod anchors;
mod decoded;
mod detect;
mod edit;
mod field;
mod finder;
mod json_tokens;
mod learn;
mod report;
mod runs;
mod scrub;
mod secrets;
mod sieve;
mod structure;
#[cfg(test)]
mod tests;
mod visit;

pub(crate) use self::edit::{Edit, Hit, legible};
pub(crate) use self::field::Field;
pub(crate) use self::json_tokens::Boundary;
pub(crate) use self::scrub::Scrubber;
pub(crate) use self::secrets::Secrets;
