//! Looks at 64 bytes at once, with the best vector instructions that the processor has.
//!
//! A function that takes a `simd` must be `#[inline(always)]`, so that it is compiled with the
//! instructions of the [`vectorized`] that it is called in.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub(crate) const BLOCK: usize = 64;

/// Runs `work`, with `simd` bound to this processor's instructions.
macro_rules! vectorized {
    ($simd:ident => $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
    };
}
pub(crate) use vectorized;

/// Its tests give one bit for each byte, lowest bit first.
#[derive(Clone, Copy)]
pub(crate) struct Block<S: Simd>(pub u8x64<S>);

impl<S: Simd> Block<S> {
    /// The start of `bytes`, with blanks after them if they are too few.
    #[inline(always)]
    pub(crate) fn load(simd: S, bytes: &[u8]) -> Self {
        if let Some(whole) = bytes.first_chunk() {
            return Self(u8x64::load_array_ref(simd, whole));
        }
        let mut padded = [b' '; BLOCK];
        padded[..bytes.len()].copy_from_slice(bytes);
        Self(u8x64::load_array_ref(simd, &padded))
    }

    #[inline(always)]
    pub(crate) fn equal(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn between(self, first: u8, last: u8) -> u64 {
        (self.0 - first).simd_le(last - first).to_bitmask()
    }
}

/// The positions of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Makes each bit the XOR of itself and all below it.
#[inline(always)]
pub(crate) fn prefix_xor<S: Simd>(simd: S, bits: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return carry_less_product(avx512, bits, u64::MAX);
    }
    let _ = simd;
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn carry_less_product(_avx512: Avx512, a: u64, b: u64) -> u64 {
        use std::arch::x86_64::{_mm_clmulepi64_si128, _mm_cvtsi64_si128, _mm_cvtsi128_si64};
        let (a, b) = (_mm_cvtsi64_si128(a as i64), _mm_cvtsi64_si128(b as i64));
        _mm_cvtsi128_si64(_mm_clmulepi64_si128(a, b, 0)) as u64
    }
);

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// One bit for each byte of a padded block, with no vector instruction.
    fn portable(bytes: &[u8], test: impl Fn(u8) -> bool) -> u64 {
        (0..BLOCK).map(|at| u64::from(test(*bytes.get(at).unwrap_or(&b' '))) << at).sum()
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn each_kernel_agrees_with_the_portable_one(bytes: Vec<u8>, bits: u64, last: u8) {
            let (sought, first) = (*bytes.last().unwrap_or(&b' '), last / 2);
            let expected = (
                portable(&bytes, |byte| byte == sought),
                portable(&bytes, |byte| (first..=last).contains(&byte)),
                (0..BLOCK).fold(0, |sum, shift| sum ^ (bits << shift)),
            );
            for level in [Level::baseline(), Level::new()] {
                let found = dispatch!(level, simd => {
                    let block = Block::load(simd, &bytes);
                    (block.equal(sought), block.between(first, last), prefix_xor(simd, bits))
                });
                prop_assert_eq!(found, expected, "{:?}", level);
            }
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[test]
    fn arm64_gets_the_neon_kernel() {
        assert!(vectorized!(simd => simd.level().as_neon().is_some()));
    }
}
