//! Validates a record, and notes where each of its values stands.
//!
//! Nothing is copied or decoded here, so a member that nobody asks for costs little more than a skim.
//! Beyond JSON it accepts what real writers produce: unpaired surrogates, numbers of any size, and
//! Python's `NaN` and `Infinity`.

use fearless_simd::Simd;

use super::Flaw;
use super::escapes::{Escaping, unit};
use super::special::specials;
use crate::limits::JSON_DEPTH;
use crate::vector::{BLOCK, Block, ones, vectorized};

/// A value or a key. What an object or an array holds comes right after it.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    /// Its text, which for a string is what stands between the quotes. A container has none.
    pub start: u32,
    pub end: u32,
    /// The position of the node after it and all that it holds.
    pub next: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Object,
    Array,
    String(Escapes),
    Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Escapes {
    None,
    /// Only such as `\n`, which `JSON.stringify` would write again.
    Short,
    /// `\u` or `\/` too.
    Any,
}

/// `text` must be shorter than 4 GiB.
pub(super) fn fill(nodes: &mut Vec<Node>, text: &str) -> Result<(), Flaw> {
    nodes.clear();
    scan(text, Filling { nodes, open: 0, depth: 0 })
}

/// Only validates, which takes a byte of memory for each level of nesting.
pub(super) fn check(text: &str) -> Result<(), Flaw> {
    scan(text, Checking(Vec::new()))
}

fn scan(text: &str, sink: impl Sink) -> Result<(), Flaw> {
    vectorized!(simd => Scanner { simd, bytes: text.as_bytes(), at: 0, sink }.record())
}

/// Takes the values of a record, and knows which containers are open.
trait Sink {
    fn add(&mut self, kind: Kind, start: usize, end: usize);
    fn open(&mut self, container: Kind) -> Result<(), Flaw>;
    /// Returns the container that is then the innermost.
    fn close(&mut self) -> Option<Kind>;
}

struct Filling<'a> {
    nodes: &'a mut Vec<Node>,
    /// The innermost open container. Until that closes, its `next` leads to the one around it.
    open: u32,
    depth: usize,
}

impl Sink for Filling<'_> {
    #[inline(always)]
    fn add(&mut self, kind: Kind, start: usize, end: usize) {
        let next = self.nodes.len() as u32 + 1;
        self.nodes.push(Node { kind, start: start as u32, end: end as u32, next });
    }

    #[inline(always)]
    fn open(&mut self, kind: Kind) -> Result<(), Flaw> {
        let outer = std::mem::replace(&mut self.open, self.nodes.len() as u32);
        self.nodes.push(Node { kind, start: 0, end: 0, next: outer });
        self.depth += 1;
        (self.depth <= JSON_DEPTH).then_some(()).ok_or(Flaw::TooDeep)
    }

    #[inline(always)]
    fn close(&mut self) -> Option<Kind> {
        let next = self.nodes.len() as u32;
        self.open = std::mem::replace(&mut self.nodes[self.open as usize].next, next);
        self.depth -= 1;
        (self.depth > 0).then(|| self.nodes[self.open as usize].kind)
    }
}

struct Checking(Vec<Kind>);

impl Sink for Checking {
    fn add(&mut self, _: Kind, _: usize, _: usize) {}

    fn open(&mut self, container: Kind) -> Result<(), Flaw> {
        self.0.push(container);
        Ok(())
    }

    fn close(&mut self) -> Option<Kind> {
        self.0.pop();
        self.0.last().copied()
    }
}

struct Scanner<'a, S, T> {
    simd: S,
    bytes: &'a [u8],
    at: usize,
    sink: T,
}

