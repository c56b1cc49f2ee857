//! Text that waits in a temporary file until its place in an output is known.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type SharedFile = Arc<Mutex<BufWriter<File>>>;

const BUFFER_BYTES: usize = 256 << 10;

/// It has a file for each thread that writes to it. They have no names, so nothing is left behind.
#[derive(Debug)]
pub(crate) struct Spool {
    folder: PathBuf,
    idle: Mutex<Vec<SharedFile>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Spooled {
    file: SharedFile,
    range: Range<u64>,
}

impl Spool {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), idle: Mutex::default() }
    }

    pub(crate) fn add(
        &self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<Spooled> {
        let idle = lock(&self.idle).pop();
        let file = idle.map_or_else(|| self.new_file(), Ok)?;
        let range = {
            let mut out = lock(&file);
            let start = length(&mut out)?;
            write(&mut out)?;
            start..length(&mut out)?
        };
        lock(&self.idle).push(file.clone());
        Ok(Spooled { file, range })
    }

    fn new_file(&self) -> io::Result<SharedFile> {
        let file = tempfile::tempfile_in(&self.folder)?;
        Ok(Arc::new(Mutex::new(BufWriter::with_capacity(BUFFER_BYTES, file))))
    }
}

/// Asking the `BufWriter` itself would flush it.
fn length(out: &mut BufWriter<File>) -> io::Result<u64> {
    Ok(out.get_mut().stream_position()? + out.buffer().len() as u64)
}

impl Spooled {
    /// Nothing may be added to its spool from then on.
    pub(crate) fn copy_to(&self, out: &mut impl Write) -> io::Result<()> {
        let (mut file, length) = (lock(&self.file), self.range.end - self.range.start);
        file.seek(SeekFrom::Start(self.range.start))?;
        let copied = io::copy(&mut file.get_ref().take(length), out)?;
        (copied == length).then_some(()).ok_or(io::ErrorKind::UnexpectedEof.into())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
