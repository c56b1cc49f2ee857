//! Puts cleaned files together again. The same entries always give the same bytes.
//!
//! Only names, times and content carry over. Comments, owners and links can hold anything.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use tempfile::SpooledTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::error::Failure;
use crate::input::{Container, shown};

/// Beyond this many bytes, cleaned content moves from memory to a temporary file.
const SPOOLED_IN_MEMORY: usize = 8 << 20;

/// The outer form of a copy. With neither part, it has that of the input.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Packing {
    pub archive: Option<Container>,
    pub compression: Option<Container>,
}

impl Packing {
    /// `None` if the name asks for a form that cannot be written.
    pub(super) fn named_by(path: &Path) -> Option<Self> {
        use Container::{Gzip, Tar, Zip, Zstd};
        let name = shown(path).to_lowercase();
        let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
        let tar = stem.ends_with(".tar").then_some(Tar);
        let (archive, compression) = match ending {
            "zip" => (Some(Zip), None),
            "tar" => (Some(Tar), None),
            "tgz" => (Some(Tar), Some(Gzip)),
            "tzst" => (Some(Tar), Some(Zstd)),
            "gz" => (tar, Some(Gzip)),
            "zst" | "zstd" => (tar, Some(Zstd)),
            "xz" | "txz" | "bz2" | "tbz2" | "7z" | "rar" => return None,
            _ => (None, None),
        };
        Some(Self { archive, compression })
    }
}

/// Gives `content` a writer that compresses into `out`, or `out` itself.
pub(super) fn compress(
    compression: Option<Container>,
    out: &mut dyn Write,
    content: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    match compression {
        Some(Container::Gzip) => {
            let mut gzip = GzEncoder::new(out, flate2::Compression::default());
            content(&mut gzip).and_then(|()| Ok(gzip.try_finish()?))
        }
        Some(Container::Zstd) => {
            let mut zstd = zstd::Encoder::new(out, 0)?;
            content(&mut zstd).and_then(|()| Ok(zstd.do_finish()?))
        }
        _ => content(out),
    }
}

/// What an archive says of an entry besides its name.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub method: CompressionMethod,
    pub zip_time: zip::DateTime,
    pub tar_time: u64,
}

impl Default for Stamp {
    fn default() -> Self {
        Self { method: CompressionMethod::Deflated, zip_time: Default::default(), tar_time: 0 }
    }
}

pub(super) struct Entry {
    pub name: String,
    pub stamp: Stamp,
    /// Where its content is in the spool.
    pub content: Range<u64>,
}

/// The cleaned files of one folder or archive. They wait, since a tar states each size beforehand
/// and a bundle's manifest states them all.
pub(super) struct Cleaned {
    /// A file that a later one replaced is `None`.
    pub entries: Vec<Option<Entry>>,
    spool: SpooledTempFile,
    folder: PathBuf,
}

impl Cleaned {
    pub(super) fn new(folder: &Path) -> Self {
        let spool = tempfile::spooled_tempfile_in(SPOOLED_IN_MEMORY, folder);
        Self { entries: Vec::new(), spool, folder: folder.to_owned() }
    }

    /// Stores what `content` writes, and says where.
    pub(super) fn store(
        &mut self,
        content: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<Range<u64>, Failure> {
        let start = self.spool.seek(SeekFrom::End(0))?;
        content(&mut self.spool)?;
        Ok(start..self.spool.stream_position()?)
    }

    pub(super) fn load(&mut self, content: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        part(&mut self.spool, &content)?.read_to_end(&mut bytes).map(|_| bytes)
    }

    pub(super) fn for_each(
        mut self,
        mut visit: impl FnMut(&Entry, &mut dyn Read) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut entries = self.entries.iter().flatten();
        entries.try_for_each(|entry| visit(entry, &mut part(&mut self.spool, &entry.content)?))
    }

    pub(super) fn pack(self, archive: Container, out: &mut dyn Write) -> Result<(), Failure> {
        if archive == Container::Tar {
            let mut tar = tar::Builder::new(out);
            self.for_each(|entry, content| {
                let mut header = tar::Header::new_gnu();
                header.set_size(entry.content.end - entry.content.start);
                header.set_mode(0o644);
                header.set_mtime(entry.stamp.tar_time);
                Ok(tar.append_data(&mut header, &entry.name, content)?)
            })?;
            return Ok(tar.finish()?);
        }
        // A zip is written with seeks, as not every reader takes one that was streamed.
        let mut zip = ZipWriter::new(Self::new(&self.folder).spool);
        self.for_each(|entry, content| {
            let options = SimpleFileOptions::default()
                .compression_method(entry.stamp.method)
                .last_modified_time(entry.stamp.zip_time)
                .large_file(entry.content.end - entry.content.start > u64::from(u32::MAX / 2));
            zip.start_file(&entry.name, options).map_err(io::Error::from)?;
            Ok(io::copy(content, &mut zip).map(drop)?)
        })?;
        let mut packed = zip.finish().map_err(io::Error::from)?;
        packed.rewind()?;
        Ok(io::copy(&mut packed, out).map(drop)?)
    }
}

fn part<'a>(spool: &'a mut SpooledTempFile, range: &Range<u64>) -> io::Result<impl Read + use<'a>> {
    spool.seek(SeekFrom::Start(range.start))?;
    Ok(spool.take(range.end - range.start))
}
