//! Field types that let one struct both write a format and read it back.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::json::Text;

/// A key that is written for other programs, and that turnscribe does not read back.
///
/// On reading it may be missing or hold anything, such as an enum value from a later release.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct WriteOnly<T>(Option<T>);

impl<T> From<T> for WriteOnly<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Default for WriteOnly<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T> Deserialize<'de> for WriteOnly<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Serde accepts a missing key only for a type that asks for an option.
        Option::<IgnoredAny>::deserialize(deserializer).map(|_| Self(None))
    }
}

impl<T: JsonSchema> JsonSchema for WriteOnly<T> {
    fn inline_schema() -> bool {
        T::inline_schema()
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        T::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// Recorded text in a file that serde writes, where an unpaired surrogate becomes U+FFFD.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct LossyText<'a>(Cow<'a, Text>);

impl Serialize for LossyText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl JsonSchema for LossyText<'_> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        str::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        str::json_schema(generator)
    }
}

impl<'a> From<&'a Text> for LossyText<'a> {
    fn from(text: &'a Text) -> Self {
        Self(Cow::Borrowed(text))
    }
}

impl From<LossyText<'_>> for Text {
    fn from(text: LossyText) -> Self {
        text.0.into_owned()
    }
}
