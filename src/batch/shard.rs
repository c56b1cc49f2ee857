//! One share of a batch, and whether some shares make up the whole.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::stable_hash;
use crate::words::{counted, listed};

/// The share that a row came from. It stands in each row, since `index.jsonl` may travel alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    /// From 1.
    number: u32,
    count: NonZeroU32,
    /// In all shares together. A share may be empty, and then no row names it.
    recordings: usize,
}

impl Shard {
    pub(super) fn new(number: u32, count: NonZeroU32, recordings: usize) -> Self {
        Self { number, count, recordings }
    }

    pub(super) fn holds(self, path: &str) -> bool {
        stable_hash(path) % u64::from(self.count.get()) + 1 == u64::from(self.number)
    }
}

/// Given the shard of each row, a sentence for each batch of which rows are missing.
pub(super) fn gaps(rows: impl Iterator<Item = Shard>) -> Vec<String> {
    let mut batches: BTreeMap<_, (BTreeSet<u32>, usize)> = BTreeMap::new();
    for Shard { number, count, recordings } in rows {
        let (numbers, found) = batches.entry((count.get(), recordings)).or_default();
        numbers.insert(number);
        *found += 1;
    }
    let incomplete = batches.into_iter().filter(|((_, recordings), (_, found))| found < recordings);
    let describe = |((count, recordings), (numbers, found)): ((u32, usize), (BTreeSet<u32>, _))| {
        let lacking = format!("{} of {}", recordings - found, counted(recordings, "recording"));
        let absent = (1..=count).filter(|number| !numbers.contains(number));
        let why = match (count as usize).saturating_sub(numbers.len()) {
            0 => "a shard's index is cut off".to_owned(),
            1 => format!("it has nothing of shard {} of {count}", listed(absent, 1)),
            many => format!("it has nothing of shards {} of {count}", listed(absent, many)),
        };
        format!("The index lacks {lacking}: {why}.")
    };
    incomplete.map(describe).collect()
}
