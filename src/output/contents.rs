//! Which files in a folder turnscribe wrote. Only those may be replaced, or skipped as inputs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use self::names::*;
use crate::json::Peek;
use crate::wire::manifest::ManifestV1;

pub(crate) mod names {
    pub(crate) const MANIFEST: &str = "manifest.json";
    pub(crate) const CONVERSATION: &str = "conversation.json";
    pub(crate) const ANALYSIS: &str = "analysis.json";
    pub(crate) const HTML: &str = "report.html";
    pub(crate) const MARKDOWN: &str = "report.md";
    pub(crate) const JUNIT: &str = "junit.xml";
    pub(crate) const ATIF: &str = "atif/";

    pub(crate) const TURN_RESULTS: &str = "turn-results.json";
    pub(crate) const CAPTURES: &str = "captures/";
    pub(crate) const EARLIER_REPLAYS: &str = "replays/";

    pub(crate) const ROWS: &str = "index.jsonl";
    pub(crate) const GROUPS: &str = "groups.json";
    pub(crate) const CSV: &str = "index.csv";
    pub(crate) const INDEX_PAGE: &str = "index.html";
    pub(crate) const JOURNAL: &str = ".turnscribe-batch.jsonl";
    pub(crate) const REPORTS: &str = "reports/";
}

/// The files that a folder's manifest lists.
#[derive(Default)]
pub(super) struct Contents {
    /// These can be made again from the recordings.
    pub report: BTreeSet<String>,
    /// A replay's output, which came from a live agent and cannot be made again.
    pub live: BTreeSet<String>,
    pub is_scrubbed: bool,
}

impl Contents {
    pub(super) fn of(folder: &Path) -> Self {
        let manifest = ManifestV1::parse(&read_file(&folder.join(MANIFEST)));
        // An unpacked bug bundle is someone's recording, which cannot be made again here.
        let Some(manifest) = manifest.filter(|it| !it.is_packed()) else { return Self::default() };
        // A manifest is untrusted, so only names that turnscribe could have written are accepted.
        let listed = manifest.file_names().cloned().chain([MANIFEST.to_owned()]);
        let (mut live, mut report): (BTreeSet<_>, BTreeSet<_>) =
            listed.filter(|name| stays_inside(folder, name)).partition(|name| is_live(name));
        live.retain(|name| folder.join(name).is_file());
        report.retain(|name| is_of_report(name));
        Self { report, live, is_scrubbed: manifest.is_scrubbed() }
    }

    fn into_names(self) -> impl Iterator<Item = String> {
        self.report.into_iter().chain(self.live)
    }
}

fn is_of_report(name: &str) -> bool {
    [MANIFEST, CONVERSATION, ANALYSIS, HTML, MARKDOWN, JUNIT].contains(&name)
        || name.starts_with(ATIF)
}

pub(super) fn is_live(name: &str) -> bool {
    name == TURN_RESULTS || name.starts_with(CAPTURES) || name.starts_with(EARLIER_REPLAYS)
}

pub(super) fn stays_inside(folder: &Path, name: &str) -> bool {
    let mut folders =
        Path::new(name).ancestors().skip(1).filter(|part| !part.as_os_str().is_empty());
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        && !folders.any(|part| folder.join(part).is_symlink())
}

/// Empty unless it is a regular file, as a pipe would block.
fn read_file(path: &Path) -> Vec<u8> {
    path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default()
}

/// The journal and the groups are written first, so either marks the index files as ours.
pub(crate) fn is_batch_folder(folder: &Path) -> bool {
    let has_our_groups = || {
        let groups = read_file(&folder.join(GROUPS));
        Peek::new(&groups).get("format").str().is_some_and(|it| it.starts_with("turnscribe.groups"))
    };
    folder.join(JOURNAL).exists() || has_our_groups()
}

/// The index and the reports of a batch in `folder`, by their paths from there.
pub(crate) fn batch_files(folder: &Path) -> Vec<PathBuf> {
    if !is_batch_folder(folder) {
        return Vec::new();
    }
    let mut files = Vec::from([ROWS, GROUPS, CSV, INDEX_PAGE, JOURNAL].map(PathBuf::from));
    for entry in WalkDir::new(folder.join(REPORTS)).into_iter().flatten() {
        if entry.file_type().is_dir() {
            let below = Path::new(REPORTS).join(entry.relative_path());
            files.extend(Contents::of(entry.path()).into_names().map(|name| below.join(name)));
        }
    }
    files
}

/// All that any command wrote into `folder`, by its path from there.
pub(crate) fn written_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    Contents::of(folder).into_names().map(PathBuf::from).chain(batch_files(folder))
}
