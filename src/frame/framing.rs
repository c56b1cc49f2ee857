//! Reads records that come either one a line or in a list, as `jq -s` makes of such lines.

use super::lines::IsRecord;
use super::record::Collect;
use super::source::Source;
use crate::json::Peek;

/// How many items of a list are looked at to tell its format.
const FIRST_ITEMS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Framing {
    Lines,
    /// Arrays of records, and any lone records among them.
    Documents,
}

impl Framing {
    /// How a file that starts with `first` is framed, if `is_telling` holds for a record of it.
    pub(crate) fn of(first: Peek, is_telling: IsRecord) -> Option<Self> {
        if is_telling(first) { Some(Self::Lines) } else { Self::of_list(first, is_telling) }
    }

    /// As [`Self::of`], once it is known that `first` is no record itself.
    pub(crate) fn of_list(first: Peek, is_telling: IsRecord) -> Option<Self> {
        first.items().take(FIRST_ITEMS).any(is_telling).then_some(Self::Documents)
    }
}

impl Source<'_> {
    /// As [`Self::fold_records`], for a `collect` that begins by parsing the whole record. A line
    /// then need not be skimmed first.
    pub(crate) fn fold_parsed_records<C: Default + Send>(
        &mut self,
        framing: Framing,
        is_record: IsRecord,
        collect: impl Collect<C>,
        sink: impl FnMut(C),
    ) {
        self.is_parsed = true;
        self.fold_records(framing, is_record, collect, sink);
        self.is_parsed = false;
    }

    /// Gathers each block's records into a `C`, and gives those to `sink` in order.
    pub(crate) fn fold_records<C: Default + Send>(
        &mut self,
        framing: Framing,
        is_record: IsRecord,
        collect: impl Collect<C>,
        mut sink: impl FnMut(C),
    ) {
        if let Framing::Lines = framing {
            return self.fold_lines(is_record, collect, sink);
        }
        while self.next_json() {
            if self.peek().is_array() {
                self.fold_items(&collect, &mut sink);
            } else {
                let mut block = C::default();
                self.hold(|record| collect(&mut block, record));
                sink(block);
            }
        }
    }
}
