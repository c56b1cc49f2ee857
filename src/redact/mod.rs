//! A cleaned copy of a recording, in the recording's own format.
//!
//! The input is streamed twice. The first pass only meets the secrets, so that the second can
//! replace each one in every file, also where nothing gives it away.

mod ledger;
mod memory;
mod pack;
mod pass;
mod seams;
mod stream;
mod target;
mod unpack;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

pub(crate) use self::memory::clean_in_memory;
use self::pack::Packing;
use self::pass::Pass;
use self::target::Target;
use self::unpack::Input;
use crate::error::{InputError, Refusal};
use crate::input::shown;
use crate::privacy::{Scrubber, Secrets};
use crate::view::safe_line;
use crate::words::counted;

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
    /// The copy cannot or must not go there, for the reason given.
    #[error("will not write to {}: {}", .0.display(), .1)]
    Refused(PathBuf, &'static str),
    /// The system refused.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// [`redact_until`] was told to stop.
    #[error("it was interrupted, and no copy was written")]
    Stopped,
}

/// Why one file was not copied. Only a refusal leaves the others to go on.
enum Failure {
    Refused(Refusal),
    Write(io::Error),
    Stopped,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}

/// Copies a file, archive or folder to `output`, without its likely secrets, e-mail addresses and
/// home-folder names, and the values of `keys`. A path of `-` is standard input or output.
///
/// An `output` that is named like an archive, such as `send.zip`, becomes that archive.
///
/// This is a best effort: it knows common kinds of secret, not all of them.
pub fn redact(input: &Path, output: &Path, keys: &[String]) -> Result<Redaction, RedactError> {
    redact_until(input, output, keys, &AtomicBool::new(false))
}

/// As [`redact`], but once `stop` is set it clears away what it has written and gives up.
pub fn redact_until(
    input: &Path,
    output: &Path,
    keys: &[String],
    stop: &AtomicBool,
) -> Result<Redaction, RedactError> {
    let target = Target::new(input, output)?;
    let mut pass = Pass::first(Scrubber::for_sharing(Secrets::with_names(keys)), stop);
    let copied = Input::open(input).map_err(Failure::from).and_then(|source| {
        let path = shown(input);
        pass.copy(&source, &path, Packing::default(), &mut io::sink())?;
        if pass.summary.files > 0 {
            pass.start_again(target.spool_folder()?);
            write(&mut pass, &source, &path, &target)?;
        }
        Ok(())
    });
    match copied {
        Ok(()) => {}
        Err(Failure::Refused(refusal)) => {
            pass.summary = Redaction::default();
            pass.leave_out(&shown(input), refusal);
        }
        Err(Failure::Write(error)) => return Err(RedactError::Io(output.into(), error)),
        Err(Failure::Stopped) => return Err(RedactError::Stopped),
    }
    Ok(pass.into_summary())
}

fn write(pass: &mut Pass, source: &Input, path: &str, target: &Target) -> Result<(), Failure> {
    match (target, source) {
        (Target::Folder(place), Input::Folder(folder)) => {
            let cleaned = pass.folder(folder, path)?;
            target::write_folder(place, cleaned, pass.stop)
        }
        _ => {
            target.write_file(|packing, out: &mut dyn Write| pass.copy(source, path, packing, out))
        }
    }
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
