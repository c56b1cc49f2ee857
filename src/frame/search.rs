//! Finds a few strings in text that is otherwise only skimmed.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::json::{Peek, Skim, key_before};

/// Looks for JSON strings that begin with a word, or with `[` and that word.
pub(crate) struct Search(Finder<'static>);

/// A string that a [`Search`] found.
pub(crate) struct Hit<'a> {
    /// The string, and whatever follows it.
    pub string: Peek<'a>,
    /// The key that it is the value of, as a JSON string.
    pub key: Option<&'a [u8]>,
    /// How many objects and arrays of the searched value are around it.
    pub depth: u64,
}

impl Search {
    pub(crate) fn new(word: &'static str) -> Self {
        Self(Finder::new(word))
    }

    /// Searches one whole value.
    pub(crate) fn value(&self, value: &[u8], mut found: impl FnMut(Hit)) {
        self.within(value, 0..value.len(), Skim::default(), &mut found);
    }

    /// The keys in `value` whose own value is the word and nothing more.
    pub(crate) fn keys_in(&self, value: &[u8]) -> Vec<String> {
        let mut keys = Vec::new();
        self.value(value, |hit| {
            if hit.string.str().map(str::as_bytes) == Some(self.0.needle()) {
                keys.extend(hit.key.and_then(|key| crate::json::parse::<String>(key).ok()));
            }
        });
        keys
    }

    /// Reports the strings that open in `range` of `text`. `skim` has seen all before the range.
    pub(super) fn within(
        &self,
        text: &[u8],
        range: Range<usize>,
        mut skim: Skim,
        found: &mut impl FnMut(Hit),
    ) {
        let reach = text.len().min(range.end + self.0.needle().len() + 1);
        let mut skimmed = range.start;
        for word in self.0.find_iter(&text[range.start..reach]).map(|at| range.start + at) {
            let quote = match text[..word] {
                [.., b'"'] => word - 1,
                [.., b'"', b'['] => word - 2,
                _ => continue,
            };
            if (skimmed..range.end).contains(&quote) {
                skim.advance(&text[skimmed..quote]);
                skimmed = quote;
                if !skim.in_string() {
                    let (string, key) = (Peek::new(&text[quote..]), key_before(&text[..quote]));
                    found(Hit { string, key, depth: skim.depth() });
                }
            }
        }
    }
}
