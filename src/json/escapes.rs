//! Reads the backslash escapes of a JSON string.

use fearless_simd::Simd;

use crate::vector::{BLOCK, Block, ones, vectorized};

/// Tells which bytes a backslash escapes, block after block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Escaping {
    /// The last byte was a backslash that escapes the next.
    pub is_pending: bool,
}

impl Escaping {
    /// The escaped bytes among the next `len`, given their backslashes.
    #[inline(always)]
    pub(crate) fn next(&mut self, backslashes: u64, len: usize) -> u64 {
        const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
        // In a run of backslashes every other one escapes. Subtracting the run from itself shifted
        // carries its start's parity to its end, which marks the escapers and the byte after them.
        let first = u64::from(self.is_pending);
        let free = backslashes & !first;
        let marked = ((free << 1) | ODD).wrapping_sub(free) ^ ODD;
        self.is_pending = ((marked & backslashes) >> (len - 1)) & 1 == 1;
        marked ^ (backslashes | first)
    }
}

/// The text that the content of a JSON string spells, with U+FFFD for an unpaired surrogate. A
/// backslash that begins no escape stays.
pub(crate) fn unescaped(spelled: &str) -> String {
    let mut text = String::with_capacity(spelled.len());
    vectorized!(simd => unescape(simd, spelled, &mut text));
    text
}

#[inline(always)]
fn unescape<S: Simd>(simd: S, spelled: &str, text: &mut String) {
    let (bytes, mut copied) = (spelled.as_bytes(), 0);
    for start in (0..bytes.len()).step_by(BLOCK) {
        for at in ones(Block::load(simd, &bytes[start..]).equal(b'\\')).map(|at| start + at) {
            // Otherwise it is a part of the escape before it.
            if at >= copied
                && let Some((char, length)) = escape(&bytes[at..])
            {
                text.push_str(&spelled[copied..at]);
                text.push(char.unwrap_or(char::REPLACEMENT_CHARACTER));
                copied = at + length;
            }
        }
    }
    text.push_str(&spelled[copied..]);
}

/// As [`unescaped`], in UTF-16 units. `None` unless there is an unpaired surrogate among them.
pub(super) fn with_halves(mut spelled: &str) -> Option<Vec<u16>> {
    let (mut units, mut has_half) = (Vec::new(), false);
    while let Some(at) = spelled.find('\\') {
        let (char, length) = escape(&spelled.as_bytes()[at..])?;
        units.extend(spelled[..at].encode_utf16());
        match char {
            Ok(char) => units.extend_from_slice(char.encode_utf16(&mut [0; 2])),
            Err(half) => units.push(half),
        }
        has_half |= char.is_err();
        spelled = &spelled[at + length..];
    }
    has_half.then(|| units.into_iter().chain(spelled.encode_utf16()).collect())
}

/// The character or the unpaired surrogate that `text` begins with the escape of, and its length.
#[inline(always)]
pub(crate) fn escape(text: &[u8]) -> Option<(Result<char, u16>, usize)> {
    let meaning = match text {
        [b'\\', b'n', ..] => '\n',
        [b'\\', b'"', ..] => '"',
        [b'\\', _, ..] => return rare_escape(text),
        _ => return None,
    };
    Some((Ok(meaning), 2))
}

fn rare_escape(text: &[u8]) -> Option<(Result<char, u16>, usize)> {
    if let Some(known) = b"\\tr/bf".iter().position(|&letter| letter == text[1]) {
        return Some((Ok(b"\\\t\r/\x08\x0C"[known].into()), 2));
    }
    let units = [unit(text)?].into_iter().chain(unit(&text[6..]));
    Some(match char::decode_utf16(units).next()? {
        Ok(char) => (Ok(char), 6 * char.len_utf16()),
        Err(half) => (Err(half.unpaired_surrogate()), 6),
    })
}

/// The UTF-16 unit of the `\u` escape that `text` begins with.
pub(super) fn unit(text: &[u8]) -> Option<u16> {
    let mut digits = text.strip_prefix(b"\\u")?.get(..4)?.iter();
    digits.try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}
