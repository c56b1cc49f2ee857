//! How records begin. Those that begin alike are taken to be of one format, so that a file of one
//! format costs a few questions to the dialects, and not one for each record.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::json::Peek;

/// A record's first keys, and the start of its `type` if that is among them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Opening(u128);

impl Opening {
    pub(super) fn of(record: &[u8]) -> Self {
        // Most formats begin so, and some have millions of short records.
        if let Some(name) = record.strip_prefix(b"{\"type\":\"").and_then(<[u8]>::first_chunk::<15>)
        {
            let name = name.iter().take_while(|&&byte| byte != b'"');
            return Self(name.fold(1, |packed, &byte| packed << 8 | u128::from(byte)));
        }
        let mut hasher = FixedState::default().build_hasher();
        for (key, value) in Peek::new(record).members().take(3) {
            key.hash(&mut hasher);
            if key == b"type" {
                value.spelling().hash(&mut hasher);
            }
            if key == b"type" || value.is_object() || value.is_array() {
                break;
            }
        }
        Self(hasher.finish().into())
    }
}

/// For each way in which the records of a block begin, where the first of them stands.
#[derive(Default)]
pub(super) struct Openings {
    pub firsts: HashMap<Opening, Range<usize>>,
    latest: Option<Opening>,
}

impl Openings {
    /// A record that is not a slice of `block`, since it had to be mended, is passed over.
    pub(super) fn add(&mut self, record: &[u8], block: &[u8]) {
        let opening = Opening::of(record);
        if self.latest.replace(opening) != Some(opening)
            && let Some(start) = record.first().and_then(|first| block.element_offset(first))
        {
            self.firsts.entry(opening).or_insert(start..start + record.len());
        }
    }
}
