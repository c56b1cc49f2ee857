//! The JSON files of a report, each as one set of types that writes it and reads it back.
//!
//! They are not the model's types, so that a change to the model cannot change a file. They borrow
//! from the model when they write, and own what they read. Their names and doc comments appear in
//! the published JSON Schemas.

pub(crate) mod analysis;
pub(crate) mod atif;
pub(crate) mod conversation;
mod fields;
pub(crate) mod manifest;
mod serde_io;
pub(crate) mod termination;

pub(crate) use self::fields::UtcTime;
pub(crate) use self::serde_io::write_json;
