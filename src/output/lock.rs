//! Lets one run at a time write into a folder. The system lifts a lock when its process ends.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use super::OutputError;

/// The lock is held until this is dropped. A file system without locks gives `None`, and is written
/// unlocked.
pub(crate) struct Lock {
    _file: Option<File>,
}

impl Lock {
    /// Makes the folder if need be, and waits for any other run to finish with it.
    pub(crate) fn acquire(folder: &Path) -> Result<Self, OutputError> {
        fs::create_dir_all(folder).map_err(OutputError::at(folder))?;
        Ok(Self { _file: open(folder).ok().filter(|file| file.lock().is_ok()) })
    }
}

/// Whether another run is writing into `folder`, so that a write there would wait for it.
pub fn is_folder_in_use(folder: &Path) -> bool {
    folder.is_dir()
        && open(folder).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Locking the folder itself leaves no file behind.
#[cfg(unix)]
fn open(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

#[cfg(not(unix))]
fn open(folder: &Path) -> io::Result<File> {
    use std::hash::{DefaultHasher, Hash, Hasher};

    // A file that is open inside a folder would keep that folder from being renamed.
    let mut hasher = DefaultHasher::new();
    folder.canonicalize()?.hash(&mut hasher);
    let name = format!("turnscribe-{:016x}.lock", hasher.finish());
    File::options().append(true).read(true).create(true).open(std::env::temp_dir().join(name))
}
