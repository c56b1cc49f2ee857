//! Small phrases that notes, warnings and views share.

use std::fmt::Display;

/// "1 turn", "2 turns".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// How many items [`listed`] names before it sums up the rest.
pub(crate) const LISTED: usize = 5;

/// "a, b, c", or "a, b, c, d, e and 7 more" when `total` is larger than what is named.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>, total: usize) -> String {
    let named: Vec<_> = items.into_iter().take(LISTED).map(|item| item.to_string()).collect();
    match total.saturating_sub(named.len()) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// "line 3", or "lines 3, 8 and 2 more" when there are `total` of them.
pub(crate) fn numbered_lines(lines: impl IntoIterator<Item = u64>, total: usize) -> String {
    format!("{} {}", if total == 1 { "line" } else { "lines" }, listed(lines, total))
}

/// A size in the largest binary unit that keeps it at 1 or more.
pub(crate) fn size(bytes: u64) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => {
            let amount = format!("{:.1}", bytes as f64 / (1u64 << shift) as f64);
            format!("{} {unit}", amount.trim_end_matches(".0"))
        }
        None => counted(bytes, "byte"),
    }
}

/// The first `chars` characters of `text` on one line, with an ellipsis if there were more.
pub(crate) fn excerpt(text: &str, chars: usize) -> String {
    let (mut short, mut room) = (String::with_capacity(text.len().min(chars + 4)), chars);
    for word in text.split_ascii_whitespace() {
        if !short.is_empty() && room > 0 {
            short.push(' ');
            room -= 1;
        }
        // Most words fit with a character for each byte, which spares decoding them.
        if word.len() > room
            && let Some((cut, _)) = word.char_indices().nth(room)
        {
            return format!("{}…", (short + &word[..cut]).trim_end());
        }
        short.push_str(word);
        room -= if word.is_ascii() { word.len() } else { word.chars().count() };
    }
    short
}

/// The words of a name such as `get_order`, `getOrder` or `HTTPError`, in lower case.
///
/// A script without spaces, such as Chinese, has a word for each character.
pub(crate) fn words_of_name(name: &str) -> impl Iterator<Item = String> {
    let mut chars = name.chars().filter(|char| !matches!(char, '\'' | '’')).peekable();
    std::iter::from_fn(move || {
        let mut last = chars.find(|char| char.is_alphanumeric())?;
        let mut word = String::from(last);
        while let Some(&char) =
            chars.peek().filter(|it| it.is_ascii_alphanumeric() && last.is_ascii())
        {
            let starts_word = || chars.clone().nth(1).is_some_and(|it| it.is_ascii_lowercase());
            if char.is_ascii_uppercase() && (last.is_ascii_lowercase() || starts_word()) {
                break;
            }
            word.extend(chars.next());
            last = char;
        }
        word.make_ascii_lowercase();
        Some(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_read_naturally() {
        assert_eq!(counted(1, "turn"), "1 turn");
        assert_eq!(counted(0, "turn"), "0 turns");
        assert_eq!(listed(1..=2, 2), "1, 2");
        assert_eq!(listed(1..=9, 9), "1, 2, 3, 4, 5 and 4 more");
        assert_eq!(size(8 << 30), "8 GiB");
        assert_eq!(size(1536), "1.5 KiB");
        assert_eq!(size(12), "12 bytes");
        assert_eq!(excerpt(" a\n b ", 3), "a b");
        assert_eq!(excerpt("one two three", 7), "one two…");
    }
}
