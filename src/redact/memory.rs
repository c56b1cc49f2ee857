//! Cleans files that are held in memory, such as the captures of a replay.

use super::archive::Room;
use super::homes::Homes;
use super::pass::{Pass, Site};
use super::text::Cleaner;
use crate::secrets::{Scrubber, Secrets};

/// Cleans each file, and returns every secret met. A file that cannot be cleaned is emptied.
pub(crate) fn clean_in_memory<'a>(
    files: impl IntoIterator<Item = &'a mut Vec<u8>>,
    scrubber: Scrubber,
) -> Secrets {
    let mut pass = Pass::new(Cleaner { scrubber, homes: Homes::default() });
    for file in files {
        let (site, mut room) = (Site { path: "", layers: 0 }, Room::new());
        *file = pass.file(site, std::mem::take(file), &mut room).unwrap_or_default();
    }
    pass.cleaner.scrubber.into_secrets()
}
