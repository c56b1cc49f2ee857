//! A look at a few members of JSON text, without parsing the rest.

use super::Skim;
use super::special::short_string;

/// Text that starts with a JSON value. The value may be cut off, and more may follow it.
///
/// It serves to recognise a format and to read a record's type. Nothing is validated, keys and
/// strings are compared as spelled, and whatever is missing or malformed is an empty `Peek`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peek<'a>(&'a [u8]);

impl<'a> Peek<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self(text.trim_ascii_start())
    }

    pub(crate) fn exists(self) -> bool {
        !self.0.is_empty()
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with(b"{")
    }

    pub(crate) fn is_array(self) -> bool {
        self.0.starts_with(b"[")
    }

    pub(crate) fn is_string(self) -> bool {
        self.0.starts_with(b"\"")
    }

    /// The value's own text, or all there is if it is cut off.
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.split().0
    }

    /// A string's content with its escapes left as they are.
    pub(crate) fn str(self) -> Option<&'a str> {
        str::from_utf8(self.spelling()?).ok()
    }

    /// The value of the first member with this key.
    pub(crate) fn get(self, key: &str) -> Self {
        self.members().find(|(name, _)| *name == key.as_bytes()).unwrap_or_default().1
    }

    pub(crate) fn has(self, key: &str) -> bool {
        self.get(key).exists()
    }

    /// An object's keys and values. A value is skimmed only when the next member is asked for.
    pub(crate) fn members(self) -> impl Iterator<Item = (&'a [u8], Self)> {
        let mut last = None::<Self>;
        std::iter::from_fn(move || {
            let key = last.map_or_else(|| self.after(b'{'), |value| value.rest().after(b','));
            let name = key.spelling()?;
            let value = Self::new(&key.0[name.len() + 2..]).after(b':');
            last = Some(value);
            Some((name, value))
        })
    }

    /// An array's items.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let mut last = None::<Self>;
        std::iter::from_fn(move || {
            let item = last.map_or_else(|| self.after(b'['), |item| item.rest().after(b','));
            last = Some(item);
            (item.exists() && !item.0.starts_with(b"]")).then_some(item)
        })
    }

    /// An array's first item.
    pub(crate) fn first(self) -> Self {
        self.items().next().unwrap_or_default()
    }

    /// All the text from the value's start onwards.
    pub(crate) fn onwards(self) -> &'a [u8] {
        self.0
    }

    /// The text that follows the value.
    pub(crate) fn rest(self) -> Self {
        Self::new(self.split().1)
    }

    fn split(self) -> (&'a [u8], &'a [u8]) {
        let short = self.0.strip_prefix(b"\"").and_then(short_string).map(|length| length + 2);
        self.0.split_at(short.or_else(|| Skim::length(self.0)).unwrap_or(self.0.len()))
    }

    fn after(self, punctuation: u8) -> Self {
        self.0.strip_prefix(&[punctuation]).map(Self::new).unwrap_or_default()
    }

    /// As [`Peek::str`], without checking that it is UTF-8.
    pub(crate) fn spelling(self) -> Option<&'a [u8]> {
        let content = self.0.strip_prefix(b"\"")?;
        let length = short_string(content).or_else(|| Some(Skim::length(self.0)? - 2))?;
        Some(&content[..length])
    }
}

/// The key, with its quotes, of the member whose value would start right after `text`.
pub(crate) fn key_before(text: &[u8]) -> Option<&[u8]> {
    let text = text.trim_ascii_end().strip_suffix(b":")?.trim_ascii_end();
    let start = opening_quote(text.strip_suffix(b"\"")?)?;
    Some(&text[start..])
}

/// Where the object or array that `text` ends with begins, found by matching brackets backwards.
pub(crate) fn start_of_last_value(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (text.len(), 0usize);
    loop {
        at = at.checked_sub(1)?;
        match text[at] {
            b'}' | b']' => depth += 1,
            _ if depth == 0 => return None,
            b'{' | b'[' if depth == 1 => return Some(at),
            b'{' | b'[' => depth -= 1,
            b'"' => at = opening_quote(&text[..at])?,
            _ => {}
        }
    }
}

/// The last quote that no backslash escapes.
fn opening_quote(text: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'"', text)
        .find(|&at| text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_members_of_a_cut_off_value() {
        let peek = Peek::new(br#" { "a" : [1, {"b":"}"}], "type":"x", "cut":{"deep":"yes","#);
        assert_eq!(peek.get("type").str(), Some("x"));
        assert_eq!(peek.get("a").items().map(Peek::bytes).collect::<Vec<_>>().len(), 2);
        assert_eq!(peek.get("cut").get("deep").str(), Some("yes"));
        assert!(!peek.has("b") && !peek.get("type").first().exists());
    }

    #[test]
    fn looks_backwards_past_escapes() {
        assert_eq!(key_before(br#"{"a\"b" : "#), Some(&br#""a\"b""#[..]));
        assert_eq!(key_before(br#"["a", "#), None);
        assert_eq!(start_of_last_value(br#"{"cut{"a":"\"{","b":[]}"#), Some(5));
        assert_eq!(start_of_last_value(br#""a":1}"#), None);
    }
}
