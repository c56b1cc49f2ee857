//! Adds the files of its sub-agents to a session that was named without its folder.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::Reader;
use super::gather::File;
use crate::dialect::SubAgentFiles;
use crate::input;

/// What searches have learnt, so that many sessions of one folder list it once.
#[derive(Default)]
pub(crate) struct SubAgentIndex {
    /// The files in each folder, down to a depth.
    folders: Memo<(String, usize), PathBuf>,
    /// The keys that each file's ties want.
    wants: Memo<PathBuf, String>,
}

type Memo<Key, Item> = Mutex<HashMap<Key, Arc<[Item]>>>;

/// The lock is not held during `make`, which may run on the thread pool.
fn recall<Key: Eq + Hash, Item>(
    memo: &Memo<Key, Item>,
    key: Key,
    make: impl FnOnce() -> Vec<Item>,
) -> Arc<[Item]> {
    let lock = || memo.lock().unwrap_or_else(PoisonError::into_inner);
    let known = lock().get(&key).cloned();
    known.unwrap_or_else(|| {
        let made = make().into();
        lock().entry(key).or_insert(made).clone()
    })
}

pub(super) struct SubAgentSearch<'a> {
    reader: &'a Reader,
    index: &'a SubAgentIndex,
    /// The files that are read already, as they were listed.
    listed: &'a HashSet<PathBuf>,
    /// Their real paths, and those of the files found since. Most searches never need them.
    taken: Option<HashSet<PathBuf>>,
}

impl<'a> SubAgentSearch<'a> {
    pub(super) fn new(
        reader: &'a Reader,
        index: &'a SubAgentIndex,
        listed: &'a HashSet<PathBuf>,
    ) -> Self {
        Self { reader, index, listed, taken: None }
    }

    /// Reads the files that belong to `files`, and to those in turn, and returns their paths.
    pub(super) fn complete(
        &mut self,
        files: &mut Vec<File>,
        open: impl Fn(&Path) -> File + Sync,
    ) -> Vec<PathBuf> {
        let (mut added, mut searched) = (Vec::new(), 0);
        while searched < files.len() {
            let wanted = files[searched..].iter().flat_map(|file| {
                file.own_recordings().flat_map(|it| it.sub_agent_files(&file.name))
            });
            let found: Vec<_> = wanted.flat_map(|wanted| self.find(&wanted)).collect();
            searched = files.len();
            files.par_extend(found.par_iter().map(|path| open(path)));
            added.extend(found);
        }
        added
    }

    fn find(&mut self, wanted: &SubAgentFiles) -> Vec<PathBuf> {
        let SubAgentFiles { folder, depth, name_parts, tie } = wanted;
        let list = || input::files_below(folder, *depth);
        let below = recall(&self.index.folders, (folder.clone(), *depth), list);
        let has_name = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name_parts.iter().all(|part| name.contains(part))
        };
        let mut found: Vec<_> = below.iter().filter(has_name).cloned().collect();
        found.retain(|path| {
            !self.listed.contains(path)
                && tie.as_ref().is_none_or(|tie| self.wants(path).contains(tie))
                && self.take(path)
        });
        found
    }

    fn wants(&self, path: &Path) -> Arc<[String]> {
        recall(&self.index.wants, path.to_owned(), || {
            let name = input::shown(path);
            let ties = |path: &_, text: &mut dyn Read| self.reader.ties(path, text);
            let (_, opened) = input::open(path, &name, self.reader.settings.max_bytes, &ties);
            let streams = opened.into_iter().flat_map(|opened| opened.streams);
            streams
                .filter_map(|(_, ties)| ties)
                .flat_map(|ties| ties.wants(&name).collect::<Vec<_>>())
                .collect()
        })
    }

    /// False if the file is read already, under any spelling of its path.
    fn take(&mut self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let taken =
            self.taken.get_or_insert_with(|| self.listed.iter().map(|it| real(it)).collect());
        taken.insert(real(path))
    }
}
