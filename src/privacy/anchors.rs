//! A search for a few dozen short words in any case.
//!
//! Every byte of every report goes through it. It works as Aho-Corasick's vector search does, which
//! cannot be used because it takes at most 64 spellings and looks no further than its shortest word.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

use crate::vector::{BLOCK, Block, ones, vectorized};

/// How many of a word's first bytes are tested for a whole block at once.
const TESTED: usize = 4;
/// Each has eight buckets of words, one for each bit of a byte.
const GROUPS: usize = 4;

pub(super) struct Anchors<T> {
    /// For each tested byte and each group, the buckets that accept its low and its high four bits.
    buckets: [[[[u8; 16]; 2]; GROUPS]; TESTED],
    /// By their first byte in lower case.
    words: Vec<Vec<(&'static [u8], T)>>,
}

/// For each tested byte, the values that its low and its high four bits may have, as sets of bits.
#[derive(Clone, Copy, Default)]
struct Bucket([[u16; 2]; TESTED]);

impl Bucket {
    fn with(mut self, word: &[u8]) -> Self {
        for (at, [low, high]) in self.0.iter_mut().enumerate() {
            let Some(byte) = word.get(at) else {
                (*low, *high) = (u16::MAX, u16::MAX);
                continue;
            };
            for byte in [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()] {
                *low |= 1 << (byte & 15);
                *high |= 1 << (byte >> 4);
            }
        }
        self
    }

    /// How many runs of bytes it accepts.
    fn size(self) -> u64 {
        self.0.as_flattened().iter().map(|set| u64::from(set.count_ones())).product()
    }
}

impl<T: Copy> Anchors<T> {
    /// Of two words that start at one place, the first given wins.
    pub(super) fn new(words: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let mut anchors = Self { buckets: Default::default(), words: vec![Vec::new(); 256] };
        let mut buckets = [Bucket::default(); 8 * GROUPS];
        for (word, label) in words {
            let word = word.as_bytes();
            let best = buckets.iter_mut().min_by_key(|it| it.with(word).size() - it.size());
            best.into_iter().for_each(|bucket| *bucket = bucket.with(word));
            anchors.words[usize::from(word[0].to_ascii_lowercase())].push((word, label));
        }
        for (number, Bucket(sets)) in buckets.into_iter().enumerate() {
            for (groups, sets) in anchors.buckets.iter_mut().zip(sets) {
                for (table, set) in groups[number / 8].iter_mut().zip(sets) {
                    ones(set.into()).for_each(|half| table[half] |= 1 << (number % 8));
                }
            }
        }
        anchors
    }

    /// The first word in `text` that starts at `from` or later.
    pub(super) fn find(&self, text: &str, from: usize) -> Option<(Range<usize>, T)> {
        vectorized!(simd => self.find_with(simd, text.as_bytes(), from))
    }

    #[inline(always)]
    fn find_with<S: Simd>(
        &self,
        simd: S,
        bytes: &[u8],
        mut from: usize,
    ) -> Option<(Range<usize>, T)> {
        while from < bytes.len() {
            for at in ones(self.candidates(Block::load(simd, &bytes[from..]))) {
                if let Some(found) = self.word_at(bytes, from + at) {
                    return Some(found);
                }
            }
            from += BLOCK - (TESTED - 1);
        }
        None
    }

    /// Where a word may start, short of the block's last few bytes.
    #[inline(always)]
    fn candidates<S: Simd>(&self, Block(first): Block<S>) -> u64 {
        let simd = first.simd;
        let shifted =
            [first, first.slide::<1>(first), first.slide::<2>(first), first.slide::<3>(first)];
        let mut accepting = [u8x64::splat(simd, u8::MAX); GROUPS];
        for (bytes, groups) in shifted.into_iter().zip(&self.buckets) {
            let halves = [bytes & 15, bytes >> 4];
            for (accepting, tables) in accepting.iter_mut().zip(groups) {
                for (table, half) in tables.iter().zip(halves) {
                    let table = u8x64::block_splat(u8x16::load_array_ref(simd, table));
                    *accepting &= table.swizzle_dyn_within_blocks(half);
                }
            }
        }
        let [a, b, c, d] = accepting;
        !Block(a | b | c | d).equal(0) & (u64::MAX >> (TESTED - 1))
    }

    fn word_at(&self, bytes: &[u8], at: usize) -> Option<(Range<usize>, T)> {
        let rest = bytes.get(at..)?;
        let starts =
            |word: &[u8]| rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let words = &self.words[usize::from(rest.first()?.to_ascii_lowercase())];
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
        fn it_finds_what_a_look_at_every_place_finds(text in "[pPwWkKeEy=\\\\| é]{0,150}", from in 0..140usize) {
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
