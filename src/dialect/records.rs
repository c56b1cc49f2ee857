//! The usual way for a dialect to read records: parse them in parallel, then take them in order.

use crate::frame::{Framing, Record, Source};
use crate::json::{Flaw, Peek};
use crate::place::Place;

/// A record that `parse` rejects is skipped with a warning. `is_record` helps to find a whole record
/// at the end of a damaged line.
pub(super) fn for_each_record<T: Send>(
    source: &mut Source,
    framing: Framing,
    is_record: fn(Peek) -> bool,
    parse: impl Fn(Record) -> Result<T, Flaw> + Sync,
    mut take: impl FnMut(Place, T),
) {
    let collect = |block: &mut Vec<_>, record: Record| {
        parse(record).map(|parsed| block.push((record.place(), parsed)))
    };
    source.fold_records(framing, is_record, collect, |block| {
        block.into_iter().for_each(|(place, parsed)| take(place, parsed));
    });
}
