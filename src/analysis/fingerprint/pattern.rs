//! Reduces an error's text to the words that are the same each time that it occurs.

use super::blanks;

/// Replaces each run of words that vary.
pub(crate) const BLANK: &str = "*";
/// Only the start of an error is used, because the rest is mostly a stack trace or quoted output.
const WORDS: usize = 30;
const BYTES: usize = 2000;
/// In an error that is JSON, the keys whose values say what went wrong.
const ERROR_KEYS: [&str; 7] = ["message", "error", "type", "code", "status", "reason", "detail"];

/// The first words of an error in lower case, with what varies from one occurrence to the next blanked.
pub(crate) fn pattern(error: &str) -> String {
    let mut text = error[..error.floor_char_boundary(BYTES)].to_owned();
    for secret in blanks::find(&text).into_iter().rev() {
        text.replace_range(secret, "0");
    }
    let text = without_quoted(&text);
    let pieces = text.split(is_separator);
    let mut words: Vec<String> = Vec::new();
    for word in pieces
        .filter(|piece| !piece.is_empty())
        .map(|piece| piece.trim_matches(['.', ':', '!', '?', '#', '-', '…']))
    {
        if words.len() == WORDS {
            break;
        } else if is_drawing(word) {
            continue;
        } else if !varies(word) {
            words.extend(word.contains(char::is_alphabetic).then(|| word.to_lowercase()));
        } else if words.last().is_none_or(|last| last != BLANK) {
            words.push(BLANK.to_owned());
        }
    }
    words.join(" ")
}

fn is_separator(char: char) -> bool {
    match char {
        ..=' ' | ',' | ';' | '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' | '=' | '|' => true,
        '!'..='~' => false,
        _ => char.is_whitespace() || char.is_control(),
    }
}

/// The lines of a tree or a table add no word, and are slow to look up as letters and digits.
fn is_drawing(word: &str) -> bool {
    word.chars().all(|char| ('─'..='╿').contains(&char))
}

/// Whether the word looks like a number, an id, a path, a file name, a host or an address.
fn varies(word: &str) -> bool {
    if word.bytes().all(|byte| byte.is_ascii_alphabetic()) && word.len() < 8 {
        return false;
    } else if word.len() > 1 && word.bytes().any(|byte| matches!(byte, b'/' | b'\\' | b'@' | b'.'))
    {
        return true;
    }
    let is_hex =
        word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let tail = word.rsplit_once('_').map_or("", |(_, tail)| tail);
    let is_token =
        tail.len() >= 8 && tail.contains(char::is_uppercase) && tail.contains(char::is_lowercase);
    is_hex || is_token || word.contains(char::is_numeric) || word.contains("REDACTED")
}

/// Replaces each quoted value with a digit, which is blanked later as any number is. In JSON, the keys
/// and the values of [`ERROR_KEYS`] are kept.
fn without_quoted(mut rest: &str) -> String {
    let (mut out, mut key) = (String::new(), "");
    let is_quote = |(_, char): &(usize, char)| matches!(char, '"' | '\'' | '`' | '“' | '‘');
    while let Some((open, quote)) = rest.char_indices().find(is_quote) {
        let (before, after) = (&rest[..open], &rest[open + quote.len_utf8()..]);
        let closer = match quote {
            '“' => '”',
            '‘' => '’',
            quote => quote,
        };
        let mut closers = after.match_indices(closer).map(|(at, _)| at);
        // A quote straight after a letter or digit is an apostrophe, and does not open a value.
        let close = closers
            .find(|&at| !after[..at].ends_with('\\'))
            .filter(|_| !before.ends_with(char::is_alphanumeric));
        out.push_str(before);
        rest = after;
        let Some(close) = close else { continue };
        let quoted = &after[..close];
        rest = &after[close + closer.len_utf8()..];
        let is_key = rest.starts_with(':') && before.trim_end().ends_with(['{', ',']);
        let is_error_value = before.trim() == ":" && ERROR_KEYS.contains(&key);
        let kept = if is_error_value {
            without_quoted(&quoted.replace("\\\"", "\""))
        } else {
            quoted.to_owned()
        };
        out.extend([" ", if is_key || is_error_value { &kept } else { "0" }, " "]);
        key = if is_key { quoted } else { "" };
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_varies_is_blanked() {
        for (error, expected) in [
            (
                "429 Rate limit, retry after 3s (request req_AbCdEfGhIj)",
                "* rate limit retry after * request *",
            ),
            ("Can't open '/tmp/a b.txt' as bob@example.com", "cant open * as *"),
            ("connect ECONNREFUSED 10.0.0.7:5432 at C:\\app\\db.js", "connect econnrefused * at *"),
            (
                r#"{"error":{"type":"overloaded","message":"No \"gpu\" left"},"user":"ann"}"#,
                "error type overloaded message no * left user *",
            ),
        ] {
            assert_eq!(pattern(error), expected);
        }
    }
}
