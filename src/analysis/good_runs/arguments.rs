//! When the arguments of two writes count as the same.

use serde_json::Value as Json;

use crate::analysis::sameness::{is_prose, is_same_text};

/// The order of keys and of lists does not matter, and `null` is as good as no value.
pub(super) fn is_alike(a: &Json, b: &Json) -> bool {
    let is_unknown = |args: &Json| args.is_null();
    is_unknown(a) || is_unknown(b) || mismatches(a, b).is_empty()
}

/// The arguments that differ, each with its two values.
pub(super) fn mismatches<'a>(a: &'a Json, b: &'a Json) -> Vec<(&'a str, [&'a Json; 2])> {
    let (Json::Object(of_a), Json::Object(of_b)) = (a, b) else {
        return Vec::from_iter((!is_same(a, b)).then_some(("arguments", [a, b])));
    };
    let keys = of_a.keys().chain(of_b.keys().filter(|key| !of_a.contains_key(*key)));
    let pairs = keys.map(|key| (key.as_str(), [&a[key], &b[key]]));
    pairs.filter(|(_, [a, b])| !is_same(a, b)).collect()
}

fn is_same(a: &Json, b: &Json) -> bool {
    // A good run is often a redacted report, and then its value could be anything.
    let is_hidden = |it: &Json| it.as_str().is_some_and(|text| text.contains("REDACTED"));
    match (a, b) {
        _ if is_hidden(a) || is_hidden(b) => true,
        (Json::String(a), Json::String(b)) => is_prose(a) || is_prose(b) || is_same_name(a, b),
        (Json::String(text), Json::Null) | (Json::Null, Json::String(text)) => is_prose(text),
        (Json::String(text), Json::Number(number)) | (Json::Number(number), Json::String(text)) => {
            text.parse().ok() == number.as_f64()
        }
        (Json::Array(a), Json::Array(b)) => {
            let mut unmatched: Vec<_> = b.iter().rev().collect();
            let mut take =
                |item| Some(unmatched.remove(unmatched.iter().rposition(|it| is_same(item, it))?));
            a.len() == b.len() && a.iter().all(|item| take(item).is_some())
        }
        // Models pad nested objects with fields that they have read, and that the tool ignores.
        (Json::Object(a), Json::Object(b)) => {
            let (fewer, more) = if a.len() <= b.len() { (a, b) } else { (b, a) };
            fewer.iter().all(|(key, it)| is_same(it, more.get(key).unwrap_or(&Json::Null)))
        }
        _ => a == b,
    }
}

/// A time or a UUID that is a whole argument is what the write is about. One inside a name, such as a
/// branch's, only makes that name unique.
fn is_same_name(a: &str, b: &str) -> bool {
    let has_word = |text: &str| text.bytes().any(|byte| matches!(byte, b'g'..=b'z'));
    a == b || (has_word(a) && is_same_text(a, b))
}
