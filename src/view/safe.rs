//! Escapes recorded text, so that a terminal or a CI runner does not take it for a command.

use std::borrow::Cow;
use std::io::{self, Write};

/// One line that a terminal and a CI runner take for plain text.
///
/// Control characters, line breaks and direction overrides become visible escapes, and the
/// markers of a CI runner's commands are broken up.
pub fn safe_line(text: &str) -> String {
    let (mut safe, mut rest) = (String::with_capacity(text.len()), text);
    loop {
        let plain = plain_start(rest);
        safe.push_str(plain);
        let Some(char) = rest[plain.len()..].chars().next() else { return safe };
        push_safely(&mut safe, char);
        rest = &rest[plain.len() + char.len_utf8()..];
    }
}

/// The characters at the start of `text` that are safe anywhere, and one column wide.
pub(super) fn plain_start(text: &str) -> &str {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'[' | b':');
    &text[..text.bytes().take_while(is_plain).count()]
}

/// Adds a character to a line, as [`safe_line`] does.
pub(super) fn push_safely(line: &mut String, char: char) {
    match char {
        '\t' => line.push_str("    "),
        '[' if starts_log_command(line.as_bytes()) => line.push_str("\\["),
        ':' if line.strip_suffix(':').is_some_and(|lead| lead.trim_end().is_empty()) => {
            line.push_str("\\:")
        }
        _ if is_unprintable(char) => line.extend(char.escape_default()),
        _ => line.push(char),
    }
}

/// Whether a `[` after this text would be obeyed: by GitHub, Azure Pipelines or TeamCity.
fn starts_log_command(before: &[u8]) -> bool {
    ["##", "##vso", "##teamcity"].iter().any(|marker| {
        let start = before.len().saturating_sub(marker.len());
        before[start..].eq_ignore_ascii_case(marker.as_bytes())
    })
}

/// Passes JSON on so that neither a terminal nor a CI runner obeys anything in it.
///
/// A runner finds its commands even inside a string, and JSON leaves some control characters as they
/// are. Those, and a command's bracket, are written as escapes, which mean the same to any JSON reader.
#[derive(Debug)]
pub struct SafeJson<W> {
    out: W,
    /// The last bytes written, since a marker may be split between two writes.
    recent: [u8; 10],
    /// The first bytes of a character, until its last has come.
    started: Vec<u8>,
}

impl<W: Write> SafeJson<W> {
    /// A writer that passes on to `out`.
    pub fn new(out: W) -> Self {
        Self { out, recent: Default::default(), started: Vec::new() }
    }

    fn write_doubtful(&mut self, byte: u8) -> io::Result<()> {
        self.started.push(byte);
        let char = match str::from_utf8(&self.started) {
            Err(error) if error.error_len().is_none() => return Ok(()),
            text => text.ok().and_then(|text| text.chars().next()),
        };
        let is_command = char == Some('[') && starts_log_command(&self.recent);
        match char.filter(|&char| is_command || is_unprintable(char)) {
            Some(char) => write!(self.out, "\\u{:04x}", u32::from(char))?,
            None => self.out.write_all(&self.started)?,
        }
        self.started.clear();
        Ok(())
    }
}

impl<W: Write> Write for SafeJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = match bytes.iter().position(|byte| matches!(byte, b'[' | 0x7f..)) {
            Some(0) => self.write_doubtful(bytes[0]).map(|()| &bytes[..1])?,
            end => {
                let plain = &bytes[..end.unwrap_or(bytes.len())];
                self.out.write_all(plain).map(|()| plain)?
            }
        };
        let (room, new) = (self.recent.len(), piece.len().min(self.recent.len()));
        self.recent.rotate_left(new);
        self.recent[room - new..].copy_from_slice(&piece[piece.len() - new..]);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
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

    #[test]
    fn commands_and_controls_in_json_are_escaped_wherever_the_writes_part() {
        let json = "[[\"a ##teamcity[x] ##VSO[y] ##[z] #[b] é\u{9b}\u{7f}宽\u{202e}\"]]\n";
        let escaped = r"a ##teamcity\u005bx] ##VSO\u005by] ##\u005bz] #[b] é\u009b\u007f宽\u202e";
        for split in 0..json.len() {
            let mut safe = SafeJson::new(Vec::new());
            for part in [&json.as_bytes()[..split], &json.as_bytes()[split..]] {
                safe.write_all(part).unwrap();
            }
            assert_eq!(String::from_utf8(safe.out).unwrap(), format!("[[\"{escaped}\"]]\n"));
        }
    }
}
