//! Takes the input apart, one entry at a time and from front to back.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use walkdir::WalkDir;

use super::error::Failure;
use super::pack::Stamp;
use super::sources::{Sources, Tree};
use crate::error::Refusal;
use crate::input::{self, Budget, Salvaged, Shared, shown};
use crate::limits::EXPANDED_BYTES;

/// An input that can be read twice.
pub(super) enum Input {
    File(Shared),
    Tree(Tree),
}

impl Input {
    pub(super) fn open(sources: &Sources) -> Result<Self, Refusal> {
        match sources {
            Sources::File(path) if path == Path::new("-") => keep(io::stdin()).map(Self::File),
            Sources::File(path) => open_file(path).map(Self::File),
            Sources::Tree(tree) => Ok(Self::Tree(tree.clone())),
        }
    }
}

fn open_file(path: &Path) -> Result<Shared, Refusal> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok(Shared::file(file, metadata.len())) } else { keep(file) }
}

/// What comes through a pipe is kept in memory, or if it is long in a file that has no name.
fn keep(pipe: impl Read) -> Result<Shared, Refusal> {
    const IN_MEMORY: u64 = 32 << 20;
    let (mut pipe, mut start) = (pipe.take(EXPANDED_BYTES + 1), Vec::new());
    if pipe.by_ref().take(IN_MEMORY).read_to_end(&mut start)? < IN_MEMORY as usize {
        return Ok(Shared::memory(start));
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(&start)?;
    let length = IN_MEMORY + io::copy(&mut pipe, &mut file)?;
    Ok(Shared::file(file, length))
}

/// The bytes of one file.
pub(super) struct Content<'a> {
    pub reader: &'a mut dyn Read,
    /// Random access to the same bytes, if that needs no copy in memory.
    pub seekable: Option<Shared>,
    pub budget: &'a Budget,
}

impl Content<'_> {
    /// Calls `read` with the file and a fresh budget.
    pub(super) fn of_file<T>(
        file: &Shared,
        read: impl FnOnce(Content) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let budget = &Budget::new(EXPANDED_BYTES);
        budget.declare(file.len());
        read(Content { reader: &mut file.clone(), seekable: Some(file.clone()), budget })
    }
}

/// Takes an entry's name, its stamp, and its content or why it has none.
pub(super) type Visit<'a> =
    &'a mut dyn FnMut(&str, Stamp, Result<Content, Refusal>) -> Result<(), Failure>;

fn not_a_file() -> Refusal {
    Refusal::new("it is not a regular file", "put the file itself in its place")
}

/// Only the links that were named are followed: another could draw any file of the machine into what
/// is shared.
pub(super) fn tree(Tree { root, members }: &Tree, visit: Visit) -> Result<(), Failure> {
    for found in members.iter().flat_map(|member| WalkDir::new(member).sort_by_file_name()) {
        let (path, file) = match &found {
            Ok(found) => {
                let (path, is_named) = (found.path(), found.depth() == 0);
                match found.file_type() {
                    kind if kind.is_dir() || (is_named && path.is_dir()) => continue,
                    kind if kind.is_file() || (is_named && path.is_file()) => {
                        (path, open_file(path))
                    }
                    _ => (path, Err(not_a_file())),
                }
            }
            Err(error) => {
                let path = error.path().unwrap_or(root);
                let unlisted = || Refusal::new("it cannot be listed", "make it readable");
                (path, Err(input::unlisted(path).unwrap_or_else(unlisted)))
            }
        };
        let (name, stamp) = (shown(path.strip_prefix(root).unwrap_or(path)), Stamp::default());
        match file {
            Ok(file) => Content::of_file(&file, |content| visit(&name, stamp, Ok(content)))?,
            Err(refusal) => visit(&name, stamp, Err(refusal))?,
        }
    }
    Ok(())
}

/// Returns false if some entries were lost.
pub(super) fn zip(content: Content, visit: Visit) -> Result<bool, Failure> {
    let Content { reader, seekable, budget } = content;
    let Some(bytes) = seekable.or_else(|| budget.hold_zip(reader)) else { return Ok(false) };
    let Some(mut archive) = input::zip_index(bytes.clone()) else {
        return salvage(&bytes, budget, visit).map(|()| false);
    };
    budget.declare_zip(&archive, bytes.len());
    for index in (0..archive.len()).take_while(|_| !budget.is_refused()) {
        let name = archive.name_for_index(index).and_then(Result::ok);
        let name = name.map_or_else(|| format!("entry {}", index + 1), String::from);
        let refusal = match input::open_entry(&mut archive, index) {
            Ok(entry) if entry.is_dir() => continue,
            Ok(entry) if entry.is_symlink() => not_a_file(),
            Ok(mut entry) => {
                let (method, zip_time) =
                    (entry.compression(), entry.last_modified().unwrap_or_default());
                let content = Content { reader: &mut entry, seekable: None, budget };
                visit(&name, Stamp { method, zip_time, ..Stamp::default() }, Ok(content))?;
                continue;
            }
            Err(refusal) => refusal,
        };
        visit(&name, Stamp::default(), Err(refusal))?;
    }
    Ok(!archive.has_duplicate_names())
}

fn salvage(zip: &Shared, budget: &Budget, visit: Visit) -> Result<(), Failure> {
    let mut visited = Ok(());
    input::salvage(zip, budget, |name, entry| {
        let content = match entry {
            Salvaged::Content(reader) => Ok(Content { reader, seekable: None, budget }),
            Salvaged::Unreadable(refusal) => Err(refusal),
            Salvaged::WrongChecksum => return,
        };
        if visited.is_ok() {
            visited = visit(name, Stamp::default(), content);
        }
    });
    visited
}

/// Returns false if some entries were lost.
pub(super) fn tar(Content { reader, budget, .. }: Content, visit: Visit) -> Result<bool, Failure> {
    let mut archive = input::Tar::new(reader);
    for entry in archive.entries().take_while(|_| !budget.is_refused()) {
        let Ok(mut entry) = entry else { return Ok(false) };
        budget.count_entries(1);
        let (name, kind) = (entry.name(), entry.header().entry_type());
        budget.count_path(&name);
        let stamp = Stamp { tar_time: entry.header().mtime().unwrap_or(0), ..Stamp::default() };
        if entry.is_file() {
            visit(&name, stamp, Ok(Content { reader: &mut entry, seekable: None, budget }))?;
        } else if !(kind.is_dir() || kind.is_pax_global_extensions() || name.ends_with('/')) {
            visit(&name, stamp, Err(not_a_file()))?;
        }
    }
    Ok(true)
}
