//! Writes files to disk. Each appears whole or not at all, only one run writes into a folder at a
//! time, and a file that cannot be made again is never replaced.

mod contents;
mod inputs;
mod lock;
mod portable;
mod report_folder;
mod staging;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use self::contents::{batch_files, is_batch_folder, names, written_in};
pub(crate) use self::lock::Lock;
pub use self::lock::is_folder_in_use;
pub(crate) use self::portable::portable_name;
pub(crate) use self::report_folder::{Destination, file, remove_report};
pub(crate) use self::staging::{Staged, StagedFolder, replace};
use crate::error::InputError;

/// Why a report could not be written. Unless the system refused, the folder is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The folder holds a file of that name which is no part of an earlier report.
    #[error("{} was not written by turnscribe, and would be overwritten", .0.display())]
    Foreign(PathBuf),
    /// This run was given the file to read.
    #[error("{} is an input of this run, and would be replaced", .0.display())]
    Input(PathBuf),
    /// The report is redacted, and this capture of an earlier replay may not be.
    #[error("{} is from a replay and may hold secrets, so a redacted report cannot lie beside it", .0.display())]
    Unredacted(PathBuf),
    /// An input of a batch could not be listed, so its earlier reports would have been removed by
    /// mistake.
    #[error("cannot read {0}, so the output folder was left as it was")]
    Unlisted(InputError),
    /// The system refused.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

impl OutputError {
    /// For `map_err`.
    pub(crate) fn at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(path.as_ref().to_owned(), error)
    }
}
