//! Rewrites what Node's `util.inspect` prints as JSON.
//!
//! What Node left out stays visible: `[Object]` becomes that string, and a shortened string keeps
//! its `... 12 more characters`.

use std::fmt::Write;

use crate::json::{self, print};

/// `None` if `text` is not one whole value.
pub(super) fn to_json(text: &str) -> Option<String> {
    let (mut json, mut rest) = (String::with_capacity(text.len()), text.trim_start());
    while let Some(next) = rest.chars().next() {
        rest = match next {
            '\'' | '"' | '`' => string(rest, &mut json)?,
            '[' if rest[1..].starts_with(|it: char| it.is_ascii_uppercase()) => {
                let (placeholder, after) = rest.split_at(rest.find(']')? + 1);
                // `[Object: null prototype] {` names the class of what follows.
                if !after.starts_with(" {") {
                    print::string(&mut json, placeholder);
                }
                after
            }
            '=' if rest.starts_with("=>") => {
                json.push(':');
                &rest[2..]
            }
            '{' | '}' | '[' | ']' | ',' | ':' => {
                json.push(next);
                &rest[1..]
            }
            _ => word(rest, &mut json),
        }
        .trim_start();
    }
    json::check(json.as_bytes()).is_ok().then_some(json)
}

/// A key, a number or another bare word, up to the next punctuation. Returns what follows it.
fn word<'a>(text: &'a str, json: &mut String) -> &'a str {
    let is_value = json.ends_with(':');
    let ends = |it: char| "{}[],\n".contains(it) || (it == ':' && !is_value);
    let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    match (word.trim_end(), rest.chars().next()) {
        // The name of a class, as in `Uint8Array(2) [ 1, 2 ]`.
        (_, Some('{' | '[')) => {}
        (key, Some(':')) => print::string(json, key),
        ("undefined", _) => json.push_str("null"),
        (word @ ("true" | "false" | "null"), _) => json.push_str(word),
        (word, _) if word.parse::<serde_json::Number>().is_ok() => json.push_str(word),
        (word, _) => print::string(json, word),
    }
    rest
}

/// A string, which Node breaks after each line feed into pieces joined by `+`. Returns what follows.
fn string<'a>(mut text: &'a str, json: &mut String) -> Option<&'a str> {
    json.push('"');
    loop {
        text = piece(text, json)?;
        match text.strip_prefix(" +") {
            Some(more) => text = more.trim_start(),
            None => break,
        }
    }
    if text.starts_with("... ") {
        let (remark, rest) = text.split_at(text.find([',', '\n', '}', ']'])?);
        json.push_str(remark.trim_end());
        text = rest;
    }
    json.push('"');
    Some(text)
}

fn piece<'a>(text: &'a str, json: &mut String) -> Option<&'a str> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|it| "'\"`".contains(*it))?;
    loop {
        match chars.next()? {
            char if char == quote => return Some(chars.as_str()),
            '\n' => return None,
            '"' => json.push_str("\\\""),
            '\\' => match chars.next()? {
                'x' => json.push_str("\\u00"),
                char @ ('\'' | '`') => json.push(char),
                char => json.extend(['\\', char]),
            },
            char @ ..' ' => write!(json, "\\u{:04x}", u32::from(char)).ok()?,
            char => json.push(char),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(text: &str) -> Option<Value> {
        to_json(text).map(|json| serde_json::from_str(&json).unwrap())
    }

    #[test]
    fn reads_each_notation_of_node() {
        for (printed, expected) in [
            (r#"'a "b" \'c\' \\ \x1B\t'"#, json!("a \"b\" 'c' \\ \u{1b}\t")),
            (r#"[ "it's", `"it's"` ]"#, json!(["it's", "\"it's\""])),
            ("'one\\n' +\n    \"two's\"", json!("one\ntwo's")),
            ("'lon'... 1 more character", json!("lon... 1 more character")),
            (
                "[ 1, -2.5e-7, NaN, ... 3 more items ]",
                json!([1, -2.5e-7, "NaN", "... 3 more items"]),
            ),
            ("{ x: undefined, 'y.z': true }", json!({"x": null, "y.z": true})),
            ("[ [Object], [Function: f], [] ]", json!(["[Object]", "[Function: f]", []])),
            ("[Object: null prototype] { x: 1 }", json!({"x": 1})),
            ("TraceState { all: Map(0) {} }", json!({"all": {}})),
            ("TraceState { all: Map(1) { 'k' => 'v' } }", json!({"all": {"k": "v"}})),
            ("2027-01-02T03:04:05.000Z", json!("2027-01-02T03:04:05.000Z")),
        ] {
            assert_eq!(
                read(&format!("{{ a: {printed} }}")),
                Some(json!({"a": expected})),
                "{printed}"
            );
        }
    }

    #[test]
    fn no_part_of_a_value_is_taken_for_a_whole_one() {
        let whole = "{ a: [ 'é\\n' +\n 'b'... 2 more characters, [Object] ], b: { c: 1 } }";
        assert!(read(whole).is_some());
        assert!(whole.char_indices().all(|(at, _)| read(&whole[..at]).is_none()));
    }
}
