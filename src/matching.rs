//! Small tests of what a piece of text looks like.

/// As `starts_with`, without the call to `memcmp` that costs more than the usual early mismatch.
pub(crate) fn starts(text: &str, prefix: &str) -> bool {
    text.len() >= prefix.len() && prefix.bytes().zip(text.bytes()).all(|(a, b)| a == b)
}

pub(crate) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| starts(text, prefix))
}

/// Whether `text` begins like `shape`, in which each `0` stands for any digit.
pub(crate) fn starts_with_shape(text: &[u8], shape: &[u8]) -> bool {
    let fits = |(want, got): (&u8, &u8)| want == got || (*want == b'0' && got.is_ascii_digit());
    text.len() >= shape.len() && shape.iter().zip(text).all(fits)
}

/// Whether a time of day, such as `7:05:59`, stands anywhere in `text`.
pub(crate) fn has_time(text: &[u8]) -> bool {
    (0..text.len()).any(|at| starts_with_shape(&text[at..], b"0:00:00"))
}

/// Whether a recorded id can be part of a path without leading out of its folder.
pub(crate) fn is_plain_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// The numbers and the letter of a terminal's control sequence, given what follows its `ESC [`.
///
/// Masking sees through the very sequences that the views take out, so none can join a secret's parts.
pub(crate) fn control_sequence(text: &str) -> Option<(&str, char)> {
    let is_number = |byte: &u8| byte.is_ascii_digit() || b";:?".contains(byte);
    let (numbers, after) = text.split_at(text.bytes().take(40).take_while(is_number).count());
    Some((numbers, after.chars().next().filter(char::is_ascii_alphabetic)?))
}
