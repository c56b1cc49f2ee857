//! A search for a few dozen short words in any case.
//!
//! Every byte of every report goes through it. Aho-Corasick's vector search takes at most 64
//! spellings, and is slower on code and on short strings.

use std::ops::Range;

const SLOT_BITS: u32 = 15;
/// How many places are ruled out with one branch.
const STEP: usize = 8;

pub(super) struct Anchors<T> {
    /// By [`slot`], whether any word starts with those three bytes.
    may_start: Box<[bool; 1 << SLOT_BITS]>,
    /// By their first byte in lower case.
    words: Vec<Vec<(&'static [u8], T)>>,
}

/// A hash of the first three bytes that ignores their case. The multiplier shifts the fourth out.
fn slot(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) | 0x2020_2020;
    (folded.wrapping_mul(0x9E37_7900) >> (32 - SLOT_BITS)) as usize
}

impl<T: Copy> Anchors<T> {
    /// Each word has at least two bytes. Of two that start at one place, the first given wins.
    pub(super) fn new(words: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let mut anchors =
            Self { may_start: Box::new([false; 1 << SLOT_BITS]), words: vec![Vec::new(); 256] };
        for (word, label) in words {
            let word = word.as_bytes();
            for third in word.get(2).map_or(0..=u8::MAX, |&third| third..=third) {
                anchors.may_start[slot([word[0], word[1], third, 0])] = true;
            }
            anchors.words[usize::from(word[0].to_ascii_lowercase())].push((word, label));
        }
        anchors
    }

    /// The first word in `text` that starts at `from` or later.
    pub(super) fn find(&self, text: &str, mut from: usize) -> Option<(Range<usize>, T)> {
        let bytes = text.as_bytes();
        while from < bytes.len() {
            while bytes[from..].first_chunk().is_some_and(|block| self.is_clear(block)) {
                from += STEP;
            }
            let end = bytes.len().min(from + STEP);
            if let Some(found) = (from..end).find_map(|at| self.word_at(bytes, at)) {
                return Some(found);
            }
            from = end;
        }
        None
    }

    fn is_clear(&self, block: &[u8; STEP + 3]) -> bool {
        !block.array_windows().fold(false, |any, &start| any | self.may_start[slot(start)])
    }

    fn word_at(&self, bytes: &[u8], at: usize) -> Option<(Range<usize>, T)> {
        let rest = &bytes[at..];
        let start = match *rest {
            [first, second, third, ..] => [first, second, third, 0],
            [first, second] => [first, second, 0, 0],
            _ => return None,
        };
        if !self.may_start[slot(start)] {
            return None;
        }
        let starts =
            |word: &[u8]| rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let words = &self.words[usize::from(rest[0].to_ascii_lowercase())];
        words
            .iter()
            .find(|(word, _)| starts(word))
            .map(|&(word, label)| (at..at + word.len(), label))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn it_finds_what_a_look_at_every_place_finds(text in "[pPwWkKeEy=\\\\| é]{0,60}", from in 0..20usize) {
            let words = ["pw", "key=", "KEY", "\\e"];
            let lower = text.to_ascii_lowercase();
            let at = |at: usize| {
                let word = words.into_iter().find(|it| lower.as_bytes()[at..].starts_with(it.to_lowercase().as_bytes()))?;
                Some((at..at + word.len(), word))
            };
            let anchors = Anchors::new(words.map(|word| (word, word)));
            prop_assert_eq!(anchors.find(&text, from), (from..text.len()).find_map(at));
        }
    }
}
