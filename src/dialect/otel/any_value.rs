//! Attributes as they are written: in OTLP's typed wrappers, or as plain JSON. They are borrowed
//! from the parser, so that what nobody asks for is never copied.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::json::{self, Text, Value};

/// OTLP's list of pairs, or the object that a console exporter prints.
#[derive(Default)]
pub(super) struct KeyValues<'a>(pub Vec<KeyValue<'a>>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KeyValue<'a> {
    pub key: &'a str,
    #[serde(borrow)]
    pub value: Option<AnyValue<'a>>,
}

/// At most one field is set.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AnyValue<'a> {
    #[serde(alias = "bytesValue")]
    pub string_value: Option<&'a str>,
    bool_value: Option<bool>,
    int_value: Option<Integer>,
    double_value: Option<f64>,
    #[serde(borrow)]
    array_value: Option<Values<AnyValue<'a>>>,
    #[serde(borrow)]
    kvlist_value: Option<Values<KeyValue<'a>>>,
}

/// A value that is written without wrappers.
pub(super) struct Plain<'a>(pub AnyValue<'a>);

#[derive(Deserialize)]
struct Values<T> {
    #[serde(default = "Vec::new")]
    values: Vec<T>,
}

/// A signed or unsigned 64-bit integer, written as a decimal string or as a number.
#[derive(Clone, Copy)]
pub(super) struct Integer(pub i128);

impl Integer {
    pub(super) fn unsigned(self) -> Option<u64> {
        self.0.try_into().ok()
    }
}

impl<'de> Deserialize<'de> for Integer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = Value::deserialize(deserializer)?;
        digits.as_str().parse().map(Self).map_err(Error::custom)
    }
}

impl<'a> AnyValue<'a> {
    /// The JSON text that a string holds, or the structure spelled as JSON.
    pub(super) fn json(&self) -> Cow<'a, str> {
        let spelled = || serde_json::to_string(self).unwrap_or_default().into();
        self.string_value.map_or_else(spelled, Cow::Borrowed)
    }

    /// The value as it was recorded: a string stays a string.
    pub(super) fn to_value(&self) -> Value {
        self.string_value.map_or_else(|| Value::from_json_text((*self.json()).into()), Value::from)
    }

    /// The strings of a list, which Jaeger keeps as JSON text, or else this one string.
    pub(super) fn strings(&self) -> Vec<Text> {
        match (&self.array_value, self.string_value) {
            (Some(list), _) => {
                list.values.iter().filter_map(|it| it.string_value).map(Text::from).collect()
            }
            (_, Some(text)) => json::parse(text.as_bytes()).unwrap_or_else(|_| vec![text.into()]),
            _ => Vec::new(),
        }
    }

    pub(super) fn is_set(&self) -> bool {
        self.string_value.is_some()
            || self.bool_value.is_some()
            || self.int_value.is_some()
            || self.double_value.is_some()
            || self.array_value.is_some()
            || self.kvlist_value.is_some()
    }
}

/// As plain JSON, without OTLP's wrappers.
impl Serialize for AnyValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self { string_value: Some(text), .. } => serializer.serialize_str(text),
            Self { bool_value: Some(flag), .. } => serializer.serialize_bool(*flag),
            Self { int_value: Some(integer), .. } => serializer.serialize_i128(integer.0),
            Self { double_value: Some(number), .. } => serializer.serialize_f64(*number),
            Self { array_value: Some(array), .. } => serializer.collect_seq(&array.values),
            Self { kvlist_value: Some(list), .. } => {
                serializer.collect_map(list.values.iter().map(|member| (member.key, &member.value)))
            }
            _ => serializer.serialize_none(),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for KeyValues<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(KeyValuesVisitor)
    }
}

struct KeyValuesVisitor;

impl<'de> Visitor<'de> for KeyValuesVisitor {
    type Value = KeyValues<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("attributes")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(KeyValues::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, pairs: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(pairs)).map(KeyValues)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some((key, Plain(value))) = members.next_entry()? {
            pairs.push(KeyValue { key, value: Some(value) });
        }
        Ok(KeyValues(pairs))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Plain<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PlainVisitor).map(Plain)
    }
}

struct PlainVisitor;

impl<'de> Visitor<'de> for PlainVisitor {
    type Value = AnyValue<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(AnyValue::default())
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(AnyValue { string_value: Some(text), ..AnyValue::default() })
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(AnyValue { bool_value: Some(flag), ..AnyValue::default() })
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
        Ok(AnyValue { int_value: Some(Integer(number.into())), ..AnyValue::default() })
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(AnyValue { int_value: Some(Integer(number.into())), ..AnyValue::default() })
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        Ok(AnyValue { double_value: Some(number), ..AnyValue::default() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        let items = Vec::<Plain>::deserialize(SeqAccessDeserializer::new(items))?;
        let values = items.into_iter().map(|item| item.0).collect();
        Ok(AnyValue { array_value: Some(Values { values }), ..AnyValue::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
        let KeyValues(values) = KeyValues::deserialize(MapAccessDeserializer::new(members))?;
        Ok(AnyValue { kvlist_value: Some(Values { values }), ..AnyValue::default() })
    }
}
