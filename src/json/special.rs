//! Finds the bytes that cannot appear as they are in a JSON string.

use fearless_simd::Simd;

use crate::vector::Block;

#[inline(always)]
pub(super) fn specials<S: Simd>(block: Block<S>) -> u64 {
    block.equal(b'"') | block.equal(b'\\') | block.between(0, 0x1F)
}

/// The first byte that needs an escape, looking at eight at a time.
#[inline]
pub(super) fn first_special(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xFF;
    // A borrow can set false bits, but only above a true one.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let special =
            below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1);
        if special != 0 {
            return Some(8 * index + special.trailing_zeros() as usize / 8);
        }
    }
    let in_tail = tail.iter().position(|&byte| byte < 0x20 || byte == b'"' || byte == b'\\');
    in_tail.map(|at| 8 * words.len() + at)
}

/// The length of the string whose content `text` begins with, if it is short and has no escape. That
/// is quicker to find without vector instructions.
#[inline]
pub(super) fn short_string(text: &[u8]) -> Option<usize> {
    first_special(&text[..text.len().min(40)]).filter(|&end| text[end] == b'"')
}
