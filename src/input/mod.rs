//! From paths to named streams of UTF-8 text: folders, archives, compression and encodings.
//!
//! Containers are recognised by content and never unpacked to disk.

mod budget;
mod compressed;
mod container;
mod folder;
mod salvage;
mod shared;
mod tar;
mod zip;

use std::fs::File;
use std::io::ErrorKind::IsADirectory;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

pub(crate) use self::budget::Budget;
pub(crate) use self::container::Container;
use self::container::{Opener, Site};
pub(crate) use self::folder::{list, shown, unlisted};
pub(crate) use self::salvage::{Salvaged, salvage};
pub(crate) use self::shared::Shared;
pub(crate) use self::tar::Tar;
pub(crate) use self::zip::zip_index;
use crate::error::Refusal;
use crate::log::Log;

/// Reads one stream of text. The reader never fails: it ends early, and the reason is logged.
pub(crate) type Visit<'a, T> = &'a (dyn Fn(&Arc<str>, &mut dyn Read) -> T + Sync);

/// What came out of one input file.
pub(crate) struct Opened<T> {
    /// The containers around the first stream, outermost first.
    pub containers: Vec<&'static str>,
    /// One for each stream, sorted by path as the files of a folder are.
    pub streams: Vec<(Arc<str>, T)>,
    pub log: Log,
}

/// An input file's size as stored, and its content or why it was refused.
pub(crate) type Outcome<T> = (u64, Result<Opened<T>, Refusal>);

/// Opens the file at `path`, or standard input for `-`.
pub(crate) fn open<T: Send>(
    path: &Path,
    name: &str,
    max_bytes: u64,
    visit: Visit<T>,
) -> Outcome<T> {
    if path == Path::new("-") {
        return open_reader(&mut io::stdin(), name, max_bytes, visit);
    }
    match File::open(path).and_then(|file| Ok((file.metadata()?, file))) {
        Err(error) => (0, Err(unlisted(path).unwrap_or_else(|| error.into()))),
        Ok((metadata, _)) if metadata.is_dir() => {
            (0, Err(unlisted(path).unwrap_or_else(|| io::Error::from(IsADirectory).into())))
        }
        Ok((metadata, mut file)) if !metadata.is_file() => {
            open_reader(&mut file, name, max_bytes, visit)
        }
        Ok((metadata, file)) => {
            let file = Shared::file(file, metadata.len());
            let opened = within_budget(name, max_bytes, visit, |opener, site| {
                opener.budget.declare(metadata.len());
                opener.stream(site, &mut file.clone(), Some(file))
            });
            (metadata.len(), opened)
        }
    }
}

/// Opens input that can be read only once, from front to back.
pub(crate) fn open_reader<T: Send>(
    reader: &mut dyn Read,
    name: &str,
    max_bytes: u64,
    visit: Visit<T>,
) -> Outcome<T> {
    let mut counted = reader.take(u64::MAX);
    let opened = within_budget(name, max_bytes, visit, |opener, site| {
        opener.stream(site, &mut counted, None)
    });
    (u64::MAX - counted.limit(), opened)
}

/// Text as UTF-8, whatever its byte-order mark says.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

fn within_budget<T: Send>(
    name: &str,
    max_bytes: u64,
    visit: Visit<T>,
    open: impl FnOnce(&Opener<T>, Site) -> Opened<T>,
) -> Result<Opened<T>, Refusal> {
    let opener = Opener { budget: Budget::new(max_bytes), visit };
    let mut opened = open(&opener, Site::top(name));
    opened.streams.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
    opened.keep_last_of_each_path();
    opener.budget.refusal().map_or(Ok(opened), Err)
}

impl<T> Default for Opened<T> {
    fn default() -> Self {
        Self { containers: Vec::new(), streams: Vec::new(), log: Log::default() }
    }
}

impl<T> Opened<T> {
    /// Nothing but a warning.
    fn damaged(path: &str, fact: impl std::fmt::Display) -> Self {
        let mut opened = Self::default();
        opened.log.damage(path, fact);
        opened
    }

    fn append(&mut self, mut later: Self) {
        if self.streams.is_empty() {
            self.containers = later.containers;
        }
        self.streams.append(&mut later.streams);
        self.log.append(later.log);
    }

    /// As unpacking would, when `tar -r` has added a newer copy. The streams must be sorted.
    fn keep_last_of_each_path(&mut self) {
        for copies in self.streams.chunk_by(|a, b| a.0 == b.0).filter(|copies| copies.len() > 1) {
            self.log.damage(&copies[0].0, "its archive holds it more than once; the last was read");
        }
        self.streams.reverse();
        self.streams.dedup_by(|a, b| a.0 == b.0);
        self.streams.reverse();
    }

    fn inside(mut self, container: &'static str) -> Self {
        self.containers.insert(0, container);
        self
    }
}
