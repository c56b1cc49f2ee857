//! A first look at each file: whether it is a recording, part of one, or an archive of several.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::progress::Progress;
use super::sets::{Member, sets};
use crate::analysis::stable_hash;
use crate::homes::{self, Glance};
use crate::input;
use crate::read::Reader;

pub(super) struct File {
    pub location: PathBuf,
    pub is_named: bool,
    pub survey: Survey,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Survey {
    pub path: String,
    /// Changes when the file, the version or the way of reading does.
    pub stamp: u64,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Content {
    /// One stream of text, which may belong with other files.
    Loose(Member),
    /// An archive of one recording, or a file that has only an error to give.
    Whole,
    /// An archive that counts as a folder, and what is wrong with it.
    Split { members: Vec<Member>, damage: Vec<String> },
}

pub(super) fn survey(
    files: Vec<(PathBuf, bool)>,
    reader: &Reader,
    settings: u64,
    earlier: &mut HashMap<String, Survey>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Vec<File> {
    let files: Vec<_> =
        files.into_iter().map(|file| (earlier.remove(&input::shown(&file.0)), file)).collect();
    let look = |(known, (location, is_named)): (Option<Survey>, (PathBuf, bool))| {
        let (path, stamp) = (input::shown(&location), stamp(&location, settings));
        let known = known.filter(|known| known.stamp == stamp);
        let survey = known.unwrap_or_else(|| Survey {
            content: content(&location, &path, reader),
            path,
            stamp,
        });
        progress(Progress::Step);
        File { location, is_named, survey }
    };
    files.into_par_iter().with_max_len(16).map(look).collect()
}

fn stamp(file: &Path, settings: u64) -> u64 {
    let facts = file.metadata().ok().map(|metadata| {
        // Unlike the modification time, this cannot be set back.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = ();
        (metadata.len(), metadata.modified().ok(), changed)
    });
    stable_hash(&format!("{settings} {facts:?}"))
}

fn content(location: &Path, path: &str, reader: &Reader) -> Content {
    // A pipe can be read only once, and what could not be listed has only an error to give.
    if !location.is_file() {
        return Content::Whole;
    }
    let look = |is_thorough: bool| {
        let visit = |path: &Arc<str>, text: &mut dyn Read| {
            let mut text = text.take(u64::MAX);
            let ties = reader.ties(path, &mut text);
            if is_thorough {
                let _ = std::io::copy(&mut text, &mut std::io::sink());
            }
            let dialect = ties.as_ref().map(|ties| ties.dialect);
            (ties, Glance { dialect, is_empty: text.limit() == u64::MAX })
        };
        let mut opened = input::open(location, path, reader.settings.max_bytes, &visit).1.ok()?;
        homes::sift_archive(path, &mut opened, |(_, glance)| *glance);
        let member = |(path, (ties, _)): (Arc<str>, _)| Member { path: path.to_string(), ties };
        Some((opened.streams.into_iter().map(member).collect::<Vec<_>>(), opened.log.warnings))
    };
    let Some((mut members, damage)) = look(false) else { return Content::Whole };
    let sets = sets(&members.iter().collect::<Vec<_>>());
    // An entry that cannot be unpacked may be another recording, so it must not hide in an `ok` row.
    if sets.iter().filter(|set| set.is_recording).count() > 1
        || damage.iter().any(|warning| input::is_of_lacked_method(warning))
    {
        // Its recordings are read one by one later, so this is when its checksums are checked.
        return look(true)
            .map_or(Content::Whole, |(members, damage)| Content::Split { members, damage });
    }
    match members.pop() {
        Some(only) if members.is_empty() && only.path == path && damage.is_empty() => {
            Content::Loose(only)
        }
        _ => Content::Whole,
    }
}
