//! Recorded text, which unlike a Rust string may hold half a surrogate pair.

use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

/// The name under which [`Text`] asks the record deserializer for UTF-16 units where need be.
pub(super) const TOKEN: &str = "$turnscribe::Text";

/// Text as it was recorded. It dereferences to `str`.
///
/// JavaScript writes an unpaired surrogate when it cuts an emoji in half. Such a half reads as
/// U+FFFD here, and is written back to `conversation.json` as the escape that it was.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Text {
    lossy: String,
    /// The byte offset of each U+FFFD that stands for a half, and that half.
    halves: Option<Box<Halves>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Halves(Vec<(usize, u16)>);

impl Text {
    /// The text, with U+FFFD for each unpaired surrogate.
    pub fn as_str(&self) -> &str {
        &self.lossy
    }

    pub(super) fn from_utf16(units: impl IntoIterator<Item = u16>) -> Self {
        let mut text = Self::default();
        for decoded in char::decode_utf16(units) {
            match decoded {
                Ok(char) => text.lossy.push(char),
                Err(half) => text.push_half(half.unpaired_surrogate()),
            }
        }
        text
    }

    /// Appends `more`, making one character of a pair that was split between the two.
    pub(crate) fn push(&mut self, more: &Self) {
        for (run, half) in more.runs() {
            self.lossy.push_str(run);
            half.into_iter().for_each(|half| self.push_half(half));
        }
    }

    /// The texts with `separator` between them. A single one is not copied.
    pub(crate) fn join(texts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let joined = texts.into_iter().reduce(|mut joined, text| {
            joined.lossy.push_str(separator);
            joined.push(&text);
            joined
        });
        joined.unwrap_or_default()
    }

    /// As [`Self::join`], but `None` if there are no texts.
    pub(crate) fn join_some(
        texts: impl IntoIterator<Item = Self>,
        separator: &str,
    ) -> Option<Self> {
        let mut texts = texts.into_iter().peekable();
        texts.peek().is_some().then(|| Self::join(texts, separator))
    }

    /// Puts `more` after what `text` holds, with a blank line between.
    pub(crate) fn add_paragraph(text: &mut Option<Self>, more: Self) {
        *text = Some(Self::join(text.take().into_iter().chain([more]), "\n\n"));
    }

    /// The text with U+FFFD for good in place of each unpaired surrogate.
    pub(crate) fn into_lossy(self) -> Self {
        self.lossy.into()
    }

    fn push_half(&mut self, half: u16) {
        let halves = &mut self.halves.get_or_insert_default().0;
        if let Some(&(at, before)) = halves.last()
            && at + HALF_LEN == self.lossy.len()
            && let Some(Ok(whole)) = char::decode_utf16([before, half]).next()
        {
            halves.pop();
            self.halves.take_if(|halves| halves.0.is_empty());
            self.lossy.truncate(at);
            self.lossy.push(whole);
        } else {
            halves.push((self.lossy.len(), half));
            self.lossy.push(char::REPLACEMENT_CHARACTER);
        }
    }

    /// The text as runs of whole characters, each but the last followed by an unpaired surrogate.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&str, Option<u16>)> {
        let halves = self.halves.iter().flat_map(|halves| &halves.0);
        let ends = halves.map(|&(at, half)| (at, Some(half))).chain([(self.lossy.len(), None)]);
        ends.scan(0, |start, (end, half)| {
            Some((&self.lossy[std::mem::replace(start, end + HALF_LEN)..end], half))
        })
    }
}

const HALF_LEN: usize = char::REPLACEMENT_CHARACTER.len_utf8();

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.lossy
    }
}

impl From<String> for Text {
    fn from(lossy: String) -> Self {
        Self { lossy, halves: None }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.lossy
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lossy.fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lossy.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(TOKEN, TextVisitor)
    }
}

pub(super) struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Text, E> {
        Ok(text.into())
    }

    fn visit_string<E: Error>(self, text: String) -> Result<Text, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut units: A) -> Result<Text, A::Error> {
        Ok(Text::from_utf16(std::iter::from_fn(|| units.next_element().ok()?)))
    }

    /// Any other deserializer ignores the token and offers a plain string.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Text, D::Error> {
        String::deserialize(inner).map(Text::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_split_between_two_pieces_is_joined() {
        let mut text = Text::from_utf16([0x61, 0xD83D]);
        assert_eq!(text.as_str(), "a\u{FFFD}");
        text.push(&Text::from_utf16([0xDE00, 0x62]));
        assert_eq!(text, Text::from("a😀b"));
    }
}
