//! Streams the items of a long array in a document, a block at a time.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::Source;
use super::buffer::{BLOCK_BYTES, Block, count_lines};
use super::losses::{Loss, Losses};
use super::record::{Collect, Map, Record, collect_mapped};
use super::starts::leading_gap;
use crate::json::{Flaw, Skim};
use crate::parallel::map_in_order;

struct Batch {
    block: Block,
    items: Vec<Item>,
    /// How many items the array had before these.
    earlier: u64,
}

struct Item {
    span: Range<usize>,
    /// The line feeds before its start, and before its end.
    line_feeds: Range<u64>,
    is_balanced: bool,
}

impl Source<'_> {
    /// Maps every item of the next value, an array.
    pub(crate) fn map_items<T: Send>(&mut self, map: impl Map<T>) -> Vec<T> {
        let mut all = Vec::new();
        self.fold_items(collect_mapped(map), |values| all.extend(values));
        all
    }

    /// Gathers each block's items into a `C`, and gives those to `sink` in order.
    pub(crate) fn fold_items<C: Default + Send>(
        &mut self,
        collect: impl Collect<C>,
        mut sink: impl FnMut(C),
    ) {
        let (path, strict) = (self.path.clone(), self.settings.strict);
        let gather = |Batch { block, items, earlier }| {
            let (mut gathered, mut losses) = (C::default(), Losses::default());
            let mut take = |record: Record| collect(&mut gathered, record);
            for (Item { span, line_feeds, is_balanced }, item) in
                items.into_iter().zip(earlier + 1..)
            {
                let line = block.line + line_feeds.start;
                let record = Record { bytes: &block.bytes()[span], path: &path, line, item };
                let taken = match is_balanced {
                    true => record.offer(strict, &mut losses, &mut take),
                    false => Err(Flaw::Syntax),
                };
                taken.unwrap_or_else(|flaw| losses.add(Loss::Record(flaw), line));
            }
            (gathered, losses)
        };

        let (mut is_open, mut count) = (self.enter(b'['), 0);
        let batches = std::iter::from_fn(|| self.next_batch(&mut is_open, &mut count));
        let mut lost = Losses::default();
        map_in_order(
            batches,
            |batch| batch.block.bytes().len(),
            gather,
            |(gathered, losses)| {
                lost.append(losses);
                sink(gathered);
            },
        );
        self.losses.append(lost);
    }

    fn next_batch(&mut self, is_open: &mut bool, count: &mut u64) -> Option<Batch> {
        while *is_open && !self.is_broken {
            let window = self.buffer.window();
            let can_grow = !self.buffer.is_at_end() && !self.buffer.is_full();
            let (items, end) = whole_items(window, can_grow);
            let next = window.get(end).copied();
            if let Some(last) = items.last() {
                let earlier = std::mem::replace(count, *count + items.len() as u64);
                // The gap before the next item stays, as it tells that item's indentation.
                let block = self.buffer.detach(last.span.end, last.line_feeds.end);
                return Some(Batch { block, items, earlier });
            }
            match next {
                Some(b']') => {
                    self.buffer.advance(end + 1);
                    *is_open = false;
                }
                Some(b'}') => self.give_up(),
                _ if self.buffer.is_full() => {
                    self.buffer.advance(end);
                    if next.is_some() {
                        self.skip_too_large();
                        *count += 1;
                    }
                }
                // Even if no more comes, as an item may have been held back for it.
                _ if can_grow => drop(self.buffer.fill()),
                _ => self.cut_off(),
            }
        }
        None
    }
}

/// The items that `window` holds whole, and where the first thing that is no such item begins.
fn whole_items(window: &[u8], can_grow: bool) -> (Vec<Item>, usize) {
    let (mut items, mut at, mut passed) = (Vec::new(), 0, 0);
    loop {
        let gap = leading_gap(&window[at..]);
        let start = at + gap.len();
        if matches!(window.get(start), None | Some(b']' | b'}')) {
            return (items, start);
        }
        let mut skim = Skim::default();
        let (text, balanced) = (&window[start..], skim.advance(&window[start..]));
        let Some((length, is_balanced)) = measure(gap, text, balanced, can_grow) else {
            return (items, start);
        };
        let before = passed + count_lines(gap);
        passed =
            before + if is_balanced { skim.line_feeds() } else { count_lines(&text[..length]) };
        at = start + length;
        items.push(Item { span: start..at, line_feeds: before..passed, is_balanced });
    }
}

/// The length of the item that `text` starts with, and whether its brackets gave that length.
/// `None` if it takes more text to tell. `balanced` is where the brackets end it.
///
/// In an indented document an object ends at a brace as far in as its first. If the brackets say
/// otherwise and a parse fails too, it has lost a quote or bracket, and ending it there saves all
/// the items after it.
fn measure(
    gap: &[u8],
    text: &[u8],
    balanced: Option<usize>,
    can_grow: bool,
) -> Option<(usize, bool)> {
    let by_brackets = balanced.map(|length| (length, true));
    let is_indented = text.starts_with(b"{\n") || text.starts_with(b"{\r\n");
    let margin = match gap.iter().rposition(|&byte| byte == b'\n') {
        Some(line_end) if is_indented => &gap[line_end..],
        _ => return by_brackets,
    };
    let is_damaged = || {
        let first = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>().next();
        matches!(first, Some(Err(error)) if !error.is_eof())
    };
    let by_indentation = |text: &[u8]| {
        let closing = [margin, b"}"].concat();
        memchr::memmem::find(text, &closing).map(|at| (at + closing.len(), false))
    };
    let Some(length) = balanced else {
        // As a rule the window merely ends inside it, which a search tells sooner than a parse.
        return by_indentation(text).filter(|_| is_damaged());
    };
    if text[..length - 1].ends_with(margin) || !is_damaged() {
        return by_brackets;
    }
    // A fixed reach gives the same result wherever a block ends.
    let reach = length + BLOCK_BYTES;
    match by_indentation(&text[..reach.min(text.len())]) {
        None if can_grow && text.len() < reach => None,
        found => found.or(by_brackets),
    }
}
