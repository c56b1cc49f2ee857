//! Field types that let one struct both write a format and read it back.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, IgnoredAny};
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
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(crate) struct LossyText<'a>(Cow<'a, Text>);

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

impl From<Text> for LossyText<'_> {
    fn from(text: Text) -> Self {
        Self(Cow::Owned(text))
    }
}

/// A time such as `2026-03-01T09:30:00.250Z`. Its length is fixed, so that such times sort as text.
#[derive(Clone, Copy)]
pub(crate) struct UtcTime(Timestamp);

impl UtcTime {
    /// `None` for a time that no calendar has.
    pub(super) fn new(milliseconds: i64) -> Option<Self> {
        Timestamp::from_millisecond(milliseconds).ok().map(Self)
    }

    /// Since 1970.
    pub(crate) fn milliseconds(self) -> i64 {
        self.0.as_millisecond()
    }
}

impl Serialize for UtcTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        serializer.serialize_str(&PRINTER.timestamp_to_string(&self.0))
    }
}

impl<'de> Deserialize<'de> for UtcTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer)?.parse().map(Self).map_err(D::Error::custom)
    }
}

impl JsonSchema for UtcTime {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "UtcTime".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

/// For a key that is written only where it is true.
pub(super) fn flag(is_set: bool) -> Option<bool> {
    is_set.then_some(true)
}

/// For `#[serde(serialize_with)]`.
pub(super) fn whole_milliseconds<S: Serializer>(
    duration: &Option<f64>,
    out: S,
) -> Result<S::Ok, S::Error> {
    duration.map(|duration| duration.round() as u64).serialize(out)
}
