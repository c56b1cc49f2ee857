//! Looks up the attributes of a span or an event.

use std::collections::{BTreeMap, BTreeSet};

use super::any_value::{AnyValue, KeyValues};
use crate::json::{Text, Value};

/// What OpenInference writes in place of content that it was told to hide.
pub(super) const HIDDEN: &str = "__REDACTED__";

/// The attributes whose values OpenInference can hide and a conversation would have shown.
const CONTENT: [&str; 4] =
    ["input.value", "output.value", "llm.input_messages", "llm.output_messages"];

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
        let is_shown = |value: &AnyValue| value.is_set() && value.string_value != Some(HIDDEN);
        let find = |key: &&str| self.0.iter().find(|(name, value)| name == key && is_shown(value));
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
