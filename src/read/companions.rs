//! Finds the files that belong with a recording that was named without its folder.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Reader;
use super::gather::File;
use super::sub_agents::{SubAgentIndex, SubAgentSearch};
use crate::dialect::{DIALECTS, TRANSCRIPT};
use crate::input;

impl Reader {
    /// The files of its sub-agents, and those that its agent keeps beside any of these.
    pub(crate) fn companions(&self, recording: &Path, index: &SubAgentIndex) -> Vec<PathBuf> {
        // Reading holds the conversation in memory, which is spared where the first record has no ties.
        if !recording.is_file() || !self.is_tied(recording) {
            return Vec::new();
        }
        let (mut files, named) =
            (vec![self.open(recording)], HashSet::from([recording.to_owned()]));
        let mut found =
            SubAgentSearch::new(self, index, &named).complete(&mut files, |path| self.open(path));
        found.extend(files.iter().flat_map(files_beside));
        found.extend(long_results(recording));
        found.sort();
        found.dedup();
        found
    }

    fn is_tied(&self, file: &Path) -> bool {
        let name = input::shown(file);
        let visit = |path: &Arc<str>, text: &mut dyn Read| {
            **path == name && self.ties(path, text).is_some_and(|ties| !ties.is_empty())
        };
        let (_, opened) = input::open(file, &name, self.settings.max_bytes, &visit);
        opened.is_ok_and(|opened| opened.streams.iter().any(|(_, is_tied)| *is_tied))
    }
}

/// Claude Code keeps only the start of a long result in `ID.jsonl`, and all of it in `ID/tool-results/`.
fn long_results(session: &Path) -> Vec<PathBuf> {
    let folder = session.with_extension("").join("tool-results");
    if folder.is_symlink() { Vec::new() } else { input::files_below(&input::shown(&folder), 1) }
}

/// A recording must not be able to draw in just any file. So no path or link is followed, and neither
/// is the list in a report's manifest.
fn files_beside(file: &File) -> impl Iterator<Item = PathBuf> {
    let recordings = file.own_recordings().filter(|it| DIALECTS[it.dialect].name() != TRANSCRIPT);
    let names = recordings.flat_map(|it| &it.companions).filter(|name| !name.contains(['/', '\\']));
    let paths = names.map(|name| Path::new(&file.name).with_file_name(name));
    paths.filter(|path| path.symlink_metadata().is_ok_and(|found| found.is_file()))
}
