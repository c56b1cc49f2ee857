//! Finds the parts of an error's text that tell it from others: its exception, the message inside its
//! JSON envelope, and its HTTP status.
//!
//! `v2` fingerprints rest on these, so what is found in a given text must not change.

use crate::matching::starts_with_any;

/// In an error that is JSON or a Python dict, the keys that say what kind of error it is.
const KIND_KEYS: [&str; 3] = ["type", "code", "status"];
/// The keys that say what happened.
const MESSAGE_KEYS: [&str; 6] = ["message", "error", "detail", "reason", "raw", "stderr"];
/// How far into a text an envelope may begin, and how much of it is read.
const PREFIX_BYTES: usize = 200;
const ENVELOPE_BYTES: usize = 64 << 10;

/// The exception that a text reports.
pub(crate) struct Exception<'a> {
    /// Its type, without any module.
    pub name: &'a str,
    /// The text from that name to the end.
    pub onwards: &'a str,
    /// Frames or other output stand around it, so only its own line is about it.
    is_in_trace: bool,
}

/// The part of an error that says what went wrong, as it was recorded. An envelope is kept whole, since
/// masking goes by its keys.
pub(crate) fn telling_part(error: &str) -> &str {
    let error = without_tags(error.trim());
    let part = if without_envelope(error).is_some() { error } else { own_line(error) };
    &part[..part.floor_char_boundary(ENVELOPE_BYTES)]
}

/// What an error says in a few words: its telling part, out of any envelope.
pub(crate) fn gist(error: &str) -> String {
    let unwrapped = |text: &str| without_envelope(text).unwrap_or_else(|| text.to_owned());
    // A traceback can stand in an envelope, and an envelope in an exception's line.
    let gist = unwrapped(own_line(&unwrapped(without_tags(error.trim()))));
    gist.strip_prefix("Error: ").unwrap_or(&gist).to_owned()
}

/// The type of the exception, if the error is a traceback.
pub(crate) fn traced_exception(error: &str) -> Option<String> {
    let unwrapped = without_envelope(without_tags(error.trim()));
    let exception = exception_in(unwrapped.as_deref().unwrap_or(error))?;
    (exception.is_in_trace && exception.name != "Error").then(|| exception.name.to_owned())
}

/// The line of a traceback or a log that names the failure, or else the whole text.
fn own_line(error: &str) -> &str {
    match exception_in(error) {
        Some(it) if it.is_in_trace => it.onwards.lines().next().unwrap_or_default().trim_end(),
        Some(it) => it.onwards,
        None => failure_line(error).unwrap_or(error),
    }
}

/// The exception that ended a Python, JavaScript or Java traceback, or the one that the text begins
/// with.
pub(crate) fn exception_in(text: &str) -> Option<Exception<'_>> {
    let mut found = exception_at(text).filter(|it| is_error_name(it.name));
    // The latest line that may be followed by frames, and whether frames came before this line.
    let (mut header, mut follows_frames, mut has_frames_below) = (None, false, false);
    let mut rest = text;
    for line in lines_with_ends(text) {
        let traced = |text| exception_at(text).map(|it| Exception { is_in_trace: true, ..it });
        let indented = line.trim_start();
        if indented.starts_with("File \"") && indented.contains("\", line ") {
            follows_frames = true;
        } else if indented.starts_with("at ") && indented.len() < line.len() {
            // The first exception is the one that was thrown, but Java's last cause is its root.
            found = header.take().or(found);
            has_frames_below = true;
        } else if let Some(cause) = rest.strip_prefix("Caused by: ") {
            header = traced(cause);
        } else if let Some(failed) = rest.strip_prefix("E   ") {
            // pytest marks the exception of each failed test like this.
            found = traced(failed.trim_start()).filter(|it| is_error_name(it.name)).or(found);
        } else if follows_frames && let Some(exception) = traced(rest) {
            (found, follows_frames) = (Some(exception), false);
        } else if !has_frames_below {
            let thread = line.strip_prefix("Exception in thread ").and_then(|_| line.find("\" "));
            let thrown = traced(&rest[thread.map_or(0, |at| at + 2)..]);
            header = thrown.filter(|it| it.name == "Error" || is_error_name(it.name)).or(header);
        }
        rest = &rest[line.len()..];
    }
    found
}

/// The line that says what failed, in the output of a test run, a build or a program that panicked.
fn failure_line(output: &str) -> Option<&str> {
    const STARTS: [&str; 7] =
        ["E   ", "FAILED ", "panic: ", "error: ", "error[", "ERROR: ", "fatal: "];
    let is_panic = |line: &str| line.starts_with("thread '") && line.contains(" panicked at ");
    let mut lines = lines_with_ends(output);
    let mut line = lines.find(|line| is_panic(line) || starts_with_any(line, &STARTS))?;
    if is_panic(line) {
        line = lines.next().unwrap_or_default();
    }
    Some(line.lines().next().unwrap_or_default())
}

