//! Bytes that several threads can read and seek in at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// A file or a buffer. Each clone has its own position, which clones of a `File` do not.
#[derive(Clone)]
pub(crate) struct Shared {
    store: Arc<Store>,
    len: u64,
    position: u64,
}

enum Store {
    File(File),
    Memory(Vec<u8>),
}

impl Shared {
    pub(crate) fn file(file: File, len: u64) -> Self {
        Self { store: Arc::new(Store::File(file)), len, position: 0 }
    }

    pub(crate) fn memory(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, store: Arc::new(Store::Memory(bytes)), position: 0 }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// A reader of the same bytes that starts at `position`.
    pub(crate) fn from(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match &*self.store {
            Store::Memory(bytes) => (&bytes[self.position.min(self.len) as usize..]).read(buffer),
            #[cfg(unix)]
            Store::File(file) => std::os::unix::fs::FileExt::read_at(file, buffer, self.position),
            #[cfg(windows)]
            Store::File(file) => {
                std::os::windows::fs::FileExt::seek_read(file, buffer, self.position)
            }
        }?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Shared {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
