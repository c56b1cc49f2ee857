//! Parses one record into a serde type.

use std::cell::Cell;

use serde::de::DeserializeOwned;

use super::tape::{self, Node};
use super::{Fidelity, Flaw, Skim, de};
use crate::limits::JSON_VALUES;

/// Parses a record, by the lenient rules of [`de`].
pub(crate) fn parse<T: DeserializeOwned>(record: &[u8]) -> Result<T, Flaw> {
    parse_as(record, Fidelity::Plain)
}

pub(crate) fn parse_as<T: DeserializeOwned>(record: &[u8], fidelity: Fidelity) -> Result<T, Flaw> {
    thread_local!(static SPARE: Cell<Vec<Node>> = const { Cell::new(Vec::new()) });
    /// The tape of a larger record than this is not kept.
    const KEPT_BYTES: usize = 1 << 20;

    if u32::try_from(record.len()).is_err() {
        return Err(Flaw::TooLarge);
    } else if has_too_many_values(record) {
        return Err(Flaw::TooManyValues);
    } else if record.len() > KEPT_BYTES && !is_room_to_parse(record) {
        return Err(Flaw::NoMemory);
    }
    let (text, mut nodes) = (utf8(record)?, SPARE.take());
    let parsed = tape::fill(&mut nodes, text).and_then(|()| de::from_tape(text, &nodes, fidelity));
    if record.len() <= KEPT_BYTES {
        SPARE.set(nodes);
    }
    parsed
}

fn utf8(bytes: &[u8]) -> Result<&str, Flaw> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| Flaw::NotUtf8)
}

/// A record's text is decoded, searched and printed in up to four copies, and an allocation that fails
/// would abort the program.
fn is_room_to_parse(record: &[u8]) -> bool {
    let mut trial: [Vec<u8>; 4] = Default::default();
    let is_room = trial.iter_mut().all(|room| room.try_reserve_exact(record.len()).is_ok());
    // Otherwise the compiler may leave out allocations that nothing uses.
    std::hint::black_box(trial);
    is_room
}

/// Every value but the outermost follows a comma or an opening bracket.
fn has_too_many_values(record: &[u8]) -> bool {
    let (mut rest, mut values) = (record, 0);
    while values < JSON_VALUES && values + rest.len() >= JSON_VALUES {
        values += usize::from(matches!(rest[0], b',' | b'[' | b'{'));
        let length = if rest[0] == b'"' { Skim::length(rest).unwrap_or(rest.len()) } else { 1 };
        rest = &rest[length..];
    }
    values == JSON_VALUES
}

/// Validates a value that nobody reads. No limit on its size or nesting applies, as none does to a skim.
pub(crate) fn check(value: &[u8]) -> Result<(), Flaw> {
    tape::check(utf8(value)?)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::json::{Text, Value};
    use crate::limits::JSON_DEPTH;

    fn respelled(json: &str, fidelity: Fidelity) -> String {
        parse_as::<Value>(json.as_bytes(), fidelity).unwrap().to_json().into_owned()
    }

    #[test]
    fn values_are_respelled_as_javascript_would() {
        for (recorded, expected) in [
            ("[1.0,-0,-0.0,1E3,1e21,1e-7,0.000001]", "[1,0,0,1000,1e+21,1e-7,0.000001]"),
            (
                "[9007199254740993,123456789012345678901]",
                "[9007199254740992,123456789012345680000]",
            ),
            ("[1e999,-1e999,1e-999,NaN,-Infinity]", "[null,null,0,null,null]"),
            (r#""\u00e9\/\u001F\ud83d\ude00""#, "\"é/\\u001f😀\""),
            (r#"{"b":1,"10":2,"07":3,"2":4,"b":5}"#, r#"{"2":4,"10":2,"b":5,"07":3}"#),
            (r#"{"4294967295":1,"4294967294":2}"#, r#"{"4294967294":2,"4294967295":1}"#),
            (
                r#"{"\udc00":"\ufffd\uD83D","\udc01":"\\ud800"}"#,
                r#"{"\udc00":"�\ud83d","\udc01":"\\ud800"}"#,
            ),
            (
                r#"["\ud83dabcdefgh","\ud83d\u0041","\udc00"]"#,
                r#"["\ud83dabcdefgh","\ud83dA","\udc00"]"#,
            ),
        ] {
            assert_eq!(respelled(recorded, Fidelity::JavaScript), expected);
        }
    }

    #[test]
    fn other_dialects_keep_integers_and_lose_half_pairs() {
        let recorded = r#"[9007199254740993,"\ud83d"]"#;
        assert_eq!(respelled(recorded, Fidelity::Plain), "[9007199254740993,\"\u{FFFD}\"]");
        assert_eq!(respelled(recorded, Fidelity::Verbatim), recorded);
    }

    #[test]
    fn an_optional_field_of_another_type_is_absent_and_the_last_duplicate_wins() {
        #[derive(Debug, Deserialize, PartialEq)]
        struct Record {
            name: Option<Text>,
            count: Option<u64>,
            inner: Option<Box<Record>>,
            #[serde(default)]
            flag: bool,
        }
        let json = br#"{"name":[1],"count":1,"count":2.0,"inner":"gone","flag":null}"#;
        let expected = Record { name: None, count: Some(2), inner: None, flag: false };
        assert_eq!(parse(json), Ok(expected));
    }

    #[test]
    fn an_enum_is_tagged_by_the_member_that_it_is_named_after() {
        #[derive(Debug, Deserialize, PartialEq)]
        #[serde(rename = "type", rename_all = "snake_case")]
        enum Block {
            Text {
                text: String,
            },
            #[serde(other)]
            Other,
        }
        let blocks = parse::<Vec<Block>>(br#"[{"text":"a","type":"text"},{"type":"new"},{}]"#);
        assert_eq!(blocks, Ok(vec![Block::Text { text: "a".into() }, Block::Other, Block::Other]));
    }

    #[test]
    fn escapes_in_keys_tags_and_borrowed_strings_are_undone() {
        #[derive(Debug, Deserialize, PartialEq)]
        #[serde(rename = "type")]
        enum Event {
            Start { address: std::net::Ipv4Addr },
        }
        let json = br#"{"\u0074ype":"St\u0061rt","addres\u0073":"127\u002e0.0.1"}"#;
        assert_eq!(parse(json), Ok(Event::Start { address: [127, 0, 0, 1].into() }));
    }

    #[test]
    fn each_flaw_has_its_name() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse::<Value>(nested(JSON_DEPTH).as_bytes()).is_ok());
        assert_eq!(parse::<Value>(nested(JSON_DEPTH + 1).as_bytes()), Err(Flaw::TooDeep));
        assert_eq!(parse::<Value>(b"{\"a\":01}"), Err(Flaw::Syntax));
        assert_eq!(parse::<Value>(b"\"\xE9\""), Err(Flaw::NotUtf8));
        assert_eq!(parse::<Text>(b"7"), Err(Flaw::Shape));
    }
}
