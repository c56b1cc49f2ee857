//! Whether two recorded values say the same, apart from ids, times and durations.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value as Json;

use crate::json::Value;

/// Keys whose values differ each time, in lower case and without underscores.
#[rustfmt::skip]
const VOLATILE_KEYS: [&str; 10] = [
    "timestamp", "duration", "durationms", "elapsed", "elapsedms", "requestid", "traceid", "callid", "runid",
    "idempotencykey",
];

const UUID: &str = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";

/// Text of this many words is prose, which no two runs word alike.
const PROSE_WORDS: usize = 6;

pub(crate) fn is_prose(text: &str) -> bool {
    text.split_whitespace().nth(PROSE_WORDS - 1).is_some()
}

/// The text with `*` for each UUID.
pub(crate) fn without_uuids(text: &str) -> Cow<'_, str> {
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| Regex::new(UUID).expect("a valid pattern"));
    // A quick test spares most texts the slow search.
    let may_have_one = text.as_bytes().windows(6).any(|it| it[0] == b'-' && it[5] == b'-');
    if may_have_one { SEARCH.replace_all(text, "*") } else { text.into() }
}

pub(crate) fn is_same_text(a: &str, b: &str) -> bool {
    a == b || (has_same_words(a, b) && without_ids_and_times(a) == without_ids_and_times(b))
}

/// One format keeps JSON as a value and another as a string, and key order means nothing.
pub(crate) fn is_same_value(a: &str, b: &str) -> bool {
    a == b || is_same_json(&parsed(a), &parsed(b))
}

/// The JSON that `text` spells, without its volatile keys, or else `text` as a string.
pub(super) fn parsed(text: &str) -> Json {
    fn prune(value: &mut Json) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(prune),
            Json::Object(members) => {
                members.retain(|key, _| {
                    !VOLATILE_KEYS.contains(&&*key.replace('_', "").to_lowercase())
                });
                members.values_mut().for_each(prune);
            }
            _ => {}
        }
    }
    let respelled = Value::from_json_text(text.into());
    let mut value = serde_json::from_str(&respelled.to_json()).unwrap_or_else(|_| text.into());
    prune(&mut value);
    value
}

fn is_same_json(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::String(a), Json::String(b)) => is_same_text(a, b),
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_json(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same_json(a, b)))
        }
        _ => a == b,
    }
}

/// A quick test that spares most texts the slow search. No id or time has one of these letters.
fn has_same_words(a: &str, b: &str) -> bool {
    let is_telling = |byte: &u8| matches!(byte, b'g'..=b'l' | b'n'..=b'r');
    a.bytes().filter(is_telling).eq(b.bytes().filter(is_telling))
}

fn without_ids_and_times(text: &str) -> Cow<'_, str> {
    static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
        let (time, duration) =
            (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*", r"\b(\d+\.\d+ ?m?s|\d+ ?ms)\b");
        Regex::new(&[UUID, time, duration].join("|")).expect("a valid pattern")
    });
    VOLATILE.replace_all(text.trim(), "*")
}
