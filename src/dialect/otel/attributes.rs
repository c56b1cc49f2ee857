//! OTLP's attribute lists, borrowed from the parser so that what nobody asks for is never copied.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::json::{Text, Value};

/// What OpenInference writes in place of content that it was told to hide.
pub(super) const HIDDEN: &str = "__REDACTED__";

/// The attributes whose values OpenInference can hide and a conversation would have shown.
const CONTENT: [&str; 4] =
    ["input.value", "output.value", "llm.input_messages", "llm.output_messages"];

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct KeyValues<'a>(#[serde(borrow)] Vec<KeyValue<'a>>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct KeyValue<'a> {
    key: &'a str,
    #[serde(borrow)]
    value: Option<AnyValue<'a>>,
}

/// At most one field is set.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AnyValue<'a> {
    #[serde(alias = "bytesValue")]
    string_value: Option<&'a str>,
    bool_value: Option<bool>,
    int_value: Option<Integer>,
    double_value: Option<f64>,
    #[serde(borrow)]
    array_value: Option<Values<AnyValue<'a>>>,
    #[serde(borrow)]
    kvlist_value: Option<Values<KeyValue<'a>>>,
}

#[derive(Deserialize)]
struct Values<T> {
    #[serde(default = "Vec::new")]
    values: Vec<T>,
}

/// A signed or unsigned 64-bit integer, written as a decimal string or as a number.
#[derive(Clone, Copy)]
pub(super) struct Integer(i128);

impl Integer {
    pub(super) fn unsigned(self) -> Option<u64> {
        self.0.try_into().ok()
    }
}

impl<'de> Deserialize<'de> for Integer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = Value::deserialize(deserializer)?;
        digits.as_str().parse().map(Self).map_err(serde::de::Error::custom)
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

    pub(super) fn first_str(&self) -> Option<&'a str> {
        self.string_value.or_else(|| self.array_value.as_ref()?.values.first()?.string_value)
    }

    fn is_set(&self) -> bool {
        self.string_value.is_some_and(|text| text != HIDDEN)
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

impl KeyValues<'_> {
    pub(super) fn view(&self) -> Attributes<'_> {
        Attributes(self.0.iter().filter_map(|it| Some((it.key, it.value.as_ref()?))).collect())
    }
}

/// A list of attributes, or those of one item of a flattened list, by the rest of their keys.
///
/// A look-up takes several keys, the preferred first. An empty or hidden value counts as absent.
#[derive(Default)]
pub(super) struct Attributes<'a>(Vec<(&'a str, &'a AnyValue<'a>)>);

impl<'a> Attributes<'a> {
    pub(super) fn get(&self, keys: &[&str]) -> Option<&'a AnyValue<'a>> {
        let find = |key: &&str| self.0.iter().find(|(name, value)| name == key && value.is_set());
        keys.iter().find_map(find).map(|(_, value)| *value)
    }

    pub(super) fn str(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().find_map(|key| self.get(&[key])?.string_value.filter(|text| !text.is_empty()))
    }

    pub(super) fn text(&self, keys: &[&str]) -> Option<Text> {
        self.str(keys).map(Text::from)
    }

    pub(super) fn value(&self, keys: &[&str]) -> Option<Value> {
        self.get(keys).map(AnyValue::to_value)
    }

    pub(super) fn number<T: std::str::FromStr>(&self, keys: &[&str]) -> Option<T> {
        self.value(keys)?.as_str().parse().ok()
    }

    pub(super) fn is_hidden(&self, key: &str) -> bool {
        self.0.iter().any(|(name, value)| *name == key && value.string_value == Some(HIDDEN))
    }

    /// The names under which content was hidden.
    pub(super) fn hidden_content(&self) -> BTreeSet<&'static str> {
        let hidden = self.0.iter().filter(|(_, value)| value.string_value == Some(HIDDEN));
        hidden.filter_map(|(key, _)| CONTENT.into_iter().find(|it| key.starts_with(it))).collect()
    }

    /// The items of the list that was flattened into keys like `{prefix}10.role`, in order.
    pub(super) fn list(&self, prefix: &str) -> impl Iterator<Item = Self> + use<'a> {
        let mut items = BTreeMap::<u64, Self>::new();
        for &(key, value) in &self.0 {
            if let Some((index, rest)) = key.strip_prefix(prefix).and_then(|it| it.split_once('.'))
                && let Ok(index) = index.parse()
            {
                items.entry(index).or_default().0.push((rest, value));
            }
        }
        items.into_values()
    }
}
