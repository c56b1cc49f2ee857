//! A recorded value of any JSON type, such as a call's arguments or its result.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::de::VALUE_TOKEN;
use super::text::TextVisitor;
use super::{Text, print};

/// A recorded JSON value, held as text and never as a tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, schemars::JsonSchema)]
#[schemars(with = "serde_json::Value", description = "A recorded value of any type.")]
pub struct Value(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    String(Text),
    /// Anything else: compact, and spelled as JavaScript spells it.
    Json(String),
}

impl Value {
    /// The text, if the value is a string.
    pub fn as_text(&self) -> Option<&Text> {
        match &self.0 {
            Repr::String(text) => Some(text),
            Repr::Json(_) => None,
        }
    }

    /// The value as compact JSON.
    pub fn to_json(&self) -> Cow<'_, str> {
        match &self.0 {
            Repr::Json(json) => Cow::Borrowed(json),
            Repr::String(text) => {
                let mut json = String::new();
                print::text(&mut json, text);
                json.into()
            }
        }
    }

    /// What a person would read: a string's own text, or any other value's compact JSON.
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Repr::String(text) => text,
            Repr::Json(json) => json,
        }
    }

    /// The value that `text` spells, or `text` itself as a string if it is no JSON.
    pub(crate) fn from_json_text(text: Text) -> Self {
        super::parse(text.as_bytes()).unwrap_or_else(|_| text.into())
    }

    /// Reads arguments that may be recorded as a string of JSON.
    pub(crate) fn decoded(self) -> Self {
        match self.0 {
            Repr::String(text) => Self::from_json_text(text),
            Repr::Json(_) => self,
        }
    }

    /// A copy with U+FFFD in place of each unpaired surrogate, which many JSON readers refuse.
    pub(crate) fn to_lossy(&self) -> Self {
        match &self.0 {
            Repr::String(text) => text.as_str().into(),
            Repr::Json(json) if json.contains("\\ud") => {
                self.parse().unwrap_or_else(|| self.clone())
            }
            Repr::Json(_) => self.clone(),
        }
    }

    /// As [`Self::as_str`], without a copy.
    pub(crate) fn into_text(self) -> Text {
        match self.0 {
            Repr::String(text) => text,
            Repr::Json(json) => json.into(),
        }
    }

    /// Wraps another value's JSON after some of its strings were changed.
    pub(crate) fn from_own_json(json: String) -> Self {
        Self(Repr::Json(json))
    }

    /// Reads the value as a record of its own.
    pub(crate) fn parse<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        super::parse(self.to_json().as_bytes()).ok()
    }
}

impl<T: Into<Text>> From<T> for Value {
    fn from(text: T) -> Self {
        Self(Repr::String(text.into()))
    }
}

/// Strings go out lossy and other values verbatim. This suits `serde_json` alone.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Repr::String(text) => serializer.serialize_str(text),
            Repr::Json(json) => serde_json::from_str::<&RawValue>(json)
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(VALUE_TOKEN, ValueVisitor)
    }
}

/// The record deserializer visits a string as it does for a [`Text`], and calls `visit_some` with the
/// JSON text of any other value.
struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value in a record")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, units: A) -> Result<Value, A::Error> {
        TextVisitor.visit_seq(units).map(Value::from)
    }

    fn visit_string<E: Error>(self, text: String) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        String::deserialize(json).map(Value::from_own_json)
    }
}
