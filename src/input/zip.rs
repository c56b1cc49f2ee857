//! Reads the entries of a zip in parallel, through its index.

use std::io::{Read, Seek, SeekFrom};

use rayon::prelude::*;
use zip::ZipArchive;
use zip::result::ZipError;

use super::Opened;
use super::opener::{Opener, Site};
use super::salvage::{ENCRYPTED, UNKNOWN_METHOD, number};
use super::shared::Shared;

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

impl<T: Send> Opener<'_, T> {
    pub(super) fn zip(&self, site: &Site, bytes: Shared) -> Opened<T> {
        let Some(archive) = zip_index(bytes.clone()) else { return self.salvage(site, &bytes) };
        self.budget.declare_zip(&archive, bytes.len());

        let mut opened = Opened::default();
        if archive.has_duplicate_names() {
            opened
                .log
                .damage(&site.path, "it has duplicate entry names; the last of each was read");
        }
        let entries = (0..archive.len())
            .into_par_iter()
            .filter(|_| !self.budget.is_refused())
            .map_with(archive, |archive, index| self.entry(site, archive, index));
        entries.collect::<Vec<_>>().into_iter().for_each(|entry| opened.append(entry));
        opened
    }

    fn entry(&self, site: &Site, archive: &mut ZipArchive<Shared>, index: usize) -> Opened<T> {
        let name = archive.name_for_index(index).and_then(Result::ok);
        let site = site.entry(&name.unwrap_or_else(|| format!("entry {}", index + 1).into()));
        let problem = match archive.by_index(index) {
            Ok(mut entry) if entry.is_file() => return self.stream(site, &mut entry, None),
            Ok(_) => return Opened::default(),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => ENCRYPTED.into(),
            Err(ZipError::CompressionMethodNotSupported(_)) => UNKNOWN_METHOD.into(),
            Err(error) => format!("it could not be read ({error})"),
        };
        Opened::damaged(&site.path, problem)
    }
}
