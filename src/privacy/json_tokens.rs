//! Tokenises the JSON in a text and skips the prose around it. The JSON may be cut off at either
//! end.

use std::ops::Range;

use crate::json::Escaping;
use crate::limits::JSON_DEPTH;
use crate::vector::{BLOCK, Block, ones, vectorized};

pub(super) enum Token {
    /// A bracket, by its position.
    Open(usize),
    Close(usize),
    /// What stands between the quotes of a string that a colon follows.
    Key(Range<usize>),
    /// The same of any other string. One that is cut off ends with its line.
    String(Range<usize>),
    Scalar(Range<usize>),
    /// The JSON stops here with brackets still open.
    Break(usize),
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// How many brackets are open. With none, the text is prose.
    depth: usize,
}

/// An offset outside any string, from which tokenising can resume.
#[derive(Clone, Copy, Default)]
pub(crate) struct Boundary {
    pub at: usize,
    /// How many JSON brackets are open there.
    pub depth: usize,
}

impl Boundary {
    /// The last one up to `limit`, in a text that starts inside `depth` brackets.
    pub(crate) fn before(limit: usize, text: &str, depth: usize) -> Self {
        let (mut tokens, mut last) = (Tokens::new(text, depth), Self { at: 0, depth });
        let in_prose = Self { at: text.floor_char_boundary(limit), depth: 0 };
        while let Some(token) = tokens.next() {
            match token {
                Token::Open(at) if last.depth == 0 && at >= limit => return in_prose,
                _ if tokens.at > limit => return last,
                // A value stays with its key.
                Token::Key(_) => {}
                _ => last = Self { at: tokens.at, depth: tokens.depth },
            }
        }
        if last.depth == 0 { in_prose } else { last }
    }
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str, depth: usize) -> Self {
        Self { text, at: 0, depth }
    }

    /// Moves to the next bracket that starts JSON.
    fn pass_prose(&mut self) -> Option<()> {
        let bytes = self.text.as_bytes();
        let starts_json = |at: usize| {
            at == 0 || matches!(bytes[at + 1..].trim_ascii_start().first(), Some(b'"' | b'{'))
        };
        self.at = next_opener(bytes, self.at, starts_json)?;
        Some(())
    }

    fn string(&mut self) -> Option<Token> {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        let end = string_end(bytes, start);
        if bytes.get(end) != Some(&b'"') {
            self.at = end;
            return Some(Token::String(start..end - usize::from(bytes[..end].ends_with(b"\r"))));
        }
        let token = match bytes[end + 1..].trim_ascii_start().first() {
            Some(b':') => Token::Key(start..end),
            Some(b',' | b'}' | b']') | None => Token::String(start..end),
            _ if matches!(bytes[end + 1], b'\r' | b'\n') => Token::String(start..end),
            // These quotes are code's, and may well be the end of one string and the start of the next.
            _ => return None,
        };
        self.at = end + 1;
        Some(token)
    }

    fn scalar(&mut self) -> Option<Token> {
        let (rest, start) = (&self.text.as_bytes()[self.at..], self.at);
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-._".contains(byte);
        let word = &rest[..rest.iter().take_while(is_part).count()];
        let is_number =
            !word.is_empty() && word.iter().all(|byte| b"0123456789+-.eE".contains(byte));
        // Python writes these for a number that JSON lacks.
        let is_number = is_number || matches!(word, b"NaN" | b"Infinity" | b"-Infinity");
        (is_number || matches!(word, b"true" | b"false" | b"null")).then(|| {
            self.at += word.len();
            Token::Scalar(start..self.at)
        })
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        if self.depth == 0 {
            self.pass_prose()?;
        }
        let bytes = self.text.as_bytes();
        let token = loop {
            let at = self.at;
            match bytes[at..] {
                // A line that opens an object at the margin is the next record, after a torn one.
                [b'\n', b'{', ..]
                    if !matches!(bytes[..at].trim_ascii_end().last(), Some(b',' | b'[')) =>
                {
                    break None;
                }
                [b' ' | b'\t' | b'\r' | b'\n' | b',' | b':', ..] => self.at += 1,
                // An SSE frame may spread its JSON over several lines.
                [b'd', b'a', b't', b'a', b':', ..] if bytes[..at].ends_with(b"\n") => self.at += 5,
                [b'{' | b'[', ..] if self.depth < JSON_DEPTH => {
                    (self.at, self.depth) = (at + 1, self.depth + 1);
                    break Some(Token::Open(at));
                }
                [b'}' | b']', ..] => {
                    (self.at, self.depth) = (at + 1, self.depth - 1);
                    break Some(Token::Close(at));
                }
                [b'"', ..] => break self.string(),
                _ => break self.scalar(),
            }
        };
        token.or_else(|| {
            self.depth = 0;
            Some(Token::Break(self.at))
        })
    }
}

/// The first `{` or `[` from `from` on that `fits`.
fn next_opener(bytes: &[u8], from: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
    vectorized!(simd => {
        for start in (from..bytes.len()).step_by(BLOCK) {
            let block = Block::load(simd, &bytes[start..]);
            let mut openers = ones(block.equal(b'{') | block.equal(b'[')).map(|at| start + at);
            if let Some(at) = openers.find(|&at| fits(at)) {
                return Some(at);
            }
        }
        None
    })
}

/// The closing quote, or the end of the line where a string is cut off.
fn string_end(bytes: &[u8], from: usize) -> usize {
    let mut escaping = Escaping::default();
    vectorized!(simd => {
        for start in (from..bytes.len()).step_by(BLOCK) {
            let block = Block::load(simd, &bytes[start..]);
            let closing = block.equal(b'"') & !escaping.next(block.equal(b'\\'), BLOCK);
            if let Some(at) = ones(closing | block.equal(b'\n')).next() {
                return start + at;
            }
        }
        bytes.len()
    })
}
