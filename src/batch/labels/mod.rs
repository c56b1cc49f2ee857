//! What the user knows of each recording: whether it passed, its task, its model and the like.

mod csv;
mod entries;
mod json;
mod paths;
mod set;
mod tasks;

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(super) use self::paths::{Fit, Names, fit};
pub(super) use self::set::{LabelSet, PASSED, TASK};
pub(super) use self::tasks::tasks;
use crate::error::{InputError, Refusal};
use crate::input;
use crate::model::InputPaths;
use crate::privacy::Scrubber;

/// The labels of recordings, by their paths.
///
/// The labels `passed` and `task` have a meaning, and all others are free.
///
/// ```
/// use turnscribe::{Batch, Labels, Reader};
///
/// let folder = tempfile::tempdir()?;
/// let file = folder.path().join("labels.csv");
/// std::fs::write(&file, "path,model,passed\nhealthy.json,large,yes\nrate-limited.zip,small,no\n")?;
///
/// let batch = Batch::new(Reader::new()).labels(Labels::read(&file)?).by("model", None)?;
/// let index = batch.run(&["samples/agentfootprint"], &folder.path().join("out"), |_| {})?;
/// assert_eq!(serde_json::to_value(index.groups())?["by"][0]["value"], "small");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// Sorted by path, with each path once.
    entries: Vec<(String, LabelSet)>,
    /// The last part of the path that they were read from, which may be a link.
    name: OsString,
    /// The file, which is no recording and which no output may replace.
    pub(super) given: InputPaths,
}

/// The paths in a labels file that no recording took its labels from.
#[derive(Clone, Debug, Default)]
pub(super) struct Unused {
    pub unmatched: Vec<String>,
    /// Each fits several recordings, or a recording that another path fits as well.
    pub ambiguous: Vec<String>,
}

impl Labels {
    /// Reads a JSON object from path to an object of labels, or a CSV with a `path` column.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let path = path.as_ref();
        let entries = text_of(path).and_then(|text| parse(&text));
        let entries = entries.map_err(|refusal| refusal.at(&input::shown(path)))?;
        let mut given = InputPaths::default();
        given.add(path);
        Ok(Self { entries, name: path.file_name().unwrap_or_default().to_owned(), given })
    }

    pub(super) fn sets(&self) -> impl Iterator<Item = &LabelSet> {
        self.entries.iter().map(|(_, set)| set)
    }

    /// Whether they were read from the file at `path`.
    pub(super) fn are_from(&self, path: &Path) -> bool {
        // Few files have the same name, so few need their real path looked up.
        path.file_name() == Some(&self.name)
            && path.canonicalize().is_ok_and(|it| self.given.0.contains(&it))
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(path, _)| path.as_str())
    }

    /// The labels of each recording, given what [`fit`] made of [`Self::paths`].
    ///
    /// The whole file is scrubbed in its own order, so that a value has the same placeholder in
    /// every shard.
    pub(super) fn hand_out(
        &self,
        fits: &[Fit],
        recordings: usize,
        scrubber: &mut Scrubber,
    ) -> (Vec<LabelSet>, Unused) {
        let (mut sets, mut unused) = (vec![LabelSet::default(); recordings], Unused::default());
        for ((path, set), fit) in self.entries.iter().zip(fits) {
            let set = set.scrubbed(scrubber);
            match *fit {
                Fit::One(recording) => sets[recording] = set,
                Fit::None => unused.unmatched.push(path.clone()),
                Fit::Ambiguous => unused.ambiguous.push(path.clone()),
            }
        }
        (sets, unused.scrubbed(scrubber))
    }
}

impl Unused {
    pub(super) fn scrubbed(&self, scrubber: &mut Scrubber) -> Self {
        let [unmatched, ambiguous] = [&self.unmatched, &self.ambiguous]
            .map(|paths| paths.iter().map(|path| scrubber.relative_path(path)).collect());
        Self { unmatched, ambiguous }
    }
}

fn text_of(path: &Path) -> Result<String, Refusal> {
    let mut bytes = Vec::new();
    input::decoded(File::open(path)?).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = entries::line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        let advice = "save it as UTF-8, which a spreadsheet calls \"CSV UTF-8\"";
        Refusal::new(format!("line {line} is not UTF-8 text"), advice)
    })
}

fn parse(text: &str) -> Result<Vec<(String, LabelSet)>, Refusal> {
    let is_json = text.trim_start().starts_with(['{', '[']);
    entries::collect(text, if is_json { json::entries(text)? } else { csv::entries(text)? })
}