/// As `split_inclusive('\n')`, which is several times slower.
fn lines_with_ends(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end]).filter(|it| !it.is_empty())
}

/// Reads `module.Name: message`, or a name that is alone on its line.
fn exception_at(text: &str) -> Option<Exception<'_>> {
    let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let (path, after) = text.split_at(text.bytes().take_while(is_in_path).count());
    let ([] | [b':', b' ' | b'\n', ..] | [b'\n' | b'\r', ..] | [b' ', b'[', ..]) = after.as_bytes()
    else {
        return None;
    };
    let name = &path[path.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..];
    let is_type =
        name.starts_with(|char: char| char.is_ascii_uppercase()) || name.ends_with("error");
    let onwards = &text[path.len() - name.len()..];
    is_type.then_some(Exception { name, onwards, is_in_trace: false })
}

fn is_error_name(name: &str) -> bool {
    let endings = ["Error", "Exception", "Interrupt"];
    endings.iter().any(|ending| name.len() > ending.len() && name.ends_with(ending))
}

/// Takes off a pair of tags around the whole text, such as `<tool_use_error>`.
fn without_tags(text: &str) -> &str {
    let inside = || {
        let (tag, rest) = text.strip_prefix('<')?.split_once('>')?;
        rest.strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</")
    };
    inside().map_or(text, str::trim)
}

/// Turns `400 {"error":{"type":"bad","message":"No"},"id":"1"}` into `400 bad: No`. `None` if the text
/// has no such envelope on its first line.
fn without_envelope(text: &str) -> Option<String> {
    let start = text.bytes().take(PREFIX_BYTES).position(|byte| matches!(byte, b'{' | b'\n'))?;
    let (prefix, envelope) = text.split_at(start);
    let mut rest = envelope[..envelope.floor_char_boundary(ENVELOPE_BYTES)].strip_prefix('{')?;
    let (mut kinds, mut messages) = (Vec::new(), Vec::new());
    while let Some((key, after_key)) = next_string(rest) {
        rest = after_key;
        let value = rest.strip_prefix(':').map(str::trim_start);
        let value = match value.map(|it| (it, status_in(&it[..it.floor_char_boundary(5)]))) {
            Some((string, _)) if string.starts_with(['"', '\'']) => {
                let value;
                (value, rest) = next_string(string)?;
                value
            }
            Some((_, Some(status))) => status.to_string(),
            _ => continue,
        };
        let is_new = !value.trim().is_empty() && value != "error" && !prefix.contains(&value);
        if is_new && KIND_KEYS.contains(&&*key) && !kinds.contains(&value) {
            kinds.push(value);
        } else if is_new && MESSAGE_KEYS.contains(&&*key) && !messages.contains(&value) {
            messages.push(value);
        }
    }
    // A gateway puts the provider's whole answer into its own message.
    let messages = messages.iter().map(|it| without_envelope(it).unwrap_or_else(|| it.clone()));
    let message = messages.reduce(|all, next| format!("{all}\n{next}"))?;
    let prefix = prefix.trim_end_matches([' ', '-', '[']);
    let head: Vec<_> = [prefix].into_iter().chain(kinds.iter().map(String::as_str)).collect();
    Some(match head.join(" ").trim().trim_end_matches(':') {
        "" => message,
        head if message.contains('\n') => format!("{head}:\n{message}"),
        head => format!("{head}: {message}"),
    })
}

/// The next string in either kind of quotes, without its escapes, and the text after it.
fn next_string(text: &str) -> Option<(String, &str)> {
    let mut chars = text[text.find(['"', '\''])?..].chars();
    let (quote, mut string) = (chars.next()?, String::new());
    loop {
        match chars.next()? {
            char if char == quote => return Some((string, chars.as_str())),
            '\\' => match chars.next()? {
                'n' => string.push('\n'),
                'r' | 't' => string.push(' '),
                'u' => string.push_str("\\u"),
                escaped => string.push(escaped),
            },
            char => string.push(char),
        }
    }
}

