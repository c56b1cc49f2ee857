//! From paths to named streams of UTF-8 text: folders, archives, compression and encodings.
//!
//! Containers are recognised by content and never unpacked to disk.

mod budget;
mod compressed;
mod container;
mod encoding;
mod folder;
mod in_order;
mod inside;
mod opened;
mod opener;
mod salvage;
mod shared;
mod tar;
mod unreadable;
mod zip;

use std::fs::File;
use std::io::ErrorKind::IsADirectory;
use std::io::{self, Read};
use std::path::Path;

pub(crate) use self::budget::Budget;
pub(crate) use self::container::Container;
pub(crate) use self::encoding::decoded;
pub(crate) use self::folder::{Listing, files_below, list, shown, unlisted};
pub(crate) use self::in_order::open_in_order;
pub(crate) use self::inside::open_inside;
pub(crate) use self::opened::{Opened, Visit};
use self::opener::{Opener, Site};
pub(crate) use self::salvage::{Salvaged, salvage};
pub(crate) use self::shared::Shared;
pub(crate) use self::tar::Tar;
pub(crate) use self::unreadable::is_of_lacked_method;
pub(crate) use self::zip::{open_entry, zip_index};
use crate::error::Refusal;

/// An input file's size as stored, and its content or why it was refused.
pub(crate) type Outcome<T> = (u64, Result<Opened<T>, Refusal>);

/// Opens the file at `path`, or standard input for `-`.
pub(crate) fn open<T: Send>(
    path: &Path,
    name: &str,
    max_bytes: u64,
    visit: Visit<T>,
) -> Outcome<T> {
    Opener { budget: &Budget::new(max_bytes), visit, is_serial: false }.open(path, name)
}

/// Opens input that can be read only once, from front to back.
pub(crate) fn open_reader<T: Send>(
    reader: &mut dyn Read,
    name: &str,
    max_bytes: u64,
    visit: Visit<T>,
) -> Outcome<T> {
    Opener { budget: &Budget::new(max_bytes), visit, is_serial: false }.open_reader(reader, name)
}

impl<T: Send> Opener<'_, T> {
    fn open(&self, path: &Path, name: &str) -> Outcome<T> {
        if path == Path::new("-") {
            return self.open_reader(&mut io::stdin(), name);
        }
        match File::open(path).and_then(|file| Ok((file.metadata()?, file))) {
            Err(error) => (0, Err(unlisted(path).unwrap_or_else(|| error.into()))),
            Ok((metadata, _)) if metadata.is_dir() => {
                (0, Err(unlisted(path).unwrap_or_else(|| io::Error::from(IsADirectory).into())))
            }
            Ok((metadata, mut file)) if !metadata.is_file() => self.open_reader(&mut file, name),
            Ok((metadata, file)) => {
                let file = Shared::file(file, metadata.len());
                self.budget.declare(metadata.len());
                let opened = self.stream(Site::top(name), &mut file.clone(), Some(file));
                (metadata.len(), self.within_budget(opened))
            }
        }
    }

    fn open_reader(&self, reader: &mut dyn Read, name: &str) -> Outcome<T> {
        let mut counted = reader.take(u64::MAX);
        let opened = self.stream(Site::top(name), &mut counted, None);
        (u64::MAX - counted.limit(), self.within_budget(opened))
    }

    fn within_budget(&self, mut opened: Opened<T>) -> Result<Opened<T>, Refusal> {
        opened.streams.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
        opened.keep_last_of_each_path();
        self.budget.refusal().map_or(Ok(opened), Err)
    }
}
