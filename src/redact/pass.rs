//! One pass over the input: every file, through every container, to its cleaned bytes.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use super::cross_references::{CrossReferences, Page};
use super::error::Failure;
use super::pack::{Cleaned, Entry, Packing, Stamp, compress};
use super::sources::Tree;
use super::split_secrets::SplitSecrets;
use super::unpack::{self, Content, Input, Visit};
use super::{Redaction, stream};
use crate::error::Refusal;
use crate::input::Container;
use crate::limits::ARCHIVE_DEPTH;
use crate::place::split_path;
use crate::privacy::Scrubber;

pub(super) struct Pass<'a> {
    pub scrubber: Scrubber,
    pub summary: Redaction,
    pub stop: &'a AtomicBool,
    split_secrets: SplitSecrets,
    /// Where cleaned files wait. `None` in the first pass, which keeps nothing.
    spool_folder: Option<PathBuf>,
    /// The kind of the last file, if it records facts about other files.
    referrer: Option<Referrer>,
}

enum Referrer {
    Page(Page),
    Manifest,
}

/// Where a file lies: its path as recorded, and how many containers are around it.
#[derive(Clone, Copy)]
struct Site<'a> {
    path: &'a str,
    layers: usize,
}

/// One folder or archive while its entries come in.
struct Listing {
    cleaned: Cleaned,
    cross_references: CrossReferences,
    /// For each cleaned name, the name as recorded and the entry's position.
    names: HashMap<String, (String, usize)>,
    /// The positions of the entries that describe others.
    referrers: Vec<usize>,
    has_name_twice: bool,
}

impl<'a> Pass<'a> {
    pub(super) fn first(scrubber: Scrubber, stop: &'a AtomicBool) -> Self {
        let (summary, split_secrets) = Default::default();
        Self { scrubber, summary, stop, split_secrets, spool_folder: None, referrer: None }
    }

    /// From here on it writes, and replaces each secret wherever it occurs.
    pub(super) fn start_again(&mut self, spool_folder: PathBuf) {
        self.split_secrets.join(&mut self.scrubber);
        self.scrubber.start_again();
        (self.summary, self.spool_folder) = (Redaction::default(), Some(spool_folder));
    }

    pub(super) fn into_summary(self) -> Redaction {
        let kinds = self.scrubber.replaced.iter().map(|(kind, places)| (kind.as_str(), *places));
        Redaction { kinds: kinds.filter(|_| self.summary.files > 0).collect(), ..self.summary }
    }

    /// Writes the whole input as one file.
    pub(super) fn copy(
        &mut self,
        input: &Input,
        path: &str,
        packing: Packing,
        out: &mut dyn Write,
    ) -> Result<(), Failure> {
        let site = Site { path, layers: 0 };
        compress(packing.compression, out, |out| match input {
            Input::File(file) => {
                Content::of_file(file, |content| self.file(site, content, packing, out))
            }
            Input::Tree(tree) => {
                let cleaned = self.tree(tree, path)?;
                packing.archive.map_or(Ok(()), |archive| cleaned.pack(archive, out))
            }
        })
    }

    pub(super) fn tree(&mut self, tree: &Tree, path: &str) -> Result<Cleaned, Failure> {
        self.entries(Site { path, layers: 0 }, |visit| unpack::tree(tree, visit).map(|()| true))
    }

    /// A `packing` takes the place of the file's own outer compression and archive.
    fn file(
        &mut self,
        site: Site,
        Content { reader, seekable, budget }: Content,
        packing: Packing,
        out: &mut dyn Write,
    ) -> Result<(), Failure> {
        let (mut reader, mut head) = (budget.meter(site.layers, reader), Vec::new());
        let sniffed = reader.by_ref().take(Container::SNIFFED as u64).read_to_end(&mut head);
        let mut whole = head.chain(FailedRead(sniffed.err())).chain(reader);
        let inner = Site { layers: site.layers + 1, ..site };
        let content = Content { reader: &mut whole, seekable, budget };
        let cleaned = match Container::of(&head) {
            None => match packing.archive {
                Some(archive) => {
                    self.sole_entry(site, content).and_then(|it| it.pack(archive, out))
                }
                None => self.text(site, content.reader, out),
            },
            Some(container)
                if site.layers >= ARCHIVE_DEPTH + usize::from(container == Container::Tar) =>
            {
                let problem = format!("it lies in archives more than {ARCHIVE_DEPTH} deep");
                Err(Refusal::new(problem, "unpack the outer ones, and pass what is inside").into())
            }
            Some(compression @ (Container::Gzip | Container::Zstd)) => {
                let mut decoder: Box<dyn Read> = match compression {
                    Container::Gzip => Box::new(budget.gunzip(content.reader)),
                    _ => Box::new(budget.unzstd(content.reader).map_err(Refusal::from)?),
                };
                let content = Content { reader: &mut decoder, seekable: None, budget };
                let is_kept = packing == Packing::default() && self.spool_folder.is_some();
                compress(is_kept.then_some(compression), out, |out| {
                    self.file(inner, content, packing, out)
                })
            }
            Some(archive) => {
                let unpack = if archive == Container::Zip { unpack::zip } else { unpack::tar };
                let cleaned = self.entries(inner, |visit| unpack(content, visit));
                cleaned.and_then(|it| it.pack(packing.archive.unwrap_or(archive), out))
            }
        };
        // What lies inside a container cannot be amended from outside it.
        self.referrer.take_if(|_| Container::of(&head).is_some());
        budget.refusal().map_or(cleaned, |refusal| Err(refusal.into()))
    }