/// The first HTTP error status that begins the text, or that follows a colon or a word such as `status`.
pub(crate) fn status_in(text: &str) -> Option<u16> {
    const LEADS: [&str; 9] = [
        "http",
        "http/1.1",
        "status",
        "code",
        "error",
        "exception",
        "failed",
        "responded",
        "returned",
    ];
    let is_announced = |before: &str| {
        let follows_colon = before.ends_with(": ");
        let before = before.trim_end_matches([' ', ':', '=', '"', '\'', '\\', '-']).as_bytes();
        let ends_with = |lead: &&str| {
            let from = before.len().checked_sub(lead.len());
            from.is_some_and(|from| before[from..].eq_ignore_ascii_case(lead.as_bytes()))
        };
        follows_colon || matches!(before, [] | [.., b'(' | b'[']) || LEADS.iter().any(ends_with)
    };
    text.match_indices(['4', '5']).find_map(|(at, _)| {
        let (digits, rest) = text[at..].split_at_checked(3)?;
        let goes_on = matches!(rest.as_bytes(), [b'.' | b',', b'0'..=b'9', ..])
            || rest.starts_with(char::is_alphanumeric);
        let status = digits.parse().ok().filter(|it| matches!(it, 400..=431 | 498..=530))?;
        (!goes_on && is_announced(&text[..at])).then_some(status)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const PYTHON: &str =
        "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    go(timeout=9)\n";

    #[test]
    fn a_traceback_is_told_by_its_last_exception() {
        let chained =
            format!("{PYTHON}KeyError: 'a'\n\nDuring handling, this:\n\n{PYTHON}Stop\nbye");
        for (error, expected) in [
            (
                &*format!("Exit code 1\n{PYTHON}shop.conf.Unset: no database\n"),
                "Unset: no database",
            ),
            (&chained, "Stop"),
            (&format!("{{\"stderr\":{:?}}}", format!("{PYTHON}OSError: full")), "OSError: full"),
            ("t.py:4: in f\nE   ImportError: no lamp\n1 failed", "ImportError: no lamp"),
            (
                "a.js:2\n  x.y\n  ^\n\nTypeError: x is null\n    at f (a.js:2:3)",
                "TypeError: x is null",
            ),
            ("Error: no lamp\n    at f (a.js:2:3)\nNode.js v22", "no lamp"),
            (
                "Exception in thread \"main\" a.BootException: x\n\tat a.B\nCaused by: b.SqlException: y\n\tat b.C",
                "SqlException: y",
            ),
        ] {
            assert_eq!(gist(telling_part(error)), expected);
            assert_eq!(
                traced_exception(error).as_deref(),
                expected.split(':').next().filter(|it| !it.contains(' '))
            );
        }
    }

    #[test]
    fn other_output_is_told_by_its_first_failure() {
        for (output, expected) in [
            (
                "Compiling shop\nerror[E0425]: no `lamp`\nerror: could not compile",
                "error[E0425]: no `lamp`",
            ),
            ("thread 'main' panicked at a.rs:2:5:\nno lamp\nnote: more", "no lamp"),
            ("collected 2\nE       assert 1 == 2\nFAILED t.py", "E       assert 1 == 2"),
            ("two\nlines", "two\nlines"),
        ] {
            assert_eq!(gist(output), expected);
        }
    }

    #[test]
    fn an_envelope_gives_way_to_its_message() {
        for (error, expected) in [
            (
                r#"529 {"type":"error","error":{"type":"busy","message":"Come \"back\""},"id":"r1"}"#,
                "529 busy: Come \"back\"",
            ),
            (
                "Code: 400 - {'error': {'message': \"It's bad\", 'param': None}}",
                "Code: 400: It's bad",
            ),
            (r#"{"error":{"message":"502 {\"detail\":\"Down\"}"}}"#, "502: Down"),
            ("<tool_use_error>Read it first.</tool_use_error>", "Read it first."),
            (r#"{"code":503,"message":"Loading"}"#, "503: Loading"),
            ("lib.net.LinkError: down", "LinkError: down"),
            (r#"no field in {"size":"4"}"#, r#"no field in {"size":"4"}"#),
            (r#"400 {"message":"cut sho"#, r#"400 {"message":"cut sho"#),
        ] {
            assert_eq!(gist(error), expected);
            assert_eq!(gist(telling_part(error)), expected);
        }
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn the_telling_part_of_any_text_is_a_part_of_it(
            text in r#"(\{|"|'|:|\\|\n| |é|<a>|</a>|message|code|429|a\.Error|  at |File "|", line |E   |Caused by: ){0,24}"#
        ) {
            prop_assert!(text.contains(telling_part(&text)));
            prop_assert!(status_in(&gist(&text)).is_none_or(|status| status == 429));
        }
    }

    #[test]
    fn only_an_announced_number_is_a_status() {
        for (text, status) in [
            ("429 slow down", Some(429)),
            ("API Error: 529", Some(529)),
            ("POST /chat: 404 Not Found", Some(404)),
            ("refused (403)", Some(403)),
            (r#"{"status_code":502}"#, Some(502)),
            ("read 500 rows; error 4290; failed: 500.5", None),
        ] {
            assert_eq!(status_in(text), status, "{text}");
        }
    }
}
