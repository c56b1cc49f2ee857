//! Field types for shapes that recur in recordings.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Text;

/// For `#[serde(default, deserialize_with = "json::present")]`: a `null` counts as a value.
pub(crate) fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// Content that is either a plain string or a list of parts.
#[derive(Debug)]
pub(crate) enum TextOr<Part> {
    Text(Text),
    Parts(Vec<Part>),
}

impl<'de, Part: Deserialize<'de>> Deserialize<'de> for TextOr<Part> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<Part>(PhantomData<Part>);

impl<'de, Part: Deserialize<'de>> Visitor<'de> for TextOrVisitor<Part> {
    type Value = TextOr<Part>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(TextOr::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(parts)).map(TextOr::Parts)
    }
}
