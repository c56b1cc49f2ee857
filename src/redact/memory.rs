//! Cleans files that are held in memory, such as the captures of a replay.

use std::sync::atomic::AtomicBool;

use super::pack::Packing;
use super::pass::Pass;
use super::unpack::Input;
use crate::input::Shared;
use crate::privacy::{Scrubber, Secrets};

/// Cleans each file, and returns every secret met. A file that cannot be cleaned is emptied.
pub(crate) fn clean_in_memory(files: &mut [&mut Vec<u8>], scrubber: Scrubber) -> Secrets {
    let hold = |file: &mut &mut Vec<u8>| Input::File(Shared::memory(std::mem::take(file)));
    let (inputs, stop): (Vec<_>, _) =
        (files.iter_mut().map(hold).collect(), AtomicBool::new(false));
    let mut pass = Pass::first(scrubber, &stop);
    // Each file gets its own folder name, so that none is mistaken for the continuation of another.
    let path = |position: usize| format!("{position}/file");
    for (position, input) in inputs.iter().enumerate() {
        let _ = pass.copy(input, &path(position), Packing::default(), &mut std::io::sink());
    }
    pass.start_again(std::env::temp_dir());
    for (position, (input, file)) in inputs.iter().zip(files).enumerate() {
        if pass.copy(input, &path(position), Packing::default(), file).is_err() {
            file.clear();
        }
    }
    pass.scrubber.into_secrets()
}
