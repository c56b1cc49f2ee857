//! Finds the edges of words, for both searches for secrets. Saved `v1` fingerprints depend on it.

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The end of the run of bytes, from `from` on, that `fits` accepts.
/// `fits` must treat all bytes over 127 alike.
pub(super) fn run_end(text: &str, from: usize, fits: impl Fn(u8) -> bool) -> usize {
    text.ceil_char_boundary(from + text[from..].bytes().take_while(|&byte| fits(byte)).count())
}

/// Whether a word starts at `at`. An escape such as `\n`, `%3D` or a terminal colour code ends with a
/// letter or digit, but still separates words.
pub(super) fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
        [] => true,
    }
}