    fn text(
        &mut self,
        site: Site,
        text: &mut dyn Read,
        out: &mut dyn Write,
    ) -> Result<(), Failure> {
        let (before, pending) = (self.scrubber.places(), self.split_secrets.take_edits(site.path));
        let edges = stream::clean(&mut self.scrubber, text, pending, self.stop, out)?;
        self.note_changes(site.path, before);
        self.summary.files += 1;
        if edges.is_cut_off {
            self.leave_out(site.path, partly_lost());
        }
        let is_referrer =
            edges.head.len() == edges.length && CrossReferences::refers_to_others(&edges.head);
        self.referrer =
            is_referrer.then(|| Page::of(&edges.head).map_or(Referrer::Manifest, Referrer::Page));
        if self.spool_folder.is_none() {
            self.split_secrets.add(site.path, edges, &mut self.scrubber);
        }
        Ok(())
    }

    /// A text as the only entry of an archive, under its own name.
    fn sole_entry(&mut self, site: Site, content: Content) -> Result<Cleaned, Failure> {
        let (folder, name) = split_path(site.path);
        let name = if name == "-" {
            "recording"
        } else {
            name.trim_end_matches(".gz").trim_end_matches(".zst")
        };
        let folder = Site { path: if folder.is_empty() { "." } else { folder }, ..site };
        self.entries(folder, |visit| visit(name, Stamp::default(), Ok(content)).map(|()| true))
    }

    /// Cleans the entries that `list` gives. It returns false if some were lost.
    fn entries(
        &mut self,
        site: Site,
        list: impl FnOnce(Visit) -> Result<bool, Failure>,
    ) -> Result<Cleaned, Failure> {
        let mut listing = Listing {
            cleaned: Cleaned::new(self.spool_folder.as_deref().unwrap_or(Path::new(""))),
            cross_references: CrossReferences::default(),
            names: HashMap::new(),
            referrers: Vec::new(),
            has_name_twice: false,
        };
        let is_whole =
            list(&mut |name, stamp, content| self.entry(site, &mut listing, name, stamp, content))?;
        let Listing { mut cleaned, cross_references, referrers, has_name_twice, .. } = listing;
        if !is_whole || has_name_twice {
            self.leave_out(site.path, partly_lost());
        }
        for position in referrers {
            if let Some(entry) = cleaned.entries[position].take() {
                let amended = cross_references.amend(&entry.name, cleaned.load(entry.content)?);
                let content = cleaned.store(|out| Ok(out.write_all(&amended)?))?;
                cleaned.entries[position] = Some(Entry { content, ..entry });
            }
        }
        Ok(cleaned)
    }

    fn entry(
        &mut self,
        site: Site,
        listing: &mut Listing,
        recorded: &str,
        stamp: Stamp,
        content: Result<Content, Refusal>,
    ) -> Result<(), Failure> {
        let (recorded, before) = (enclosed(recorded), self.scrubber.places());
        let name = enclosed(&self.scrubber.relative_path(&recorded));
        let path = format!("{}/{recorded}", site.path.trim_end_matches('/'));
        self.note_changes(&path, before);

        let is_taken = listing.names.get(&name).is_some_and(|(other, _)| *other != recorded);
        let outer_keys = std::mem::take(&mut self.scrubber.keys);
        let (files, before, is_kept) =
            (self.summary.files, self.scrubber.places(), self.spool_folder.is_some());
        let stored = listing.cleaned.store(|out| {
            if name.is_empty() || is_taken {
                return Err(Refusal::new("its name is empty or taken", "rename it").into());
            }
            let out = if is_kept { out } else { &mut io::sink() };
            self.file(Site { path: &path, ..site }, content?, Packing::default(), out)
        });
        let keys = std::mem::replace(&mut self.scrubber.keys, outer_keys);
        let content = match stored {
            Err(Failure::Refused(refusal)) => {
                self.summary.files = files;
                self.leave_out(&path, refusal);
                listing.cross_references.left_out.insert(name);
                return Ok(());
            }
            stored => stored?,
        };

        let position = listing.cleaned.entries.len();
        // Of entries with one name the last counts, as it does for the reader.
        if let Some((_, earlier)) = listing.names.insert(name.clone(), (recorded, position)) {
            (listing.cleaned.entries[earlier], listing.has_name_twice) = (None, true);
            self.summary.files -= 1;
        }
        let referrer = self.referrer.take().filter(|_| is_kept);
        listing.referrers.extend(referrer.as_ref().map(|_| position));
        if let Some(Referrer::Page(page)) = referrer {
            listing.cross_references.note_page(page, &listing.cleaned.load(content.clone())?);
        }
        listing.cross_references.note(
            &name,
            content.end - content.start,
            self.scrubber.places() > before,
            keys,
        );
        listing.cleaned.entries.push(is_kept.then_some(Entry { name, stamp, content }));
        Ok(())
    }

    pub(super) fn leave_out(&mut self, path: &str, refusal: Refusal) {
        let shown = self.scrubber.label(path);
        self.summary.left_out.push(refusal.at(&shown));
    }

    fn note_changes(&mut self, path: &str, places_before: usize) {
        if let places @ 1.. = self.scrubber.places() - places_before {
            *self.summary.changed.entry(self.scrubber.label(path)).or_default() += places;
        }
    }
}

/// Gives the error, if any, that ended the first read of a file.
struct FailedRead(Option<io::Error>);

impl Read for FailedRead {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

fn partly_lost() -> Refusal {
    let problem = "a part of it is cut off, damaged or named twice; the rest was cleaned";
    Refusal::new(problem, "save it again")
}

/// A name that stays inside whatever folder it is unpacked to.
fn enclosed(name: &str) -> String {
    let is_drive = |part: &&str| part.len() == 2 && part.ends_with(':');
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    parts.skip_while(is_drive).collect::<Vec<_>>().join("/")
}
