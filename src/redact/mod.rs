//! A cleaned copy of a recording, in the recording's own format.
//!
//! The input is passed over twice. The first pass only meets the secrets, so that the second can
//! replace each one in every file, also where nothing gives it away.

mod archive;
mod edit;
mod headers;
mod homes;
mod layout;
mod ledger;
mod memory;
mod output;
mod pass;
mod runs;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use walkdir::WalkDir;

use self::archive::{Entry, Room, Stamp};
pub(crate) use self::memory::clean_in_memory;
use self::pass::{Pass, Site};
use self::text::Cleaner;
use crate::error::Refusal;
use crate::input::shown;
use crate::words::counted;
use crate::{InputError, safe_line};

/// What [`redact`] did. It holds no secret, and displays as a few lines that are safe to print.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Redaction {
    /// How many files the copy holds, changed or not. With none, nothing was written.
    pub files: usize,
    /// How many places were changed, by kind of secret.
    pub kinds: BTreeMap<&'static str, usize>,
    /// How many places were changed, by file.
    pub changed: BTreeMap<String, usize>,
    /// What could not be cleaned, and so is not in the copy.
    pub left_out: Vec<InputError>,
}

/// Why [`redact`] wrote no copy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RedactError {
    /// Writing there could destroy something, for the reason given.
    #[error("will not write to {}: {}", .0.display(), .1)]
    Refused(PathBuf, &'static str),
    /// The system refused.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

/// Copies a file, archive or folder to `output`, without its likely secrets, its home-folder names
/// and the values of `keys`. A path of `-` is standard input or output.
///
/// This is a best effort: it knows common kinds of secret, not all of them.
pub fn redact(input: &Path, output: &Path, keys: &[String]) -> Result<Redaction, RedactError> {
    let is_folder = input != Path::new("-") && input.is_dir();
    let failed = |error| RedactError::Io(output.into(), error);
    let target = output::resolve(output).map_err(failed)?;
    if let Some(reason) = output::objection(input, is_folder, target.as_deref()) {
        return Err(RedactError::Refused(output.into(), reason));
    }
    let first = Pass::new(Cleaner::new(keys));
    let Pass { cleaner, mut summary } = match &target {
        Some(target) if is_folder => copy_folder(first, input, target),
        target => copy_file(first, input, target.as_deref()),
    }
    .map_err(failed)?;
    let secrets = cleaner.scrubber.replaced.iter().map(|(kind, places)| (kind.as_str(), *places));
    let homes = ("home-folder", cleaner.homes.replaced);
    summary.kinds = secrets.chain([homes]).filter(|(_, places)| *places > 0).collect();
    Ok(summary)
}

/// The second pass, and the input's path as that pass shows it.
fn after(first: Pass, input: &Path) -> (Pass, String) {
    let mut cleaner = first.cleaner.informed();
    let path = cleaner.name(&shown(input));
    // The path is no part of the copy, so what was hidden in it does not count.
    (Pass::new(cleaner.informed()), path)
}

fn copy_file(mut first: Pass, input: &Path, target: Option<&Path>) -> io::Result<Pass> {
    let bytes = hold(input);
    let clean = |pass: &mut Pass, path: &str, bytes: Result<_, _>| {
        pass.file(Site { path, layers: 0 }, bytes?, &mut Room::new())
    };
    drop(clean(&mut first, "", bytes.clone()));
    let (mut pass, path) = after(first, input);
    match clean(&mut pass, &path, bytes) {
        Ok(copy) if pass.summary.files > 0 => output::write_file(target, &copy)?,
        Ok(_) => {}
        Err(refusal) => pass.leave_out(&path, refusal),
    }
    Ok(pass)
}

fn copy_folder(mut first: Pass, input: &Path, target: &Path) -> io::Result<Pass> {
    first.entries(Site { path: "", layers: 0 }, files_in(input), None, &mut |_, _| Ok(()))?;
    let (mut pass, path) = after(first, input);
    let folder = output::folder_beside(target)?;
    let site = Site { path: &path, layers: 0 };
    pass.entries(site, files_in(input), None, &mut |_, file| {
        io::Write::write_all(&mut folder.create(&file.name)?, &file.content)
    })?;
    if pass.summary.files > 0 {
        folder.place(target)?;
    }
    Ok(pass)
}

/// Links are not followed: one could draw any file of the machine into what is shared.
fn files_in(folder: &Path) -> impl Iterator<Item = Entry> {
    WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_map(move |found| {
        let (path, content) = match &found {
            Ok(found) if found.file_type().is_dir() => return None,
            Ok(found) if found.file_type().is_file() => (found.path(), hold(found.path())),
            Ok(found) => (found.path(), Err(archive::not_a_file())),
            Err(error) => {
                let refusal = Refusal::new("it cannot be listed", "make it readable");
                (error.path().unwrap_or(folder), Err(refusal))
            }
        };
        let name = shown(path.strip_prefix(folder).unwrap_or(path));
        Some(Entry { name, stamp: Stamp::default(), content })
    })
}

fn hold(path: &Path) -> Result<Vec<u8>, Refusal> {
    let held = match path == Path::new("-") {
        true => Room::new().hold(io::stdin()),
        false => Room::new().hold(fs::File::open(path)?),
    };
    Ok(held?.0)
}

impl fmt::Display for Redaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", safe_line(&text));
        let kinds = self.kinds.iter().map(|(kind, places)| format!("{kind} ({places})"));
        let (kinds, files) = (kinds.collect::<Vec<_>>().join(", "), counted(self.files, "file"));
        line(match self.kinds.values().sum::<usize>() {
            0 => format!("Redacted nothing in {files}"),
            places => format!("Redacted {} in {files}: {kinds}", counted(places, "place")),
        })?;
        for (path, places) in &self.changed {
            line(format!("Changed  {path}: {}", counted(*places, "place")))?;
        }
        for error in &self.left_out {
            line(format!("Left out {error}; {}", error.advice))?;
        }
        line("Redaction is a best effort. Read the copy before you share it.".to_owned())
    }
}
