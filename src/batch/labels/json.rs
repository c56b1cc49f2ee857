//! A labels file in JSON: an object from path to an object of labels.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::entries::{Entry, in_line};
use crate::error::Refusal;

const ADVICE: &str = r#"write it as {"run-1.json": {"passed": true, "model": "large"}, …}"#;

pub(super) fn entries(text: &str) -> Result<Vec<Entry>, Refusal> {
    let Members(members) =
        serde_json::from_str(text).map_err(|error| Refusal::new(error.to_string(), ADVICE))?;
    let entry = |(path, labels): (String, &RawValue)| {
        let offset = labels.get().as_ptr().addr() - text.as_ptr().addr();
        let Members(labels) = serde_json::from_str(labels.get()).map_err(|_| {
            in_line(text, offset, Refusal::new("its labels are not an object", ADVICE))
        })?;
        let labels = labels.into_iter().map(|(key, value)| (key, text_of(value))).collect();
        Ok(Entry { offset, path, labels })
    };
    members.into_iter().map(entry).collect()
}

/// The value as a cell of a CSV would have it.
fn text_of(value: &RawValue) -> String {
    match serde_json::from_str(value.get()) {
        Ok(serde_json::Value::Null) => String::new(),
        Ok(serde_json::Value::String(text)) => text,
        Ok(other) => other.to_string(),
        Err(_) => value.get().to_owned(),
    }
}

/// The members of an object. A map would silently keep only the last of a key that comes twice.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object from path to labels")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
