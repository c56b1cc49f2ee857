//! The skimmer's AVX2 and AVX-512 kernels. This is the crate's only `unsafe`.

use std::arch::is_x86_feature_detected as has;
use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::{BLOCK, Masks, Skim, padded};

pub(super) static FASTEST: LazyLock<Option<Kernel>> = LazyLock::new(|| Kernel::available().next());

/// A kernel that this processor can run. Only [`Kernel::available`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Kernel(unsafe fn(&mut Skim, &[u8]) -> Option<usize>);

impl Kernel {
    /// The fastest first.
    pub(super) fn available() -> impl Iterator<Item = Self> {
        let bit_tricks = has!("pclmulqdq") && has!("popcnt") && has!("bmi1");
        let wide = (bit_tricks && has!("avx512bw")).then_some(Self(avx512));
        wide.into_iter().chain((bit_tricks && has!("avx2")).then_some(Self(avx2)))
    }

    #[inline]
    pub(super) fn run(self, skim: &mut Skim, bytes: &[u8]) -> Option<usize> {
        // SAFETY: `available` found every feature that this kernel is compiled with.
        unsafe { self.0(skim, bytes) }
    }
}

#[target_feature(enable = "avx512bw,pclmulqdq,popcnt,bmi1")]
fn avx512(skim: &mut Skim, bytes: &[u8]) -> Option<usize> {
    let classify = |block: &[u8]| {
        let present = u64::MAX.checked_shl(block.len() as u32).map_or(u64::MAX, |absent| !absent);
        // SAFETY: the load reads only the bytes that the mask selects, which are the block's.
        let plain = unsafe { _mm512_maskz_loadu_epi8(present, block.as_ptr().cast()) };
        let folded = _mm512_or_si512(plain, _mm512_set1_epi8(0x20));
        let equal = |bytes, byte: u8| _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte as i8));
        Masks {
            quote: equal(plain, b'"'),
            backslash: equal(plain, b'\\'),
            open: equal(folded, b'{'),
            close: equal(folded, b'}'),
        }
    };
    skim.blocks(bytes, classify, |quotes| prefix_xor(quotes))
}

#[target_feature(enable = "avx2,pclmulqdq,popcnt,bmi1")]
fn avx2(skim: &mut Skim, bytes: &[u8]) -> Option<usize> {
    let classify = |block: &[u8; BLOCK]| {
        let halves = block.as_ptr().cast::<__m256i>();
        // SAFETY: the block is two readable runs of 32 bytes, and the loads need no alignment.
        let plain = unsafe { [_mm256_loadu_si256(halves), _mm256_loadu_si256(halves.add(1))] };
        let fold = |half| _mm256_or_si256(half, _mm256_set1_epi8(0x20));
        let folded = [fold(plain[0]), fold(plain[1])];
        let equal = |[low, high]: [__m256i; 2], byte: u8| {
            let wanted = _mm256_set1_epi8(byte as i8);
            let bits =
                |half| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, wanted)) as u32);
            bits(low) | (bits(high) << 32)
        };
        Masks {
            quote: equal(plain, b'"'),
            backslash: equal(plain, b'\\'),
            open: equal(folded, b'{'),
            close: equal(folded, b'}'),
        }
    };
    skim.blocks(bytes, |bytes| padded(bytes, classify), |quotes| prefix_xor(quotes))
}

/// A carry-less multiplication by all ones makes each bit the XOR of itself and all below it.
#[inline]
#[target_feature(enable = "pclmulqdq")]
fn prefix_xor(bits: u64) -> u64 {
    let product = _mm_clmulepi64_si128(_mm_set_epi64x(0, bits as i64), _mm_set1_epi8(-1), 0);
    _mm_cvtsi128_si64(product) as u64
}
