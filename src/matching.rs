//! Small tests of what a piece of text looks like.

pub(crate) fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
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
