//! Reads a tar from front to back, and hands its small entries to the thread pool.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use super::Opened;
use super::opener::{Opener, Site};
use crate::parallel::map_in_order;

/// A larger entry is read in place, where its blocks are spread over the threads.
pub(super) const SMALL_ENTRY: u64 = 1 << 20;

/// The most bytes between two entries. The library holds long names and pax headers of any size.
const HEADERS: u64 = 16 << 20;

/// A tar whose headers cannot make the library hold more than [`HEADERS`].
pub(crate) struct Tar<'a> {
    archive: tar::Archive<Limited<'a>>,
    left: Rc<Cell<u64>>,
}

impl<'a> Tar<'a> {
    pub(crate) fn new(reader: &'a mut dyn Read) -> Self {
        let left = Rc::new(Cell::new(HEADERS));
        let mut archive = tar::Archive::new(Limited { reader, left: left.clone() });
        // Reading on past an end marker, tars joined by `cat` lose nothing.
        archive.set_ignore_zeros(true);
        Self { archive, left }
    }

    pub(crate) fn entries(&mut self) -> impl Iterator<Item = io::Result<Entry<'_, 'a>>> {
        let left = &self.left;
        self.archive.entries().into_iter().flatten().map(move |entry| {
            // What is not read of an entry is passed on the way to the next header.
            entry.map(Entry).inspect(|entry| left.set(entry.size().saturating_add(HEADERS)))
        })
    }
}

pub(crate) struct Entry<'a, 'r>(tar::Entry<'a, Limited<'r>>);

impl Entry<'_, '_> {
    pub(crate) fn name(&self) -> String {
        String::from_utf8_lossy(&self.0.path_bytes()).into_owned()
    }

    pub(crate) fn header(&self) -> &tar::Header {
        self.0.header()
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    /// Whether it has content of its own. Old tars mark a folder only by its final `/`.
    pub(crate) fn is_file(&self) -> bool {
        let kind = self.header().entry_type();
        (kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse())
            && !self.0.path_bytes().ends_with(b"/")
    }
}

impl Read for Entry<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

/// As `Take`, with a limit that can be set while the library has the reader.
struct Limited<'a> {
    reader: &'a mut dyn Read,
    left: Rc<Cell<u64>>,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.left.set(self.left.get().checked_sub(read as u64).ok_or(io::ErrorKind::InvalidData)?);
        Ok(read)
    }
}

enum Job<T> {
    Held(Site, Vec<u8>),
    Done(Opened<T>),
}

impl<T: Send> Opener<'_, T> {
    pub(super) fn tar(&self, site: &Site, reader: &mut dyn Read) -> Opened<T> {
        let mut archive = Tar::new(reader);
        let mut declared = 0u64;
        let mut job = |entry: io::Result<Entry>| -> io::Result<Job<T>> {
            let entry = &mut entry?;
            declared = declared.saturating_add(entry.size());
            self.budget.declare(declared);
            self.budget.count_entries(1);
            if !entry.is_file() || self.budget.is_refused() {
                return Ok(Job::Done(Opened::default()));
            }
            let site = site.entry(&entry.name());
            if self.is_serial || entry.size() > SMALL_ENTRY {
                return Ok(Job::Done(self.stream(site, entry, None)));
            }
            let mut bytes = Vec::with_capacity(entry.size() as usize);
            entry.read_to_end(&mut bytes)?;
            Ok(Job::Held(site, bytes))
        };
        let jobs = archive.entries().take_while(|_| !self.budget.is_refused()).map(|entry| {
            job(entry).unwrap_or_else(|_| {
                let fact = "the tar is cut off or damaged; the entries before that were read";
                Job::Done(Opened::damaged(&site.path, fact))
            })
        });

        let mut opened = Opened::default();
        let run = |job| match job {
            Job::Held(site, bytes) => self.stream(site, &mut &bytes[..], None),
            Job::Done(opened) => opened,
        };
        map_in_order(jobs, |_| SMALL_ENTRY as usize, run, |entry| opened.append(entry));
        // A compressor's checksum comes after the tar's own end.
        let _ = io::copy(archive.archive.into_inner().reader, &mut io::sink());
        opened
    }
}
