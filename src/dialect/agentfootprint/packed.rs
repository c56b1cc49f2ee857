//! Expands a packed recording, whose repeated values are references into a pool.
//!
//! Expansion can be exponential. So sizes are worked out first, and the text is then produced as it
//! is read, for the ordinary document reader to stream through.

use std::io::{self, Read};
use std::ops::Range;

use crate::error::Refusal;
use crate::frame::Source;
use crate::json::{Peek, Skim};
use crate::limits::{HELD_BYTES, JSON_DEPTH};
use crate::words::size;

/// Stands for a value that is left out. It is no JSON, so a record that needs it is skipped.
const HOLE: &[u8] = b"?";

#[derive(Default)]
pub(crate) struct Packed {
    recording: Option<Vec<u8>>,
    values: Option<Vec<u8>>,
}

#[derive(Clone)]
enum Piece {
    Text(Range<usize>),
    Reference(usize),
}

/// The expanded recording.
pub(crate) struct Expansion {
    text: Vec<u8>,
    /// The pieces of each pooled value.
    pool: Vec<Vec<Piece>>,
    /// What is still to be read, the next piece last.
    pending: Vec<Piece>,
}

impl Packed {
    pub(crate) fn hold(&mut self, key: &str, source: &mut Source) {
        let held = source.hold(|record| Ok(record.bytes.to_vec()));
        *(if key == "values" { &mut self.values } else { &mut self.recording }) = held;
    }

    pub(crate) fn expand(self, source: &mut Source) -> Result<Expansion, Refusal> {
        let (Some(mut text), Some(values)) = (self.recording, self.values) else {
            return Err(broken("is cut off or too large, and its values come last"));
        };
        let (recording, hole) = (0..text.len(), text.len()..text.len() + HOLE.len());
        text.extend(HOLE);
        text.extend(values);
        let spans = Peek::new(&text[hole.end..]).items().map(|value| {
            let start = text.len() - value.onwards().len();
            start..start + value.bytes().len()
        });
        let pool: Vec<_> = spans.map(|span| pieces(&text, span)).collect();

        let mut sizes = Sizes { pool: &pool, known: vec![None; pool.len()] };
        let mut pending = pieces(&text, recording);
        let (mut total, mut holes) = (0u64, 0);
        for piece in &mut pending {
            match sizes.of(piece, 0)? {
                bytes if bytes <= HELD_BYTES as u64 => total += bytes,
                _ => (*piece, holes) = (Piece::Text(hole.clone()), holes + 1),
            }
        }
        if total > source.settings.max_bytes {
            return Err(Refusal::too_large(source.settings.max_bytes));
        } else if holes > 0 {
            let limit = size(HELD_BYTES as u64);
            let fact = format!(
                "left out {holes} of its packed values, each over {limit} once expanded, \
                 so the records that need them are skipped as not valid"
            );
            source.log.damage(&source.path, fact);
        }
        pending.reverse();
        Ok(Expansion { text, pool, pending })
    }
}

fn broken(how: &str) -> Refusal {
    Refusal::new(format!("the packed recording {how}"), "export the recording again")
}

/// Splits a value into its own text and its references, and takes the wrappers off escaped objects.
fn pieces(text: &[u8], span: Range<usize>) -> Vec<Piece> {
    let text = &text[..span.end];
    let offset = |value: Peek| text.len() - value.onwards().len();
    let (mut pieces, mut from) = (Vec::new(), span.start);
    // The closing braces of the wrappers around this point, innermost last.
    let mut wrappers: Vec<usize> = Vec::new();
    let mut literal = None;
    let marks = memchr::memmem::find_iter(&text[span.start..], "\"$af:").map(|at| span.start + at);
    for mark in marks.chain([text.len()]) {
        while let Some(brace) = wrappers.pop_if(|brace| *brace < mark) {
            pieces.push(Piece::Text(from.min(brace)..brace));
            from = brace + 1;
        }
        let open = text[..mark].trim_ascii_end().len().saturating_sub(1);
        if open < from || literal == Some(open) || wrappers.len() > JSON_DEPTH {
            continue;
        }
        let Some((key, value)) = Peek::new(&text[open..]).members().next() else { continue };
        let after =
            Skim::length(value.onwards()).map(|length| Peek::new(&value.onwards()[length..]));
        let Some(close) = after.filter(|after| after.onwards().starts_with(b"}")).map(offset)
        else {
            continue;
        };
        if key == b"$af:ref" {
            let index = str::from_utf8(value.bytes()).ok().and_then(|index| index.parse().ok());
            pieces.extend([Piece::Text(from..open), Piece::Reference(index.unwrap_or(usize::MAX))]);
            from = close + 1;
        } else if key == b"$af:esc" && value.is_object() {
            pieces.push(Piece::Text(from..open));
            wrappers.push(close);
            (from, literal) = (offset(value), Some(offset(value)));
        }
    }
    pieces.push(Piece::Text(from..text.len()));
    pieces.retain(|piece| !matches!(piece, Piece::Text(range) if range.is_empty()));
    pieces
}

struct Sizes<'a> {
    pool: &'a [Vec<Piece>],
    known: Vec<Option<u64>>,
}

impl Sizes<'_> {
    fn of(&mut self, piece: &Piece, depth: usize) -> Result<u64, Refusal> {
        let index = match *piece {
            Piece::Text(ref range) => return Ok(range.len() as u64),
            Piece::Reference(index) => index,
        };
        let pieces =
            self.pool.get(index).ok_or_else(|| broken("refers to a value that it lacks"))?;
        if let Some(known) = self.known[index] {
            return Ok(known);
        } else if depth > 4 * JSON_DEPTH {
            return Err(broken("has values that refer to each other in a cycle"));
        }
        let mut total = 0u64;
        for piece in pieces {
            total = total.saturating_add(self.of(piece, depth + 1)?);
        }
        self.known[index] = Some(total);
        Ok(total)
    }
}

impl Read for Expansion {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while let Some(piece) = self.pending.pop_if(|_| filled < out.len()) {
            match piece {
                Piece::Reference(index) => {
                    self.pending.extend(self.pool[index].iter().rev().cloned())
                }
                Piece::Text(range) => {
                    let copied = (&self.text[range.clone()]).read(&mut out[filled..])?;
                    filled += copied;
                    if copied < range.len() {
                        self.pending.push(Piece::Text(range.start + copied..range.end));
                    }
                }
            }
        }
        Ok(filled)
    }
}
