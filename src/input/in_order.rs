//! Reads the entries of an archive in parallel, and passes them on in the order in which it holds them.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::opener::Opener;
use super::tar::SMALL_ENTRY;
use super::{Budget, Visit};
use crate::error::Refusal;

/// Small entries are held until there are this many, or this many bytes of them.
const HELD_ENTRIES: usize = 256;
const HELD_BYTES: usize = 2 << 20;

type Sink<'a, T> = &'a mut (dyn FnMut(Vec<T>) -> ControlFlow<()> + Send);

/// As [`open`](super::open), but `sink` gets the results a few at a time, and can end the reading.
///
/// What is wrong with the archive itself is not reported, so look at it with `open` first.
pub(crate) fn open_in_order<T: Send>(
    path: &Path,
    name: &str,
    max_bytes: u64,
    visit: Visit<T>,
    sink: Sink<T>,
) -> ControlFlow<()> {
    let budget = &Budget::new(max_bytes);
    let flow = ControlFlow::Continue(());
    let queue = Mutex::new(Queue { held: Vec::new(), bytes: 0, visit, sink, flow });
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let take = |path: &Arc<str>, text: &mut dyn Read| {
        if queue().take(path, text).is_break() {
            budget.refuse(Refusal::new("the rest is not wanted", ""));
        }
    };
    let _ = Opener { budget, visit: &take, is_serial: true }.open(path, name);
    queue().flush()
}

struct Queue<'a, 'b, T> {
    held: Vec<(Arc<str>, Vec<u8>)>,
    bytes: usize,
    visit: Visit<'a, T>,
    sink: Sink<'b, T>,
    flow: ControlFlow<()>,
}

impl<T: Send> Queue<'_, '_, T> {
    fn take(&mut self, path: &Arc<str>, text: &mut dyn Read) -> ControlFlow<()> {
        let mut start = Vec::new();
        let _ = text.take(SMALL_ENTRY).read_to_end(&mut start);
        if start.len() as u64 == SMALL_ENTRY {
            self.flush()?;
            self.flow = (self.sink)(vec![(self.visit)(path, &mut start.chain(text))]);
            return self.flow;
        }
        self.bytes += start.len();
        self.held.push((path.clone(), start));
        let is_full = self.held.len() == HELD_ENTRIES || self.bytes >= HELD_BYTES;
        if is_full { self.flush() } else { self.flow }
    }

    fn flush(&mut self) -> ControlFlow<()> {
        self.flow?;
        let visit = self.visit;
        let read = self.held.par_drain(..).map(|(path, bytes)| visit(&path, &mut &bytes[..]));
        self.bytes = 0;
        self.flow = (self.sink)(read.collect());
        self.flow
    }
}
