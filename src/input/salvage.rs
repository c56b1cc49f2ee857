//! Reads a zip that has lost its index, by walking the headers in front of its entries.

use std::io::{self, BufRead, BufReader, Read};

use flate2::CrcReader;
use zip::CompressionMethod::{self, Deflated, Zstd};

use super::Opened;
use super::budget::Budget;
use super::opener::{Opener, Site, describe};
use super::shared::Shared;
use super::unreadable::unreadable;
use crate::error::Refusal;

const HEADER: &[u8; 4] = b"PK\x03\x04";
const DESCRIPTOR: &[u8; 4] = b"PK\x07\x08";

struct Header {
    name: String,
    method: CompressionMethod,
    is_encrypted: bool,
    /// Where the entry's bytes begin.
    start: u64,
    /// Their length and CRC. A streaming writer puts both in a descriptor behind them instead.
    claim: Option<(u64, u64)>,
}

impl<T: Send> Opener<'_, T> {
    pub(super) fn salvage(&self, site: &Site, zip: &Shared) -> Opened<T> {
        let fact = "the zip is cut off or has lost its index; its entries were read up to the cut";
        let mut opened = Opened::damaged(&site.path, fact);
        salvage(zip, self.budget, |name, entry| {
            let site = site.entry(name);
            match entry {
                Salvaged::Content(content) => opened.append(self.stream(site, content, None)),
                Salvaged::Unreadable(why) => opened.append(Opened::unreadable(&site.path, &why)),
                Salvaged::WrongChecksum => {
                    opened.log.damage(&site.path, describe(&io::Error::other("checksum")));
                }
            }
        });
        opened
    }
}

/// What was found for one entry.
pub(crate) enum Salvaged<'a> {
    Content(&'a mut dyn Read),
    Unreadable(Refusal),
    /// This follows the content that it is about.
    WrongChecksum,
}

/// Calls `visit` with the name and content of each entry that has a header.
pub(crate) fn salvage(zip: &Shared, budget: &Budget, mut visit: impl FnMut(&str, Salvaged)) {
    let mut from = 0;
    while let Some(header) = find(zip, from, HEADER).and_then(|at| Header::read(zip, at))
        && !budget.is_refused()
    {
        budget.count_entries(1);
        let length = salvage_entry(zip, budget, &header, |entry| visit(&header.name, entry));
        from = header.start.saturating_add(length);
    }
}

/// Returns how many bytes of the zip the entry took.
fn salvage_entry(
    zip: &Shared,
    budget: &Budget,
    header: &Header,
    mut visit: impl FnMut(Salvaged),
) -> u64 {
    if header.name.ends_with('/') {
        return 0;
    }
    let length = match header.claim {
        Some((length, _)) => length,
        None if header.method == Deflated && !header.is_encrypted => u64::MAX,
        None => length_before_descriptor(zip, header.start).unwrap_or(u64::MAX),
    };
    let mut stored = BufReader::new(zip.from(header.start)).take(length);
    let content = match header.decoder(&mut stored, budget) {
        Ok(content) => content,
        Err(refusal) => {
            visit(Salvaged::Unreadable(refusal));
            return length;
        }
    };
    let mut content = CrcReader::new(content);
    visit(Salvaged::Content(&mut content));
    // Only the decoder can tell where an entry of unknown length ends.
    let is_whole = io::copy(&mut budget.meter(0, &mut content), &mut io::sink()).is_ok();
    let crc = u64::from(content.crc().sum());
    drop(content);
    if is_whole && stored.limit() == 0 && header.claim.is_some_and(|claim| claim.1 != crc) {
        visit(Salvaged::WrongChecksum);
    }
    header.claim.map_or(length - stored.limit(), |_| length)
}

impl Header {
    fn read(zip: &Shared, at: u64) -> Option<Self> {
        let mut reader = zip.from(at);
        let mut fixed = [0; 30];
        reader.read_exact(&mut fixed).ok()?;
        let (name_length, extra_length) = (number(&fixed[26..28]), number(&fixed[28..30]));
        let mut variable = vec![0; (name_length + extra_length) as usize];
        reader.read_exact(&mut variable).ok()?;
        let (name, extra) = variable.split_at(name_length as usize);

        let flags = number(&fixed[6..8]);
        let length = match number(&fixed[18..22]) {
            0xFFFF_FFFF => zip64_length(extra)?,
            length => length,
        };
        Some(Self {
            name: String::from_utf8_lossy(name).into_owned(),
            method: method(number(&fixed[8..10])),
            is_encrypted: flags & 1 != 0,
            start: at + (fixed.len() + variable.len()) as u64,
            claim: (flags & 8 == 0).then(|| (length, number(&fixed[14..18]))),
        })
    }

    fn decoder<'a>(
        &self,
        stored: impl BufRead + 'a,
        budget: &'a Budget,
    ) -> Result<Box<dyn Read + 'a>, Refusal> {
        match (unreadable(self.method, self.is_encrypted), self.method) {
            (Some(refusal), _) => Err(refusal),
            (None, Deflated) => Ok(Box::new(budget.inflate(stored))),
            (None, Zstd) => Ok(Box::new(budget.unzstd(stored)?)),
            (None, _) => Ok(Box::new(stored)),
        }
    }
}

#[expect(deprecated, reason = "the library has no other way from a number to a method")]
fn method(number: u64) -> CompressionMethod {
    CompressionMethod::from_u16(number as u16)
}

/// The compressed size in the zip64 field, which follows the original size.
fn zip64_length(mut extra: &[u8]) -> Option<u64> {
    while number(extra.get(..2)?) != 1 {
        extra = extra.get(4 + number(extra.get(2..4)?) as usize..)?;
    }
    extra.get(12..20).map(number)
}

/// Finds the descriptor whose size field matches its own distance from `start`.
fn length_before_descriptor(zip: &Shared, start: u64) -> Option<u64> {
    let mut from = start;
    loop {
        let at = find(zip, from, DESCRIPTOR)?;
        let mut size = [0; 4];
        zip.from(at + 8).read_exact(&mut size).ok()?;
        if number(&size) == (at - start) & 0xFFFF_FFFF {
            return Some(at - start);
        }
        from = at + 1;
    }
}

fn find(zip: &Shared, mut from: u64, signature: &[u8; 4]) -> Option<u64> {
    loop {
        let mut reader = BufReader::new(zip.from(from));
        let bytes = reader.fill_buf().ok().filter(|bytes| bytes.len() >= signature.len())?;
        match memchr::memmem::find(bytes, signature) {
            Some(at) => return Some(from + at as u64),
            None => from += (bytes.len() - signature.len() + 1) as u64,
        }
    }
}

pub(super) fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
