//! A stream of text being read. `lines`, `document`, `items` and `probe` add the ways to read it.

use std::io::Read;
use std::sync::Arc;

use super::buffer::{BLOCK_BYTES, Buffer};
use super::losses::Losses;
use super::parts::Part;
use crate::log::Log;
use crate::place::Place;

/// How much text is looked at for line ends and fences.
pub(super) const HEAD: usize = 64 << 10;

/// How thoroughly, and in what portions, sources are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Validate what would otherwise be skimmed.
    pub strict: bool,
    pub block_bytes: usize,
    pub max_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { strict: false, block_bytes: BLOCK_BYTES, max_bytes: crate::limits::EXPANDED_BYTES }
    }
}

/// One stream of text being read.
pub(crate) struct Source<'r> {
    pub path: Arc<str>,
    pub settings: Settings,
    pub log: Log,
    pub(super) buffer: Buffer<'r>,
    pub(super) losses: Losses,
    /// `None` if all of the text is taken to be of one format.
    pub(super) part: Option<Part>,
    /// The document was cut off or lost its structure, so nothing more can be read from it.
    pub(super) is_broken: bool,
    /// The dialect parses each record whole before it keeps anything of it.
    pub(super) is_parsed: bool,
}

impl<'r> Source<'r> {
    /// A file as it was saved. Its lines may end in any way.
    pub(crate) fn of_file(path: &Arc<str>, reader: impl Read + 'r, settings: Settings) -> Self {
        let mut source = Self::as_it_is(path, reader, settings);
        source.mend_line_ends();
        source.take_off_fences();
        source
    }

    pub(crate) fn new(path: &Arc<str>, reader: impl Read + 'r, settings: Settings) -> Self {
        let mut source = Self::as_it_is(path, reader, settings);
        source.take_off_fences();
        source
    }

    fn as_it_is(path: &Arc<str>, reader: impl Read + 'r, settings: Settings) -> Self {
        let mut source = Self {
            path: path.clone(),
            settings,
            log: Log::default(),
            buffer: Buffer::new(reader, settings.block_bytes),
            losses: Losses::default(),
            part: None,
            is_broken: false,
            is_parsed: false,
        };
        source.pass_leading_nuls();
        source
    }

    /// A log that was truncated under its writer starts with as many NULs as it had bytes. A few
    /// stay, to be reported.
    fn pass_leading_nuls(&mut self) {
        const KEPT: usize = 8;
        loop {
            self.buffer.fill_to(HEAD);
            match self.head().iter().take_while(|&&byte| byte == 0).count() {
                ..=KEPT => return,
                nuls => self.buffer.advance(nuls - KEPT),
            }
        }
    }

    /// Reads text that a record of this source holds, and takes over what that reading logs.
    pub(crate) fn nested<T>(&mut self, text: impl Read, read: impl FnOnce(&mut Source) -> T) -> T {
        let mut inner = Source::new(&self.path, text, self.settings);
        let value = read(&mut inner);
        self.log.append(inner.finish());
        value
    }

    /// The unread text that is at hand.
    pub(crate) fn head(&self) -> &[u8] {
        self.buffer.window()
    }

    /// Where the reading stands.
    pub(crate) fn place(&self) -> Place {
        Place::at(&self.path, self.buffer.line(), 0)
    }

    /// Nothing has been lost to damage so far.
    pub(crate) fn is_whole(&self) -> bool {
        self.losses.is_empty()
    }

    /// The document is cut off or has lost its structure, so the value just read may lack its end.
    pub(crate) fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Reads to the end, where a container checks its CRC, and sums up what was lost.
    pub(crate) fn finish(mut self) -> Log {
        self.buffer.drain();
        self.losses.report(&self.path, &mut self.log);
        self.log
    }
}
