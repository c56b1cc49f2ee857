//! Has each dialect join its files, and puts the conversations of all dialects in one order.

use std::collections::HashMap;

use super::gather::Found;
use crate::build::Family;
use crate::dialect::DIALECTS;
use crate::log::Log;
use crate::model::Bundle;

/// A conversation with its sub-agents, and where they came from.
pub(super) struct Assembled {
    pub family: Family,
    pub dialect: &'static str,
    /// The position of the argument that led to its first file.
    pub argument: usize,
}

/// Each dialect keeps its own order, and the dialects interleave as their files do. Also returns the
/// bundles, and how many records no conversation counts.
pub(super) fn assemble(
    recordings: Vec<Found>,
    log: &mut Log,
) -> (Vec<Assembled>, Vec<Bundle>, u64) {
    let mut positions = HashMap::new();
    let mut files: Vec<_> = DIALECTS.iter().map(|_| Vec::new()).collect();
    for (position, Found { path, argument, recording }) in recordings.into_iter().enumerate() {
        positions.entry((recording.dialect, path.clone())).or_insert((position, argument));
        files[recording.dialect].push((path, recording));
    }

    let (mut all, mut bundles, mut loose_records) = (Vec::new(), Vec::new(), 0);
    for (at, files) in files.into_iter().enumerate().filter(|(_, files)| !files.is_empty()) {
        let origin = |family: &Family| {
            positions.get(&(at, family.root().source.path.clone())).copied().unwrap_or_default()
        };
        let dialect = &DIALECTS[at];
        let assembly = dialect.assemble(files);
        let mut slots: Vec<_> = assembly.families.iter().map(|family| origin(family).0).collect();
        slots.sort_unstable();
        all.extend(slots.into_iter().zip(assembly.families).map(|(slot, family)| {
            (slot, Assembled { argument: origin(&family).1, family, dialect: dialect.name() })
        }));
        bundles.extend(assembly.bundles);
        loose_records += assembly.loose_records;
        log.append(assembly.log);
    }
    all.sort_by_key(|(slot, _)| *slot);
    (all.into_iter().map(|(_, assembled)| assembled).collect(), bundles, loose_records)
}