impl<S: Simd, T: Sink> Scanner<'_, S, T> {
    #[inline(always)]
    fn record(mut self) -> Result<(), Flaw> {
        let mut inside = None;
        loop {
            if inside == Some(Kind::Object) {
                self.key()?;
            }
            match self.next_byte() {
                b'"' => self.string()?,
                opener @ (b'{' | b'[') => {
                    let container = if opener == b'{' { Kind::Object } else { Kind::Array };
                    self.sink.open(container)?;
                    (inside, self.at) = (Some(container), self.at + 1);
                    if self.next_byte() != closer_of(container) {
                        continue;
                    }
                }
                _ => self.scalar()?,
            }
            while inside.map(closer_of) == Some(self.next_byte()) {
                (inside, self.at) = (self.sink.close(), self.at + 1);
            }
            if inside.is_none() {
                return (self.at == self.bytes.len()).then_some(()).ok_or(Flaw::Syntax);
            }
            self.pass(b',')?;
        }
    }

    /// Skips white space, and returns the byte after it. That is 0 at the end.
    #[inline(always)]
    fn next_byte(&mut self) -> u8 {
        loop {
            match self.bytes.get(self.at).copied().unwrap_or(0) {
                byte @ b'!'.. => return byte,
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    fn pass(&mut self, punctuation: u8) -> Result<(), Flaw> {
        (self.next_byte() == punctuation).then(|| self.at += 1).ok_or(Flaw::Syntax)
    }

    #[inline(always)]
    fn key(&mut self) -> Result<(), Flaw> {
        if self.next_byte() != b'"' {
            return Err(Flaw::Syntax);
        }
        self.string()?;
        self.pass(b':')
    }

    #[inline(always)]
    fn string(&mut self) -> Result<(), Flaw> {
        let start = self.at + 1;
        let special = specials(Block::load(self.simd, &self.bytes[start..]));
        let first = start + special.trailing_zeros() as usize;
        let (end, escapes) = match self.bytes.get(first) {
            Some(b'"') => (first, Escapes::None),
            _ => self.rest_of_string(first).ok_or(Flaw::Syntax)?,
        };
        self.sink.add(Kind::String(escapes), start, end);
        self.at = end + 1;
        Ok(())
    }

    /// The position of the closing quote, and the escapes before it.
    #[inline(always)]
    fn rest_of_string(&self, mut from: usize) -> Option<(usize, Escapes)> {
        let (mut escaping, mut escapes, mut any_escaped) = (Escaping::default(), Escapes::None, 0);
        loop {
            let block = Block::load(self.simd, self.bytes.get(from..)?);
            let (quotes, backslashes) = (block.equal(b'"'), block.equal(b'\\'));
            let escaped = escaping.next(backslashes, BLOCK);
            let closing = quotes & !escaped;
            let inside = closing.wrapping_sub(1) & !closing;
            any_escaped |= escaped & inside;
            // The commonest escapes need no closer look.
            let doubtful = escaped & !(quotes | backslashes | block.equal(b'n'));
            for at in ones((doubtful | block.between(0, 0x1F)) & inside).map(|at| from + at) {
                match self.bytes.get(at)? {
                    b'b' | b'f' | b'r' | b't' => {}
                    b'/' => escapes = Escapes::Any,
                    b'u' if unit(&self.bytes[at - 1..]).is_some() => escapes = Escapes::Any,
                    _ => return None,
                }
            }
            if closing != 0 {
                let least = if any_escaped == 0 { Escapes::None } else { Escapes::Short };
                return Some((from + closing.trailing_zeros() as usize, escapes.max(least)));
            }
            from += BLOCK;
        }
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<(), Flaw> {
        let rest = &self.bytes[self.at..];
        let after = match rest {
            [b't', b'r', b'u', b'e', after @ ..]
            | [b'f', b'a', b'l', b's', b'e', after @ ..]
            | [b'n', b'u', b'l', b'l', after @ ..]
            | [b'N', b'a', b'N', after @ ..] => after,
            _ => after_number(rest).ok_or(Flaw::Syntax)?,
        };
        let end = self.bytes.len() - after.len();
        self.sink.add(Kind::Scalar, self.at, end);
        self.at = end;
        Ok(())
    }
}

fn closer_of(container: Kind) -> u8 {
    if container == Kind::Object { b'}' } else { b']' }
}

#[inline]
fn after_number(text: &[u8]) -> Option<&[u8]> {
    #[inline]
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (digits > 0).then(|| &text[digits..])
    }
    let mut rest = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', rest @ ..] => rest,
        word @ [b'I', ..] => return word.strip_prefix(b"Infinity"),
        digits => after_digits(digits)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            after_digits(exponent)
        }
        _ => Some(rest),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use serde::de::IgnoredAny;

    use super::*;
    use crate::json::{Value, parse};
    use crate::testing::{any_json, seeded};

    fn is_valid(text: &str) -> bool {
        let is_valid = check(text).is_ok();
        assert_eq!(fill(&mut Vec::new(), text).is_ok(), is_valid, "{text}");
        is_valid
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn damaged_text_is_valid_just_if_another_parser_says_so(
            value in any_json(),
            is_indented: bool,
            place: Index,
            removed in 0..3usize,
            added in r#"[\[\]{}",:\\/ \n\x00\x0Cu0-9a-f.eE+-]{0,3}"#,
        ) {
            let mut text = if is_indented { format!("{value:#}") } else { value.to_string() };
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + removed), &added);
            prop_assert_eq!(is_valid(&text), serde_json::from_str::<IgnoredAny>(&text).is_ok());
        }

        #[test]
        fn a_string_reads_as_another_parser_reads_it_wherever_its_blocks_end(
            letters in 0..140usize,
            rest in r#"(\\[nrtbf"/\\]|\\u00e9|\\uD83D\\ude00|\\u001b|é|u|x{20}){0,12}"#,
        ) {
            let spelled = format!("\"{}{rest}\"", "a".repeat(letters));
            let expected: String = serde_json::from_str(&spelled).unwrap();
            let list: Value = parse(format!("[{spelled}]").as_bytes()).unwrap();
            prop_assert_eq!(list.as_str(), serde_json::json!([expected]).to_string());
            prop_assert_eq!(parse(spelled.as_bytes()), Ok(expected));
        }
    }

    #[test]
    fn only_what_real_writers_produce_is_valid_beyond_json() {
        for text in ["NaN", "[-Infinity,Infinity]", r#""\udc00""#, "1e999"] {
            assert!(is_valid(text), "{text}");
        }
        for text in
            ["", "-NaN", "inf", "[1,]", "{\"a\":1,}", "01", "1.", "[}", "1 1", r#""\u+123""#]
        {
            assert!(!is_valid(text), "{text}");
        }
    }

    #[test]
    fn a_check_has_no_limit_on_nesting() {
        let nested = "[".repeat(100 * JSON_DEPTH) + &"]".repeat(100 * JSON_DEPTH);
        assert_eq!((check(&nested), fill(&mut Vec::new(), &nested)), (Ok(()), Err(Flaw::TooDeep)));
    }
}
