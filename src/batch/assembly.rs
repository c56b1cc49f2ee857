//! Puts the recordings of an archive together from its entries, which arrive in any order.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

use super::gather::Entry;
use crate::read::{File, Reader};

/// Why a recording never got all its entries.
pub(super) const CHANGED: &str = "its archive changed while it was being read";

/// Recordings go by their positions in the list that it was made with.
pub(super) struct Assembly<'a> {
    reader: &'a Reader,
    /// For each entry's path, its recording and its damage.
    wanted: HashMap<&'a str, (usize, &'a [String])>,
    /// For each recording, how many entries it has, and those so far. `None` once it is whole.
    pending: Vec<(usize, Mutex<Option<Vec<File>>>)>,
}

/// An entry that has been read.
pub(super) struct Part {
    pub recording: usize,
    /// The damage may be that a later entry replaces this one, so it must wait for the archive's end.
    pub is_damaged: bool,
    file: File,
}

impl<'a> Assembly<'a> {
    pub(super) fn new(reader: &'a Reader, recordings: impl Iterator<Item = &'a [Entry]>) -> Self {
        let (mut wanted, mut pending) = (HashMap::new(), Vec::new());
        for (at, entries) in recordings.enumerate() {
            wanted.extend(entries.iter().map(|it| (it.path.as_str(), (at, &it.damage[..]))));
            pending.push((entries.len(), Mutex::new(Some(Vec::new()))));
        }
        Self { reader, wanted, pending }
    }

    /// `None` if the entry belongs to none of the recordings.
    pub(super) fn read(&self, path: &Arc<str>, text: &mut dyn Read) -> Option<Part> {
        let &(recording, damage) = self.wanted.get(&**path)?;
        let file = self.reader.read_entry(path, text, damage);
        Some(Part { recording, is_damaged: !damage.is_empty(), file })
    }

    /// The part's recording and all its entries, if this was the last of them.
    pub(super) fn add(&self, part: Part) -> Option<(usize, Vec<File>)> {
        let (count, read) = &self.pending[part.recording];
        let mut read = read.lock().unwrap_or_else(PoisonError::into_inner);
        read.as_mut()?.push(part.file);
        Some((part.recording, read.take_if(|read| read.len() == *count)?))
    }

    /// The recordings that still lack an entry.
    pub(super) fn missed(&self) -> impl Iterator<Item = usize> {
        let is_open = |&at: &usize| self.pending[at].1.lock().is_ok_and(|read| read.is_some());
        (0..self.pending.len()).filter(is_open)
    }
}
