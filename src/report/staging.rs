//! A file that is written in full before it gets its name.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

/// What a temporary file's name starts with.
pub(crate) const UNFINISHED: &str = ".turnscribe-tmp-";

pub(crate) enum Staged {
    /// It has no name yet, so not even `SIGKILL` leaves a part of it behind.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Named(TempPath),
}

impl Staged {
    /// An unnamed file takes a descriptor until it is placed, so `is_one_of_many` rules it out.
    pub(crate) fn write(
        folder: &Path,
        is_one_of_many: bool,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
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

    /// Gives it its name, in the place of any file that has it.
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

/// Clears away what a killed run left.
pub(crate) fn remove_unfinished(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            let _ = fs::remove_file(entry.path());
        }
    }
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
