//! Takes a container apart in memory, and puts the same kind together again.
//!
//! Only names, times and content carry over. Comments, owners and links can hold anything.

use std::collections::HashSet;
use std::io::{self, Cursor, Read, Write};

use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::error::Refusal;
use crate::input::{self, Container};
use crate::limits::{ENTRIES, HELD_BYTES};
use crate::words::size;

/// What one input file may still expand to.
pub(super) struct Room {
    bytes: usize,
    entries: u64,
}

impl Room {
    pub(super) fn new() -> Self {
        Self { bytes: HELD_BYTES, entries: ENTRIES }
    }

    /// Also says whether the content is whole. One that is cut off is kept up to the cut.
    pub(super) fn hold(&mut self, reader: impl Read) -> Result<(Vec<u8>, bool), Refusal> {
        let mut bytes = Vec::new();
        let read = reader.take(self.bytes as u64 + 1).read_to_end(&mut bytes);
        let room = self.bytes.checked_sub(bytes.len());
        self.bytes = room.unwrap_or(0);
        match read {
            _ if room.is_none() => Err(Refusal::new(
                format!(
                    "it is past the limit of {} for one file, expanded",
                    size(HELD_BYTES as u64)
                ),
                "unpack or split it, and pass the folder",
            )),
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error.into()),
            read => Ok((bytes, read.is_ok())),
        }
    }

    fn count_entries(&mut self, entries: usize) -> Result<(), Refusal> {
        self.entries = self.entries.checked_sub(entries as u64).ok_or_else(|| {
            Refusal::new(format!("it has more than {ENTRIES} entries"), "pass only the recordings")
        })?;
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    zip: SimpleFileOptions,
    modified: u64,
}

pub(super) struct Entry<Content = Result<Vec<u8>, Refusal>> {
    pub name: String,
    pub stamp: Stamp,
    pub content: Content,
}

/// The entries, and whether they are all that there were. A compressed file is one nameless entry.
pub(super) fn unpack(
    container: Container,
    bytes: &[u8],
    room: &mut Room,
) -> Result<(Vec<Entry>, bool), Refusal> {
    let (content, is_whole) = match container {
        Container::Zip => return unzip(bytes, room),
        Container::Tar => return untar(bytes, room),
        Container::Gzip => room.hold(input::gunzip(bytes))?,
        Container::Zstd => room.hold(input::unzstd(bytes)?)?,
    };
    Ok((
        vec![Entry { name: String::new(), stamp: Stamp::default(), content: Ok(content) }],
        is_whole,
    ))
}

pub(super) fn not_a_file() -> Refusal {
    Refusal::new("it is not a regular file", "put the file itself in its place")
}

fn unzip(bytes: &[u8], room: &mut Room) -> Result<(Vec<Entry>, bool), Refusal> {
    let archive = input::zip_index(Cursor::new(bytes));
    let Some(mut archive) = archive else { return Ok((salvage(bytes, room)?, false)) };
    room.count_entries(archive.len())?;
    let (mut entries, mut is_whole) = (Vec::new(), !archive.has_duplicate_names());
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(Result::ok);
        let name = name.map_or_else(|| format!("entry {}", index + 1), String::from);
        let mut stamp = Stamp::default();
        let content = match archive.by_index(index) {
            Ok(entry) if entry.is_dir() => continue,
            Ok(entry) if entry.is_symlink() => Err(not_a_file()),
            Ok(entry) => {
                let time = entry.last_modified().unwrap_or_default();
                stamp.zip =
                    stamp.zip.compression_method(entry.compression()).last_modified_time(time);
                room.hold(entry).map(|(content, is_read)| {
                    is_whole &= is_read;
                    content
                })
            }
            Err(zip::result::ZipError::UnsupportedArchive(
                zip::result::ZipError::PASSWORD_REQUIRED,
            )) => Err(Refusal::new(
                "it is encrypted",
                "unzip it with its password, and pass the folder",
            )),
            Err(error) => Err(Refusal::new(error.to_string(), "unzip it with another tool")),
        };
        entries.push(Entry { name, stamp, content });
    }
    Ok((entries, is_whole))
}

/// What the reader finds in a zip that has lost its index.
fn salvage(mut bytes: &[u8], room: &mut Room) -> Result<Vec<Entry>, Refusal> {
    let hold = |_: &_, text: &mut dyn Read| Room::new().hold(text).map(|(content, _)| content);
    let streams = input::open_reader(&mut bytes, "", room.bytes as u64, &hold).1?.streams;
    room.count_entries(streams.len())?;
    let zip = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    let stamp = Stamp { zip: zip.last_modified_time(Default::default()), modified: 0 };
    let entry = |(name, content): (std::sync::Arc<str>, Result<Vec<u8>, _>)| {
        let content = content.and_then(|content| Ok(room.hold(&content[..])?.0));
        Entry { name: name.to_string(), stamp, content }
    };
    Ok(streams.into_iter().map(entry).collect())
}

fn untar(bytes: &[u8], room: &mut Room) -> Result<(Vec<Entry>, bool), Refusal> {
    let (mut entries, mut is_whole) = (Vec::new(), true);
    for entry in input::tar_archive(bytes).entries()? {
        let Ok(entry) = entry else {
            is_whole = false;
            break;
        };
        room.count_entries(1)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let stamp = Stamp { modified: entry.header().mtime().unwrap_or(0), ..Stamp::default() };
        let content = match entry.header().entry_type() {
            _ if input::is_tar_file(&entry) => room.hold(entry).map(|(content, _)| content),
            kind if kind.is_dir() || kind.is_pax_global_extensions() || name.ends_with('/') => {
                continue;
            }
            _ => Err(not_a_file()),
        };
        entries.push(Entry { name, stamp, content });
    }
    // Of entries with one name the last counts, as it does for the reader.
    let (count, mut names) = (entries.len(), HashSet::new());
    entries.reverse();
    entries.retain(|entry| names.insert(entry.name.clone()));
    entries.reverse();
    is_whole &= entries.len() == count;
    Ok((entries, is_whole))
}

/// The same entries always give the same bytes.
pub(super) fn pack(container: Container, entries: &[Entry<Vec<u8>>]) -> io::Result<Vec<u8>> {
    let only = entries.first().map_or(&[][..], |entry| &entry.content);
    match container {
        Container::Zstd => zstd::encode_all(only, 0),
        Container::Gzip => {
            let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
            gzip.write_all(only)?;
            gzip.finish()
        }
        Container::Zip => {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            for entry in entries {
                zip.start_file(&entry.name, entry.stamp.zip)?;
                zip.write_all(&entry.content)?;
            }
            Ok(zip.finish()?.into_inner())
        }
        Container::Tar => {
            let mut tar = tar::Builder::new(Vec::new());
            for entry in entries {
                let mut header = tar::Header::new_gnu();
                header.set_size(entry.content.len() as u64);
                header.set_mode(0o644);
                header.set_mtime(entry.stamp.modified);
                tar.append_data(&mut header, &entry.name, &entry.content[..])?;
            }
            tar.into_inner()
        }
    }
}
