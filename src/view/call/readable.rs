//! JSON laid out for a reader.

use std::borrow::Cow;

use crate::json::{self, Skim, Text, Value};

/// Indentation can multiply a value's size. JSON that would grow by more than this stays as it is.
const BLOAT_BYTES: usize = 16 << 20;

/// A JSON object or list on one line becomes indented, and its strings lose their escapes, so that a
/// script or a message in one reads as it was written. Any other text is borrowed as it is.
pub(in crate::view) fn readable(text: &str) -> Cow<'_, str> {
    let json = text.trim();
    let is_json = json.starts_with(['{', '['])
        && !json.contains('\n')
        && json::check(json.as_bytes()).is_ok();
    is_json.then(|| laid_out(json)).flatten().map_or(text.into(), Cow::Owned)
}

fn laid_out(json: &str) -> Option<String> {
    // It is not parsed, because that would respell its numbers.
    let pieces = pieces_of(json);
    let compact = pieces.flat_map(|(between, string)| between.split_whitespace().chain([string]));
    let (mut indented, mut is_bloated) = (String::new(), false);
    json::indented(&mut indented, &Value::from_own_json(compact.collect()), 0, |indented| {
        if indented.len() > json.len() + BLOAT_BYTES {
            is_bloated = true;
            indented.clear();
        }
    });
    let mut unescaped = String::with_capacity(indented.len());
    for (between, string) in pieces_of(Some(&*indented).filter(|_| !is_bloated)?) {
        unescaped.push_str(between);
        match string.contains('\\').then(|| json::parse::<Text>(string.as_bytes())) {
            Some(Ok(text)) => unescaped.extend(["\"", &text, "\""]),
            _ => unescaped.push_str(string),
        }
    }
    Some(unescaped)
}

/// Each string of the JSON with its quotes, after the text that stands before it.
fn pieces_of(mut json: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (between, rest) = json.split_at(json.find('"').unwrap_or(json.len()));
        let string;
        (string, json) = rest.split_at(Skim::length(rest.as_bytes()).unwrap_or(rest.len()));
        (between.len() + string.len() > 0).then_some((between, string))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_indented_with_its_strings_and_numbers_as_written() {
        assert_eq!(
            readable(r#"{"price": 10.0, "code": "if a == \"b c\":\n  go()", "none": [ ]}"#),
            "{\n  \"price\": 10.0,\n  \"code\": \"if a == \"b c\":\n  go()\",\n  \"none\": []\n}"
        );
        for text in ["[1] is done", "{\n\"laid\": \"out\"}", "\"a\""] {
            assert_eq!(readable(text), text);
        }
    }

    #[test]
    fn json_that_would_bloat_stays_as_it_is() {
        let deep = "[".repeat(5000) + &"]".repeat(5000);
        assert_eq!(readable(&deep), deep);
    }
}
