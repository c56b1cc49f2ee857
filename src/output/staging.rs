//! Files and folders that are written in full before they get their names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

use super::{Lock, OutputError, is_folder_in_use};

/// What a temporary file's name starts with.
const UNFINISHED: &str = ".turnscribe-tmp-";

pub(crate) enum Staged {
    /// It has no name yet, so not even `SIGKILL` leaves a part of it behind.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Named(TempPath),
}

impl Staged {
    /// With `is_one_of_many` it gets a temporary name, because an unnamed file would hold a
    /// descriptor open until it is placed.
    pub(crate) fn write<E: From<io::Error>>(
        folder: &Path,
        is_one_of_many: bool,
        content: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<Self, E> {
        #[cfg(target_os = "linux")]
        if let Some(mut file) = (!is_one_of_many).then(|| unnamed::create(folder)).flatten() {
            return content(&mut file).map(|()| Self::Unnamed(file));
        }
        let _ = is_one_of_many;
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder, |path| File::create_new(path))?;
        content(file.as_file_mut()).map(|()| Self::Named(file.into_temp_path()))
    }

    /// Moves it to `target`, replacing any file there.
    pub(crate) fn place(self, target: &Path) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => unnamed::link(&file, target).or_else(|_| {
                let folder = target.parent().unwrap_or(target);
                let named = tempfile::Builder::new()
                    .prefix(UNFINISHED)
                    .make_in(folder, |path| unnamed::link(&file, path))?;
                Self::Named(named.into_temp_path()).place(target)
            }),
            Self::Named(path) => Ok(path.persist(target)?),
        }
    }
}

/// Writes one file that is known to be ours, into a folder that is locked.
pub(crate) fn replace(
    folder: &Path,
    name: &str,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), OutputError> {
    let buffered = |out: &mut dyn Write| {
        let mut out = io::BufWriter::with_capacity(64 << 10, out);
        content(&mut out).and_then(|()| out.flush())
    };
    remove_unfinished(folder);
    let target = folder.join(name);
    Staged::write(folder, false, buffered)
        .and_then(|staged| staged.place(&target))
        .map_err(OutputError::at(&target))
}

/// A folder under a temporary name. It is removed when dropped, and locked so that other runs can
/// tell it from one that a killed run left.
pub(crate) struct StagedFolder {
    folder: TempDir,
    _lock: Lock,
}

impl StagedFolder {
    pub(crate) fn new(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(parent)?;
        Ok(Self { _lock: Lock::acquire(folder.path()).map_err(io::Error::other)?, folder })
    }

    pub(crate) fn create(&self, name: &str) -> io::Result<File> {
        let path = self.folder.path().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        File::create_new(path)
    }

    /// Moves it to `target`, which may be an empty folder.
    pub(crate) fn place(mut self, target: &Path) -> io::Result<()> {
        if target.exists() {
            fs::remove_dir(target)?;
        }
        fs::rename(self.folder.path(), target)?;
        self.folder.disable_cleanup(true);
        Ok(())
    }

    /// Clears away the folders that killed runs left in `parent`.
    pub(crate) fn remove_abandoned(parent: &Path) {
        unfinished(parent).for_each(|path| remove_if_abandoned(&path));
    }
}

/// Clears away all that killed runs left in a folder that is locked.
pub(super) fn remove_unfinished(folder: &Path) {
    for path in unfinished(folder) {
        fs::remove_file(&path).unwrap_or_else(|_| remove_if_abandoned(&path));
    }
}

fn remove_if_abandoned(path: &Path) {
    if path.is_dir() && !is_folder_in_use(path) {
        let _ = fs::remove_dir_all(path);
    }
}

fn unfinished(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|it| it.file_name().to_string_lossy().starts_with(UNFINISHED))
        .map(|it| it.path())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::sync::LazyLock;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// `None` where the file system has no such files, or there is no `/proc` to name one through.
    pub(super) fn create(folder: &Path) -> Option<File> {
        static CAN_LINK: LazyLock<bool> = LazyLock::new(|| Path::new(DESCRIPTORS).is_dir());
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        CAN_LINK
            .then(|| rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok())?
            .map(File::from)
    }

    pub(super) fn link(file: &File, target: &Path) -> io::Result<()> {
        let source = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, source, CWD, target, AtFlags::SYMLINK_FOLLOW)?)
    }
}
