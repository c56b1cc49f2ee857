//! Finds the end of a JSON value without parsing it, 64 bytes at a time.
//!
//! Each block becomes a few bit masks. Quotes that no backslash escapes give, by a prefix XOR, the
//! mask of bytes inside strings, and the brackets outside it are counted. Nothing else is checked.

use fearless_simd::Simd;

use super::escapes::Escaping;
use crate::vector::{BLOCK, Block, ones, prefix_xor, vectorized};

/// The state of a skim over one value, which may arrive in any number of pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Skim {
    shape: Option<Shape>,
    depth: u64,
    in_string: bool,
    escaping: Escaping,
    line_feeds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Container,
    String,
    Scalar,
}

impl Skim {
    /// The length of the value at the start of `bytes`, if it ends within them.
    #[inline]
    pub(crate) fn length(bytes: &[u8]) -> Option<usize> {
        Self::default().advance(bytes)
    }

    /// Takes the next piece of the value, and returns the offset just past its end if that is in it.
    #[inline]
    pub(crate) fn advance(&mut self, bytes: &[u8]) -> Option<usize> {
        let start = usize::from(self.shape.is_none());
        if self.shape.is_none() {
            (self.shape, self.depth, self.in_string) = match bytes.first()? {
                b'{' | b'[' => (Some(Shape::Container), 1, false),
                b'"' => (Some(Shape::String), 0, true),
                _ => (Some(Shape::Scalar), 0, false),
            };
        }
        let rest = &bytes[start..];
        let end = match self.shape? {
            Shape::Container => vectorized!(simd => self.container(simd, rest)),
            Shape::String => vectorized!(simd => self.string(simd, rest)),
            Shape::Scalar => {
                rest.iter().position(|b| b.is_ascii_whitespace() || matches!(b, b',' | b']' | b'}'))
            }
        };
        end.map(|end| start + end)
    }

    /// How many objects and arrays are open.
    pub(crate) fn depth(&self) -> u64 {
        self.depth
    }

    pub(crate) fn in_string(&self) -> bool {
        self.in_string
    }

    /// How many the value has had so far.
    pub(crate) fn line_feeds(&self) -> u64 {
        self.line_feeds
    }

    #[inline(always)]
    fn string<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> Option<usize> {
        for (index, piece) in bytes.chunks(BLOCK).enumerate() {
            let block = Block::load(simd, piece);
            let closing = block.equal(b'"') & !self.escaping.next(block.equal(b'\\'), piece.len());
            if let Some(at) = ones(closing).next() {
                return Some(index * BLOCK + self.end_at(at, block.equal(b'\n')));
            }
            self.line_feeds += u64::from(block.equal(b'\n').count_ones());
        }
        None
    }

    #[inline(always)]
    fn container<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> Option<usize> {
        // A local copy stays in registers.
        let mut state = *self;
        let (blocks, tail) = bytes.as_chunks::<BLOCK>();
        let mut end = None;
        for (index, block) in blocks.iter().enumerate() {
            if let Some(offset) = state.block(simd, block) {
                end = Some(index * BLOCK + offset);
                break;
            }
        }
        if end.is_none() && !tail.is_empty() {
            end = state.block(simd, tail).map(|offset| blocks.len() * BLOCK + offset);
        }
        *self = state;
        end
    }

    #[inline(always)]
    fn block<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> Option<usize> {
        let block = Block::load(simd, bytes);
        let quotes = block.equal(b'"') & !self.escaping.next(block.equal(b'\\'), bytes.len());
        let strings = prefix_xor(simd, quotes) ^ u64::from(self.in_string).wrapping_neg();
        self.in_string = strings >> 63 == 1;

        // `[` and `]` differ from `{` and `}` in this one bit.
        let folded = Block(block.0 | 0x20);
        let (open, close) = (folded.equal(b'{') & !strings, folded.equal(b'}') & !strings);
        let closes = u64::from(close.count_ones());
        if closes < self.depth {
            self.depth = self.depth + u64::from(open.count_ones()) - closes;
        } else {
            for at in ones(open | close) {
                self.depth = self.depth + 2 * ((open >> at) & 1) - 1;
                if self.depth == 0 {
                    return Some(self.end_at(at, block.equal(b'\n')));
                }
            }
        }
        self.line_feeds += u64::from(block.equal(b'\n').count_ones());
        None
    }

    /// Ends the value with the byte at `last` of a block, and returns the offset after that.
    #[inline(always)]
    fn end_at(&mut self, last: usize, line_feeds: u64) -> usize {
        self.line_feeds += u64::from((line_feeds << (BLOCK - 1 - last)).count_ones());
        (self.in_string, self.escaping) = (false, Escaping::default());
        last + 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_json, seeded};

    fn byte_by_byte(mut skim: Skim, bytes: &[u8]) -> (Option<usize>, Skim) {
        for (at, byte) in bytes.iter().enumerate() {
            let escaped = std::mem::take(&mut skim.escaping.is_pending);
            match byte {
                b'\\' => skim.escaping.is_pending = !escaped,
                b'"' if !escaped => skim.in_string = !skim.in_string,
                b'{' | b'[' if !skim.in_string => skim.depth += 1,
                b'}' | b']' if !skim.in_string => skim.depth -= 1,
                b'\n' => skim.line_feeds += 1,
                _ => {}
            }
            if skim.depth == 0 && !skim.in_string {
                return (Some(at + 1), skim);
            }
        }
        (None, skim)
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn a_skim_agrees_with_a_byte_loop(
            opener in prop::sample::select(&b"{\""[..]),
            blanks in 0..70usize,
            bytes in prop::collection::vec(prop::sample::select(&b"\"\\\\{[[}]a;=\n\xDB"[..]), 0..300),
        ) {
            let (mut skim, bytes) = (Skim::default(), [vec![b' '; blanks], bytes].concat());
            skim.advance(&[opener]);
            let expected = byte_by_byte(skim, &bytes);
            prop_assert_eq!((skim.advance(&bytes), skim), expected);
        }

        #[test]
        fn a_value_ends_where_a_full_parse_says(value in any_json(), piece in 1..130usize) {
            let text = format!("{value},\"}}]");
            let mut skim = Skim::default();
            let mut pieces = text.as_bytes().chunks(piece).enumerate();
            let end = pieces.find_map(|(index, bytes)| Some(index * piece + skim.advance(bytes)?));
            prop_assert_eq!(end, Some(value.to_string().len()));
        }
    }
}
