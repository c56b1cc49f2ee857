//! Field types for shapes that recur in recordings.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Text;
use super::de::OBJECT_TOKEN;

/// For `#[serde(default, deserialize_with = "json::present")]`: a `null` counts as a value.
pub(crate) fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// For `#[serde(default, deserialize_with = "json::if_object")]`, on an optional object that is often
/// something else. It reads as it would without, but does not make the record be read again.
pub(crate) fn if_object<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    struct IfObject<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for IfObject<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("any value")
        }

        fn visit_none<E: Error>(self) -> Result<Option<T>, E> {
            Ok(None)
        }

        fn visit_newtype_struct<D: Deserializer<'de>>(
            self,
            object: D,
        ) -> Result<Option<T>, D::Error> {
            Option::deserialize(object)
        }
    }
    field.deserialize_newtype_struct(OBJECT_TOKEN, IfObject(PhantomData))
}

/// Content that is either a plain string or a list of parts. Only the record deserializer reads it.
#[derive(Debug)]
pub(crate) enum TextOr<Part> {
    Text(Text),
    Parts(Vec<Part>),
}

impl<'de, Part: Deserialize<'de>> Deserialize<'de> for TextOr<Part> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_string(TextOrVisitor(PhantomData))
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

    fn visit_string<E: Error>(self, text: String) -> Result<Self::Value, E> {
        Ok(TextOr::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(parts)).map(TextOr::Parts)
    }
}
