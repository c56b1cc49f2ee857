//! Opens containers inside containers, down to the text that they hold.

use std::io::{self, Read};
use std::sync::Arc;

use super::budget::Budget;
use super::compressed::declared_size;
use super::container::Container;
use super::encoding::decoded;
use super::shared::Shared;
use super::{Opened, Visit};
use crate::error::Refusal;
use crate::limits::ARCHIVE_DEPTH;

pub(super) struct Opener<'a, T> {
    pub budget: &'a Budget,
    pub visit: Visit<'a, T>,
    /// Entries are visited one after the other, as they are stored.
    pub is_serial: bool,
}

/// Where a stream lies in its input file.
#[derive(Clone)]
pub(super) struct Site {
    pub path: Arc<str>,
    /// The containers around it.
    layer: usize,
    /// The same, with a compressed tar as one.
    depth: usize,
    is_decompressed: bool,
}

impl Site {
    pub(super) fn top(path: &str) -> Self {
        Self { path: path.into(), layer: 0, depth: 0, is_decompressed: false }
    }

    /// Whether the only container around it is the input file.
    pub(super) fn is_outermost(&self) -> bool {
        self.layer == 1
    }

    pub(super) fn entry(&self, name: &str) -> Self {
        let name = name.replace('\\', "/");
        let path = format!("{}/{}", self.path, name.trim_start_matches("./"));
        Self { path: path.into(), ..self.clone() }
    }
}

impl<T: Send> Opener<'_, T> {
    /// Opens `reader`. `seekable` gives random access to the same bytes, if that needs no copy in
    /// memory.
    pub(super) fn stream(
        &self,
        site: Site,
        reader: &mut dyn Read,
        seekable: Option<Shared>,
    ) -> Opened<T> {
        self.budget.count_path(&site.path);
        let mut stream = EndOnError { reader: self.budget.meter(site.layer, reader), error: None };
        let mut head = Vec::with_capacity(Container::SNIFFED);
        let _ = stream.by_ref().take(Container::SNIFFED as u64).read_to_end(&mut head);
        if let Some(bytes) = declared_size(&head) {
            self.budget.declare(bytes);
        }
        let mut whole = head.chain(&mut stream);
        let mut opened = match Container::of(&head) {
            _ if self.budget.is_refused() => Opened::default(),
            Some(container) => self.container(&site, container, &mut whole, seekable),
            None => self.text(&site, &mut whole),
        };
        if let Some(error) = stream.error {
            opened.log.damage(&site.path, describe(&error));
        }
        opened
    }

    fn container(
        &self,
        site: &Site,
        container: Container,
        reader: &mut dyn Read,
        seekable: Option<Shared>,
    ) -> Opened<T> {
        let is_new_level = !(container == Container::Tar && site.is_decompressed);
        let inner = Site {
            path: site.path.clone(),
            layer: site.layer + 1,
            depth: site.depth + usize::from(is_new_level),
            is_decompressed: matches!(container, Container::Gzip | Container::Zstd),
        };
        if inner.depth > ARCHIVE_DEPTH {
            self.budget.refuse(Refusal::new(
                format!("it has archives inside archives more than {ARCHIVE_DEPTH} deep"),
                "unpack the outer ones, and pass what is inside",
            ));
            return Opened::default();
        }
        match container {
            Container::Gzip => {
                self.stream(inner, &mut self.budget.gunzip(reader), None).inside("gzip")
            }
            Container::Zstd => match self.budget.unzstd(reader) {
                Ok(mut decoder) => self.stream(inner, &mut decoder, None).inside("zstd"),
                Err(error) => Opened::damaged(&site.path, describe(&error)),
            },
            Container::Tar => self.tar(&inner, reader).inside("tar"),
            Container::Zip => match seekable.or_else(|| self.budget.hold_zip(reader)) {
                Some(bytes) => self.zip(&inner, bytes).inside("zip"),
                None => Opened::default(),
            },
        }
    }

    fn text(&self, site: &Site, reader: &mut dyn Read) -> Opened<T> {
        let read = (self.visit)(&site.path, &mut decoded(reader));
        Opened { streams: vec![(site.path.clone(), read)], ..Opened::default() }
    }
}

pub(super) fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut off; what came before the cut was read".into(),
        _ if error.to_string().to_lowercase().contains("checksum") => {
            "its checksum (CRC) is wrong, so what was read from it may be corrupt".into()
        }
        _ => format!("it could not be read to its end ({error})"),
    }
}

/// Turns a failure into the end of the stream, so that what came before it still counts.
struct EndOnError<R> {
    reader: R,
    error: Option<io::Error>,
}

impl<R: Read> Read for EndOnError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.error.is_none() {
            match self.reader.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.error = Some(error),
                read => return read,
            }
        }
        Ok(0)
    }
}
