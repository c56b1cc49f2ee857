//! Where the copy may go, and how it gets there whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::RedactError;
use super::error::Failure;
use super::pack::{Cleaned, Packing};
use super::sources::Sources;
use crate::model::InputPaths;
use crate::output::{Staged, StagedFolder};

pub(super) enum Target {
    Stdout,
    File(PathBuf, Packing),
    Folder(PathBuf),
}

impl Target {
    pub(super) fn new(sources: &Sources, output: &Path) -> Result<Self, RedactError> {
        let refuse = |reason| Err(RedactError::Refused(output.into(), reason));
        let is_folder = matches!(sources, Sources::Tree(_));
        if output == Path::new("-") {
            return if is_folder {
                refuse("a folder or several files do not fit on standard output")
            } else {
                Ok(Self::Stdout)
            };
        }
        let place = resolve(output).map_err(|error| RedactError::Io(output.into(), error))?;
        let mut given = InputPaths::default();
        sources.members().iter().for_each(|member| given.add(member));
        let is_empty = || place.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        match Packing::named_by(output) {
            _ if given.0.iter().any(|input| place.starts_with(input)) => {
                refuse("it is an input, or lies inside one")
            }
            None => refuse("turnscribe writes only zip, tar, gzip and zstd"),
            Some(Packing { archive: None, compression: Some(_) }) if is_folder => {
                refuse("a folder or several files need an archive, such as .zip or .tar.gz")
            }
            Some(Packing { archive: None, .. }) if is_folder => match place.exists() && !is_empty()
            {
                true => refuse("it exists, and is not an empty folder"),
                false => Ok(Self::Folder(place)),
            },
            Some(_) if place.exists() && !place.is_file() => {
                refuse("the copy is one file, and that is none")
            }
            Some(packing) => Ok(Self::File(place, packing)),
        }
    }

    /// Where cleaned files wait to be packed: on the disk that must have room for them anyway.
    pub(super) fn spool_folder(&self) -> io::Result<PathBuf> {
        let (Self::File(place, _) | Self::Folder(place)) = self else {
            return Ok(std::env::temp_dir());
        };
        fs::create_dir_all(parent(place))?;
        StagedFolder::remove_abandoned(parent(place));
        Ok(parent(place).to_owned())
    }

    pub(super) fn write_file(
        &self,
        content: impl FnOnce(Packing, &mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let buffered = |packing, out: &mut dyn Write| {
            let mut out = BufWriter::new(out);
            content(packing, &mut out).and_then(|()| Ok(out.flush()?))
        };
        match self {
            Self::File(place, packing) => {
                Ok(Staged::write(parent(place), false, |out| buffered(*packing, out))?
                    .place(place)?)
            }
            _ => match buffered(Packing::default(), &mut io::stdout()) {
                Err(Failure::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written,
            },
        }
    }
}

pub(super) fn write_folder(
    place: &Path,
    cleaned: Cleaned,
    stop: &AtomicBool,
) -> Result<(), Failure> {
    let folder = StagedFolder::new(parent(place))?;
    cleaned.for_each(|entry, content| match stop.load(Relaxed) {
        true => Err(Failure::Stopped),
        false => Ok(io::copy(content, &mut folder.create(&entry.name)?).map(drop)?),
    })?;
    Ok(folder.place(place)?)
}

fn parent(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

/// The real place that `output` names, which need not exist.
pub(super) fn resolve(output: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(output)?.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(real)
}
