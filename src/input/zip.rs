//! Reads the entries of a zip in parallel, through its index.

use std::io::{Read, Seek, SeekFrom};

use rayon::prelude::*;
use zip::ZipArchive;
use zip::read::ZipFile;

use super::Opened;
use super::opener::{Opener, Site};
use super::salvage::number;
use super::shared::Shared;
use super::unreadable::unreadable;
use crate::error::Refusal;

/// The zip's index, if it has one that lists all its entries.
pub(crate) fn zip_index<R: Read + Seek + Clone>(mut bytes: R) -> Option<ZipArchive<R>> {
    // The index of a zip stored inside a cut-off one would otherwise pass for the outer's.
    let archive = ZipArchive::new(bytes.clone()).ok().filter(|archive| archive.offset() == 0)?;
    let mut read = |at: u64, into: &mut [u8]| {
        bytes.seek(SeekFrom::Start(at)).and_then(|_| bytes.read_exact(into)).ok()
    };
    // The library trusts the count of entries, which some writers let wrap at 65,536.
    let entries = (0..archive.len()).flat_map(|at| archive.by_index_data(at));
    let (mut lengths, mut next) = ([0; 6], [0; 4]);
    let end = match entries.map(|entry| entry.central_header_start()).max() {
        None => 0,
        Some(last) => {
            read(last + 28, &mut lengths)?;
            last + 46 + lengths.chunks(2).map(number).sum::<u64>()
        }
    };
    read(end, &mut next)?;
    (!matches!(&next, b"PK\x01\x02" | b"PK\x03\x04")).then_some(archive)
}

/// An entry's content, or why it has none.
pub(crate) fn open_entry(
    archive: &mut ZipArchive<Shared>,
    index: usize,
) -> Result<ZipFile<'_, Shared>, Refusal> {
    // The library opens an entry of any method, and fails only when it is read.
    let entry = archive.by_index_data(index).ok().filter(|entry| !entry.is_dir());
    if let Some(refusal) = entry.and_then(|it| unreadable(it.compression(), it.encrypted())) {
        return Err(refusal);
    }
    archive.by_index(index).map_err(|error| {
        Refusal::new(format!("it could not be read ({error})"), "unzip it with another tool")
    })
}

/// Why no entry at all can be read, if that is so.
fn wholly_unreadable(archive: &ZipArchive<Shared>) -> Option<Refusal> {
    let entries = (0..archive.len()).flat_map(|at| archive.by_index_data(at));
    let files = entries.filter(|entry| entry.is_file() && entry.size() > 0);
    let mut refusals = files.map(|file| unreadable(file.compression(), file.encrypted()));
    refusals.next()?.filter(|_| refusals.all(|refusal| refusal.is_some()))
}

impl<T: Send> Opener<'_, T> {
    pub(super) fn zip(&self, site: &Site, bytes: Shared) -> Opened<T> {
        let Some(archive) = zip_index(bytes.clone()) else { return self.salvage(site, &bytes) };
        self.budget.declare_zip(&archive, bytes.len());
        // Inside another archive it costs only itself, and each entry gets its warning.
        if let Some(refusal) = wholly_unreadable(&archive).filter(|_| site.is_outermost()) {
            self.budget.refuse(refusal);
        }

        let mut opened = Opened::default();
        if archive.has_duplicate_names() {
            opened
                .log
                .damage(&site.path, "it has duplicate entry names; the last of each was read");
        }
        let entries = (0..archive.len())
            .into_par_iter()
            .with_min_len(if self.is_serial { usize::MAX } else { 1 })
            .filter(|_| !self.budget.is_refused())
            .map_with(archive, |archive, index| self.entry(site, archive, index));
        entries.collect::<Vec<_>>().into_iter().for_each(|entry| opened.append(entry));
        opened
    }

    fn entry(&self, site: &Site, archive: &mut ZipArchive<Shared>, index: usize) -> Opened<T> {
        let name = archive.name_for_index(index).and_then(Result::ok);
        let site = site.entry(&name.unwrap_or_else(|| format!("entry {}", index + 1).into()));
        match open_entry(archive, index) {
            Ok(mut entry) if entry.is_file() => self.stream(site, &mut entry, None),
            Ok(_) => Opened::default(),
            Err(refusal) => Opened::unreadable(&site.path, &refusal),
        }
    }
}
