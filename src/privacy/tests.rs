//! The spellings that must be hidden, and the look-alikes that must not be touched.
//!
//! A spelling marks its secret with `«»`. Inside, `~N` stands for N characters that look random, so
//! that nothing here is a secret as it stands. A `¦` is dropped, and keeps scanners off a marker.

use proptest::prelude::*;

use super::{Scrubber, Secrets, prefilter};
use crate::testing::{any_json, seeded};

const SPELLINGS: &str = include_str!("spellings.txt");
const LOOK_ALIKES: &str = include_str!("look_alikes.txt");

/// The same on every run.
fn noise(length: usize, seed: usize) -> String {
    const LETTERS: &[u8] = b"Zq7Xv3Kp9Wj5Rt2Mb8Hd4Lc6Fg1Ns";
    (0..length)
        .map(|at| char::from(LETTERS[(seed + at * (1 + seed % 7)) % LETTERS.len()]))
        .collect()
}

/// The cases of a file: one a line, with `⏎` for a line break and `␛` for the escape character.
fn cases(file: &str) -> impl Iterator<Item = String> {
    let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with("## "));
    lines.map(|line| {
        let line = line.replace('⏎', "\n").replace('␛', "\x1b").replace('¦', "");
        let mut parts = line.split('~');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.enumerate().fold(first, |text, (seed, part)| {
            let rest = part.trim_start_matches(|char: char| char.is_ascii_digit());
            match part[..part.len() - rest.len()].parse() {
                Ok(length) => text + &noise(length, seed) + rest,
                Err(_) => text + "~" + part,
            }
        })
    })
}

/// Both passes.
fn scrubbed(text: &str) -> String {
    let mut scrubber = Scrubber::for_sharing(Secrets::default());
    scrubber.text(text);
    scrubber.start_again();
    scrubber.text(text).unwrap_or_else(|| text.to_owned())
}

/// With `«»` for each placeholder.
fn outline(scrubbed: &str) -> String {
    let placeholder = regex_lite::Regex::new(r"\[REDACTED-[a-z-]+\d+\]|REDACTED-user-\d+").unwrap();
    placeholder.replace_all(scrubbed, "«»").into_owned()
}

/// The text as it is, and inside one and two JSON strings.
fn nestings(text: &str) -> [String; 3] {
    let wrap = |text: &str| serde_json::json!({"output": text}).to_string();
    [text.to_owned(), wrap(text), wrap(&wrap(text))]
}

#[test]
fn each_spelling_loses_exactly_its_secret_at_any_depth() {
    let marked = regex_lite::Regex::new("«[^»]*»").unwrap();
    let mut wrong = Vec::new();
    for case in cases(SPELLINGS) {
        let texts = nestings(&case.replace(['«', '»'], ""));
        for (text, expected) in texts.iter().zip(nestings(&marked.replace_all(&case, "«»"))) {
            let clean = scrubbed(text);
            if outline(&clean) != expected || scrubbed(&clean) != clean {
                wrong.push(format!("{case:?}\n{clean:?}"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_prefilter_lets_every_spelling_of_a_secret_through() {
    let (secrets, _people) = SPELLINGS.split_once("## People").unwrap();
    let texts = cases(secrets).flat_map(|case| nestings(&case.replace(['«', '»'], "")));
    let stopped: Vec<_> = texts.filter(|text| !prefilter::may_hold_secret(text)).collect();
    assert!(stopped.is_empty(), "{stopped:#?}");
}

#[test]
fn a_token_split_between_two_pieces_is_found_in_every_streaming_format() {
    let token = format!("{}_{}", "ghp", noise(36, 0));
    for record in [
        r#"{"type":"agentfootprint.stream.token","payload":{"content":"@"}}"#,
        r#"{"type":"agentfootprint.stream.thinking_delta","payload":{"content":"@"}}"#,
        r#"{"type":"text","text":"@"}"#,
        r#"{"type":"text.delta","id":"a","delta":"@"}"#,
        r#"{"type":"content_block_delta","delta":{"type":"text_delta","text":"@"}}"#,
        r#"{"type":"stream_event","event":{"type":"content_block_delta","delta":{"thinking":"@"}}}"#,
        r#"{"stream":"stdout","chunk":"@"}"#,
        r#"{"runId":"r","nextOffset":9,"content":"@"}"#,
    ] {
        let [first, second] = [&token[..2], &token[2..]].map(|piece| record.replace('@', piece));
        let found = |text: String| Secrets::default().learn_text(&text).len();
        assert_eq!(found(format!("{first}\n{second}")), 1, "{record}");
        assert_eq!(found(second), 0, "{record}");
    }
}

#[test]
fn look_alikes_are_left_alone() {
    let texts = cases(LOOK_ALIKES)
        .flat_map(|case| nestings(&case).into_iter().find(|it| scrubbed(it) != *it));
    let wrong: Vec<_> = texts.map(|text| format!("{text:?}\n{:?}", scrubbed(&text))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_value_spreads_only_if_it_looks_like_a_secret_by_itself() {
    for (value, spreads) in [
        ("Tr0ub4dor!", true),
        ("correct-horse-battery-staple", true),
        ("postgres", false),
        ("admin_user", false),
        ("[masked]", false),
        ("123456", false),
    ] {
        let clean =
            scrubbed(&format!("Cookie: a={value}\nDB_PASSWORD={value}\nIt says {value} here"));
        assert_eq!(!clean.contains(&format!("says {value}")), spreads, "{clean}");
    }
}

#[test]
fn a_colour_code_inside_a_token_changes_neither_its_number_nor_the_colours() {
    let (start, rest) = (format!("{}_{}", "ghp", noise(9, 0)), noise(27, 1));
    let clean = scrubbed(&format!("{start}{rest} \x1b[1m{start}\x1b[0m{rest}."));
    assert_eq!(clean, "[REDACTED-github-token-1] \x1b[1m[REDACTED-github-token-1]\x1b[0m.");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn json_stays_json_wherever_a_spelling_is_cut(
        json in any_json(),
        case in prop::sample::select(cases(SPELLINGS).collect::<Vec<_>>()),
        cuts in any::<[prop::sample::Index; 2]>(),
    ) {
        let case = case.replace(['«', '»'], "");
        let [start, end] = cuts.map(|cut| case.floor_char_boundary(cut.index(case.len() + 1)));
        let text = serde_json::json!({"a": [case[..end], json, case[start..]], &case[start..]: case[..end]});
        let clean = scrubbed(&text.to_string());
        prop_assert!(serde_json::from_str::<serde_json::Value>(&clean).is_ok(), "{clean}");
    }
}
