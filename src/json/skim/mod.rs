//! Finds the end of a JSON value without parsing it, 64 bytes at a time.
//!
//! Each block becomes four bit masks. Quotes that no backslash escapes give, by a prefix XOR, the
//! mask of bytes inside strings, and the brackets outside it are counted. Nothing else is checked.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "vector instructions are chosen at run time")]
mod x86;

use super::special::first_special;

const BLOCK: usize = 64;

/// The state of a skim over one value, which may arrive in any number of pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Skim {
    shape: Option<Shape>,
    depth: u64,
    in_string: bool,
    /// The last byte was a backslash that escapes the next.
    escaping: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Container,
    String,
    Scalar,
}

/// One bit for each byte of a block, lowest bit first.
#[derive(Default)]
struct Masks {
    quote: u64,
    backslash: u64,
    open: u64,
    close: u64,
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
            Shape::Container => self.container(rest),
            Shape::String => self.string(rest),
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

    fn string(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = usize::from(self.escaping);
        while let Some(found) = bytes.get(at..).and_then(first_special) {
            at += found;
            match bytes[at] {
                b'"' => {
                    self.in_string = false;
                    return Some(at + 1);
                }
                b'\\' => at += 2,
                _ => at += 1,
            }
        }
        self.escaping = at > bytes.len();
        None
    }

    fn container(&mut self, bytes: &[u8]) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = *x86::FASTEST {
            return kernel.run(self, bytes);
        }
        self.portable(bytes)
    }

    fn portable(&mut self, bytes: &[u8]) -> Option<usize> {
        self.blocks(
            bytes,
            |bytes| padded(bytes, portable_masks),
            |quotes| [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ (bits << shift)),
        )
    }

    /// Inlined into each kernel, so that it is compiled with that kernel's instructions.
    #[inline(always)]
    fn blocks(
        &mut self,
        bytes: &[u8],
        classify: impl Fn(&[u8]) -> Masks,
        prefix_xor: impl Fn(u64) -> u64,
    ) -> Option<usize> {
        // A local copy stays in registers.
        let mut state = *self;
        let (blocks, tail) = bytes.as_chunks::<BLOCK>();
        let mut end = None;
        for (index, block) in blocks.iter().enumerate() {
            if let Some(offset) = state.block(classify(block), BLOCK, &prefix_xor) {
                end = Some(index * BLOCK + offset);
                break;
            }
        }
        if end.is_none() && !tail.is_empty() {
            let offset = state.block(classify(tail), tail.len(), &prefix_xor);
            end = offset.map(|offset| blocks.len() * BLOCK + offset);
        }
        *self = state;
        end
    }

    #[inline(always)]
    fn block(
        &mut self,
        masks: Masks,
        len: usize,
        prefix_xor: impl Fn(u64) -> u64,
    ) -> Option<usize> {
        const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
        // In a run of backslashes every other one escapes. Subtracting the run from itself shifted
        // carries its start's parity to its end, which marks the escapers and the byte after them.
        let escaped_first = u64::from(self.escaping);
        let backslashes = masks.backslash & !escaped_first;
        let marked = ((backslashes << 1) | ODD).wrapping_sub(backslashes) ^ ODD;
        let escaped = marked ^ (masks.backslash | escaped_first);
        self.escaping = ((marked & masks.backslash) >> (len - 1)) & 1 == 1;

        let strings = prefix_xor(masks.quote & !escaped) ^ u64::from(self.in_string).wrapping_neg();
        self.in_string = strings >> 63 == 1;

        let (open, close) = (masks.open & !strings, masks.close & !strings);
        let closes = u64::from(close.count_ones());
        if closes < self.depth {
            self.depth = self.depth + u64::from(open.count_ones()) - closes;
            return None;
        }
        let mut brackets = open | close;
        while brackets != 0 {
            let at = brackets.trailing_zeros();
            self.depth = self.depth + 2 * ((open >> at) & 1) - 1;
            if self.depth == 0 {
                (self.in_string, self.escaping) = (false, false);
                return Some(at as usize + 1);
            }
            brackets &= brackets - 1;
        }
        None
    }
}

/// Classifies a whole block, or the last bytes of a text with blanks after them.
#[inline(always)]
fn padded(bytes: &[u8], classify: impl Fn(&[u8; BLOCK]) -> Masks) -> Masks {
    if let Some(block) = bytes.first_chunk() {
        return classify(block);
    }
    let mut block = [b' '; BLOCK];
    block[..bytes.len()].copy_from_slice(bytes);
    classify(&block)
}

/// Compares eight bytes at a time inside a `u64`.
fn portable_masks(block: &[u8; BLOCK]) -> Masks {
    const ONES: u64 = u64::MAX / 0xFF;
    let equal = |word: u64, byte: u8| {
        let differs = word ^ (ONES * u64::from(byte));
        let high_bits = !(((differs & (ONES * 0x7F)) + ONES * 0x7F) | differs) & (ONES * 0x80);
        (high_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    let mut masks = Masks::default();
    for (index, word) in block.as_chunks::<8>().0.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // `[` and `]` differ from `{` and `}` in this one bit.
        let folded = word | (ONES * 0x20);
        masks.quote |= equal(word, b'"') << (8 * index);
        masks.backslash |= equal(word, b'\\') << (8 * index);
        masks.open |= equal(folded, b'{') << (8 * index);
        masks.close |= equal(folded, b'}') << (8 * index);
    }
    masks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_json, seeded};

    const OPENED: Skim =
        Skim { shape: Some(Shape::Container), depth: 1, in_string: false, escaping: false };

    fn byte_by_byte(bytes: &[u8]) -> (Option<usize>, Skim) {
        let mut skim = OPENED;
        for (at, byte) in bytes.iter().enumerate() {
            let escaped = std::mem::take(&mut skim.escaping);
            match byte {
                b'\\' => skim.escaping = !escaped,
                b'"' if !escaped => skim.in_string = !skim.in_string,
                b'{' | b'[' if !skim.in_string => skim.depth += 1,
                b'}' | b']' if !skim.in_string => skim.depth -= 1,
                _ => {}
            }
            if skim.depth == 0 {
                return (Some(at + 1), skim);
            }
        }
        (None, skim)
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn every_kernel_agrees_with_a_byte_loop(
            bytes in prop::collection::vec(prop::sample::select(&b"\"\\\\{[[}]a;=\xDB"[..]), 0..300),
        ) {
            let mut skim = OPENED;
            prop_assert_eq!((skim.portable(&bytes), skim), byte_by_byte(&bytes));
            #[cfg(target_arch = "x86_64")]
            for kernel in x86::Kernel::available() {
                let mut skim = OPENED;
                prop_assert_eq!((kernel.run(&mut skim, &bytes), skim), byte_by_byte(&bytes));
            }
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
