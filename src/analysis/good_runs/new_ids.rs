//! The ids that a run's own writes gave it, such as a new ticket's number, which differ in every run.

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::words::words_of_name;

/// How the name of an argument ends if it holds an id.
const ID_KEYS: [&str; 8] = ["id", "ids", "key", "number", "ref", "reference", "sha", "uuid"];
const NEW_ID: &str = "(an id that an earlier write returned)";

/// For each id that the run has seen, whether it first came in the result of a write.
#[derive(Default)]
pub(crate) struct NewIds<'a>(HashMap<&'a str, bool>);

impl<'a> NewIds<'a> {
    pub(crate) fn see(&mut self, text: &'a str, is_result_of_write: bool) {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_' && it != '-');
        for id in words.filter(|word| word.bytes().any(|byte| byte.is_ascii_digit())) {
            self.0.entry(id).or_insert(is_result_of_write);
        }
    }

    /// Puts the same words in place of each new id in `value`, which stands under `key`.
    pub(crate) fn replace(&self, key: &str, value: &mut Json) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| self.replace(key, item)),
            Json::Object(members) => members.iter_mut().for_each(|(key, it)| self.replace(key, it)),
            _ => {
                let is_id = words_of_name(key).last().is_some_and(|it| ID_KEYS.contains(&&*it));
                if is_id && self.0.get(value.to_string().trim_matches('"')) == Some(&true) {
                    *value = NEW_ID.into();
                }
            }
        }
    }
}
