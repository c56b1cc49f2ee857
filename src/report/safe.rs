//! Keeps recorded text from acting on a terminal or a job log.

use std::borrow::Cow;

/// One line that a terminal and a CI runner take for plain text.
///
/// Control characters, line breaks and direction overrides become visible escapes, and the two
/// markers of a workflow command are broken up.
pub fn safe_line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for char in text.chars() {
        match char {
            '\t' => safe.push_str("    "),
            '[' if safe.ends_with("##") => safe.push_str("\\["),
            ':' if safe.strip_suffix(':').is_some_and(|lead| lead.trim_end().is_empty()) => {
                safe.push_str("\\:")
            }
            _ if is_unprintable(char) => safe.extend(char.escape_default()),
            _ => safe.push(char),
        }
    }
    safe
}

/// Text for a page or a file: it keeps its lines and tabs, and other control characters are spelled out.
pub(crate) fn visible(text: &str) -> Cow<'_, str> {
    let is_hidden = |char| is_unprintable(char) && !matches!(char, '\n' | '\t');
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for char in text.replace("\r\n", "\n").chars() {
        if is_hidden(char) { shown.extend(char.escape_default()) } else { shown.push(char) }
    }
    shown.into()
}

/// Controls, line separators, direction overrides, and the two characters that XML forbids.
fn is_unprintable(char: char) -> bool {
    char.is_control()
        || matches!(char, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_commands_become_text() {
        assert_eq!(safe_line("a\x1b[31m\r\n\u{9b}\u{202e}é"), r"a\u{1b}[31m\r\n\u{9b}\u{202e}é");
        assert_eq!(safe_line("  ::error::x ##[group]"), r"  :\:error::x ##\[group]");
    }
}
