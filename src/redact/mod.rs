//! A cleaned copy of a recording, in the recording's own format.
//!
//! The input is streamed twice. The first pass only collects the secrets, so that the second can
//! replace each one in every file, even where it occurs without context.

mod cross_references;
mod error;
mod memory;
mod pack;
mod pass;
mod sources;
mod split_secrets;
mod stream;
mod summary;
mod target;
mod unpack;

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use self::error::Failure;
pub use self::error::RedactError;
pub(crate) use self::memory::clean_in_memory;
use self::pack::Packing;
use self::pass::Pass;
use self::sources::Sources;
pub use self::summary::Redaction;
use self::target::Target;
use self::unpack::Input;
use crate::input::shown;
use crate::privacy::{Scrubber, Secrets};

/// Copies a file, archive or folder to `output`, without its likely secrets, e-mail addresses and
/// home-folder names, and the values of `keys`. A path of `-` is standard input or output.
///
/// An `output` that is named like an archive, such as `send.zip`, becomes that archive. A session's
/// companions, such as the files of its sub-agents, go with it into an archive or a folder.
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
    redact_all(&[input], output, keys, stop)
}

/// As [`redact_until`], for several files or folders, in which one secret gets one placeholder.
///
/// The copy is a folder or an archive, which has them by their paths from the folder that they share.
pub fn redact_all(
    inputs: &[impl AsRef<Path>],
    output: &Path,
    keys: &[String],
    stop: &AtomicBool,
) -> Result<Redaction, RedactError> {
    let inputs: Vec<_> = inputs.iter().map(AsRef::as_ref).collect();
    let (sources, left_behind) = Sources::of(&inputs, output)
        .map_err(|reason| RedactError::Refused(output.into(), reason))?;
    let (target, path) = (Target::new(&sources, output)?, shown(sources.root()));
    let mut pass = Pass::first(Scrubber::for_sharing(Secrets::with_names(keys)), stop);
    let copied = Input::open(&sources).map_err(Failure::from).and_then(|source| {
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
            pass.leave_out(&path, refusal);
        }
        Err(Failure::Write(error)) => return Err(RedactError::Io(output.into(), error)),
        Err(Failure::Stopped) => return Err(RedactError::Stopped),
    }
    Ok(Redaction { companions_left_behind: left_behind.len(), ..pass.into_summary() })
}

fn write(pass: &mut Pass, source: &Input, path: &str, target: &Target) -> Result<(), Failure> {
    match (target, source) {
        (Target::Folder(place), Input::Tree(tree)) => {
            let cleaned = pass.tree(tree, path)?;
            target::write_folder(place, cleaned, pass.stop)
        }
        _ => {
            target.write_file(|packing, out: &mut dyn Write| pass.copy(source, path, packing, out))
        }
    }
}
