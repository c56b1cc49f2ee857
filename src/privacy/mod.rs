//! Finds secrets and personal details in text, and replaces them with placeholders.
//!
//! [`detect`] knows what they look like in plain text. [`finder`] decodes JSON, escapes and base64
//! down to plain text, and [`Scrubber`] replaces what was found. Reports and recordings go through
//! the same three, so what is hidden in one is hidden in the other.

mod anchors;
mod decoded;
mod detect;
mod drafts;
mod edit;
mod field;
mod finder;
mod json_tokens;
mod learn;
mod prefilter;
mod report;
mod runs;
mod scrub;
mod secrets;
mod structure;
#[cfg(test)]
mod tests;
mod visit;

pub(crate) use self::edit::{Edit, Hit, legible};
pub(crate) use self::field::Field;
pub(crate) use self::json_tokens::Boundary;
pub(crate) use self::scrub::Scrubber;
pub(crate) use self::secrets::Secrets;
