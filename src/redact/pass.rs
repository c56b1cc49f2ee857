//! One pass over the input: every file, through every container, to its cleaned bytes.

use std::collections::HashSet;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::Redaction;
use super::archive::{self, Entry, Room};
use super::ledger::{Ledger, Page};
use super::text::Cleaner;
use crate::error::Refusal;
use crate::input::Container;
use crate::limits::ARCHIVE_DEPTH;

pub(super) struct Pass {
    pub cleaner: Cleaner,
    pub summary: Redaction,
}

/// Where a file lies: its cleaned path, and how many archives and compressions are around it.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub path: &'a str,
    pub layers: usize,
}

impl Pass {
    pub(super) fn new(cleaner: Cleaner) -> Self {
        Self { cleaner, summary: Redaction::default() }
    }

    pub(super) fn file(
        &mut self,
        site: Site,
        bytes: Vec<u8>,
        room: &mut Room,
    ) -> Result<Vec<u8>, Refusal> {
        let Some(container) = Container::of(&bytes[..bytes.len().min(Container::SNIFFED)]) else {
            let before = self.cleaner.places();
            let clean = self.cleaner.clean(text(bytes)?);
            self.note_changes(site.path, before);
            self.summary.files += 1;
            return Ok(clean);
        };
        if site.layers >= ARCHIVE_DEPTH + usize::from(container == Container::Tar) {
            return Err(Refusal::new(
                format!("it lies in archives more than {ARCHIVE_DEPTH} deep"),
                "unpack the outer ones, and pass what is inside",
            ));
        }
        let (entries, is_whole) = archive::unpack(container, &bytes, room)?;
        drop(bytes);
        if !is_whole {
            let problem = "a part of it is cut off, damaged or named twice; the rest was cleaned";
            self.leave_out(site.path, Refusal::new(problem, "save it again"));
        }
        let (inner, mut clean) = (Site { layers: site.layers + 1, ..site }, Vec::new());
        if matches!(container, Container::Zip | Container::Tar) {
            self.entries(inner, entries.into_iter(), Some(room), &mut |place, entry| {
                clean.push((place, entry));
                Ok(())
            })?;
            clean.sort_by_key(|(place, _)| *place);
        } else if let Some(Entry { name, stamp, content }) = entries.into_iter().next() {
            clean.push((0, Entry { name, stamp, content: self.file(inner, content?, room)? }));
        }
        let clean: Vec<_> = clean.into_iter().map(|(_, entry)| entry).collect();
        Ok(archive::pack(container, &clean)?)
    }

    /// Hands each cleaned entry to `keep`, with its position. Those that describe others come last.
    ///
    /// The entries of an archive share its `room`; a folder's have their own.
    pub(super) fn entries(
        &mut self,
        site: Site,
        entries: impl Iterator<Item = Entry>,
        mut room: Option<&mut Room>,
        keep: &mut dyn FnMut(usize, Entry<Vec<u8>>) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut ledger, mut names, mut waiting) = (Ledger::default(), HashSet::new(), Vec::new());
        for (place, Entry { name, stamp, content }) in entries.enumerate() {
            let before = self.cleaner.places();
            // With a root in front, `home/NAME` is known for a home folder.
            let name = enclosed(&self.cleaner.name(&format!("/{}", enclosed(&name))));
            let path = format!("{}/{name}", site.path.trim_end_matches('/'));
            self.note_changes(&path, before);

            let outer_keys = std::mem::take(&mut self.cleaner.scrubber.keys);
            let before = self.cleaner.places();
            let cleaned = content.and_then(|bytes| {
                if name.is_empty() || !names.insert(name.clone()) {
                    return Err(Refusal::new("its name is empty or taken", "rename it"));
                }
                let (size, page, mut own_room) = (bytes.len(), Page::of(&bytes), Room::new());
                let room = room.as_deref_mut().unwrap_or(&mut own_room);
                Ok((size, page, self.file(Site { path: &path, ..site }, bytes, room)?))
            });
            let keys = std::mem::replace(&mut self.cleaner.scrubber.keys, outer_keys);
            let (size, page, content) = match cleaned {
                Ok(cleaned) => cleaned,
                Err(refusal) => {
                    self.leave_out(&path, refusal);
                    ledger.left_out.insert(name);
                    continue;
                }
            };
            if self.cleaner.places() > before || content.len() != size {
                ledger.note(&name, page, &content, keys);
            }
            match Ledger::describes_others(&content) {
                true => waiting.push((place, Entry { name, stamp, content })),
                false => keep(place, Entry { name, stamp, content })?,
            }
        }
        waiting.into_iter().try_for_each(|(place, entry)| {
            keep(place, Entry { content: ledger.amend(&entry.name, entry.content), ..entry })
        })
    }

    pub(super) fn leave_out(&mut self, path: &str, refusal: Refusal) {
        self.summary.left_out.push(refusal.at(path));
    }

    fn note_changes(&mut self, path: &str, places_before: usize) {
        if let places @ 1.. = self.cleaner.places() - places_before {
            *self.summary.changed.entry(path.to_owned()).or_default() += places;
        }
    }
}

/// A name that stays inside whatever folder it is unpacked to.
fn enclosed(name: &str) -> String {
    let is_drive = |part: &&str| part.len() == 2 && part.ends_with(':');
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    parts.skip_while(is_drive).collect::<Vec<_>>().join("/")
}

/// UTF-16 becomes UTF-8. A few stray bytes, or the zeros that a crash leaves, do not make a binary.
fn text(mut bytes: Vec<u8>) -> Result<Vec<u8>, Refusal> {
    if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = bytes[..] {
        let wide = std::mem::take(&mut bytes);
        DecodeReaderBytes::new(&wide[..]).read_to_end(&mut bytes)?;
    }
    let is_lone = |&at: &usize| {
        bytes[at.saturating_sub(1)..bytes.len().min(at + 2)]
            .iter()
            .filter(|&&byte| byte == 0)
            .count()
            == 1
    };
    let lone_zeros = memchr::memchr_iter(0, &bytes).filter(is_lone).count();
    let controls = bytes.iter().filter(|byte| (1..7).contains(*byte)).count();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    if lone_zeros > 3
        || lone_zeros + controls + invalid > bytes.len() / 10
        || bytes.starts_with(b"%PDF")
    {
        return Err(Refusal::new("it is not text", "check it yourself, and share it apart"));
    }
    Ok(bytes)
}
