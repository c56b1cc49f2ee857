//! The index of a batch: its rows, and the files that show them.

mod breakdown;
mod csv;
mod difference;
mod good_rows;
mod groups;
mod label_check;
mod merge;
mod page;
mod pass_rate;
mod relabel;
mod row;
mod succession;
mod summary;
mod totals;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

pub(super) use self::breakdown::Question;
pub use self::breakdown::UnknownChoice;
pub use self::groups::Groups;
use self::label_check::LabelCheck;
pub(crate) use self::row::Row;
use self::row::RowVerdict;
use super::labels::Unused;
use crate::error::{InputError, Refusal};
use crate::input;
use crate::json::Peek;
use crate::model::{InputPaths, Severity, Verdict};
use crate::output::names::{CSV, GROUPS, INDEX_PAGE, ROWS};
use crate::output::{self, Lock, OutputError};
use crate::privacy::{Scrubber, Secrets};
use crate::wire::write_json;

const FILES: [&str; 4] = [GROUPS, ROWS, CSV, INDEX_PAGE];

/// A row for each recording of one or more batches, sorted by path.
#[derive(Clone, Debug)]
pub struct Index {
    rows: Vec<Row>,
    passed_over: usize,
    gaps: Vec<String>,
    /// Whether its page, which is made for sharing, hides people.
    pub(super) is_masked: bool,
    /// The files that it was read from.
    given: InputPaths,
    /// The folders of those files, which may have the reports.
    folders: BTreeSet<PathBuf>,
    pub(super) unused: Unused,
    pub(super) question: Option<Question>,
}

impl Index {
    pub(super) fn new(rows: Vec<Row>, passed_over: usize) -> Self {
        Self {
            rows,
            passed_over,
            gaps: Vec::new(),
            is_masked: true,
            given: InputPaths::default(),
            folders: BTreeSet::new(),
            unused: Unused::default(),
            question: None,
        }
    }

    /// Merges the indexes at `paths`, each an `index.jsonl` or the folder that holds it.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self, InputError> {
        let (mut rows, mut given) = (Vec::new(), InputPaths::default());
        for path in paths.iter().map(AsRef::as_ref) {
            let path = if path.is_dir() { path.join(ROWS) } else { path.to_owned() };
            read_rows(&path, &mut rows).map_err(|refusal| refusal.at(&input::shown(&path)))?;
            given.add(&path);
        }
        rows.sort_by(|a, b| {
            (&a.path, &a.fingerprint, a.bytes).cmp(&(&b.path, &b.fingerprint, b.bytes))
        });
        rows.dedup();
        let gaps = super::shard::gaps(rows.iter().filter_map(|row| row.shard));
        if gaps.is_empty() {
            rows.iter_mut().for_each(|row| row.shard = None);
            rows.dedup();
        }
        let folders = given.0.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        Ok(Self { gaps, given, folders, ..Self::new(rows, 0) })
    }

    /// Has its [`Groups`] set the values of a label or an index key side by side. With a `baseline`,
    /// they also list the groups that are new or more frequent than with that value.
    pub fn by(mut self, key: &str, baseline: Option<&str>) -> Result<Self, UnknownChoice> {
        self.question =
            Some(Question::new(key, baseline, self.rows.iter().map(|row| &row.labels))?);
        self.check_baseline().map(|()| self)
    }

    /// Fails if a baseline was chosen that none of its recordings has.
    pub fn check_baseline(&self) -> Result<(), UnknownChoice> {
        self.question.iter().try_for_each(|question| question.check_rows(&self.rows))
    }

    /// Sentences on labels without a recording, recordings without a label, and runs that could not
    /// be compared.
    pub fn label_warnings(&self) -> Vec<String> {
        self.label_check().iter().flat_map(LabelCheck::sentences).collect()
    }

    fn label_check(&self) -> Option<LabelCheck<'_>> {
        LabelCheck::new(&self.rows, &self.unused, !self.gaps.is_empty())
    }

    /// A sentence for each sharded batch of which [`Index::read`] was not given every shard.
    pub fn gaps(&self) -> &[String] {
        &self.gaps
    }

    /// How many rows it has.
    pub fn recordings(&self) -> usize {
        self.rows.len()
    }

    /// How many files of its batch were no recordings, such as images.
    pub fn passed_over(&self) -> usize {
        self.passed_over
    }

    /// The path and the problem of each recording that could not be read, or not all of it.
    pub fn errors(&self) -> impl Iterator<Item = (&str, &str)> {
        self.rows.iter().filter_map(|row| Some((row.path.as_str(), row.error.as_deref()?)))
    }

    /// False if it has nothing but unreadable rows.
    pub fn is_anything_read(&self) -> bool {
        self.rows.iter().any(|row| row.verdict != RowVerdict::Unreadable)
    }

    /// Whether bytes of some recording were lost or changed.
    pub fn is_damaged(&self) -> bool {
        self.rows.iter().any(|row| row.damaged)
    }

    /// The gravest of its verdicts, as they would be without the known issues.
    pub fn new_verdict(&self) -> Verdict {
        match self.rows.iter().filter_map(|row| row.new_severity).max() {
            Some(Severity::Error) => Verdict::Failed,
            Some(Severity::Warning) => Verdict::Suspect,
            _ if self.rows.iter().any(|row| row.verdict == RowVerdict::Empty) => Verdict::Empty,
            _ => Verdict::Ok,
        }
    }

    /// Groups its failures.
    pub fn groups(&self) -> Groups<'_> {
        Groups::new(self)
    }

    /// Writes `index.jsonl`, `index.csv`, `index.html` and `groups.json`, each whole or not at all.
    pub fn write_to(&self, folder: &Path) -> Result<(), OutputError> {
        let _lock = Lock::acquire(folder)?;
        Self::check_folder(folder)?;
        self.given.check(folder, || FILES.into_iter().filter(|it| folder.join(it).exists()))?;
        self.write_locked(folder)
    }

    pub(super) fn write_locked(&self, folder: &Path) -> Result<(), OutputError> {
        let groups = self.groups();
        let rows = |out: &mut dyn Write| {
            self.rows.iter().try_for_each(|row| {
                serde_json::to_writer(&mut *out, row).map(|()| writeln!(out))?
            })
        };
        output::replace(folder, GROUPS, |out| write_json(&groups, out))?;
        output::replace(folder, ROWS, rows)?;
        output::replace(folder, CSV, |out| csv::write(&self.rows, out))?;
        let shared = self.is_masked.then(|| self.for_sharing());
        let groups = shared.as_ref().map_or(groups, Self::groups);
        output::replace(folder, INDEX_PAGE, |out| page::write(&groups, out))
    }

    fn for_sharing(&self) -> Self {
        let mut scrubber = Scrubber::for_people(Secrets::default());
        let rows = self.rows.iter().map(|row| row.scrubbed(&mut scrubber)).collect();
        Self {
            gaps: self.gaps.clone(),
            unused: self.unused.scrubbed(&mut scrubber),
            question: self.question.as_ref().map(|it| it.scrubbed(&mut scrubber)),
            ..Self::new(rows, self.passed_over)
        }
    }

    pub(super) fn check_folder(folder: &Path) -> Result<(), OutputError> {
        match FILES.into_iter().map(|name| folder.join(name)).find(|path| path.exists()) {
            Some(taken) if !output::is_batch_folder(folder) => Err(OutputError::Foreign(taken)),
            _ => Ok(()),
        }
    }
}

fn read_rows(path: &Path, rows: &mut Vec<Row>) -> Result<(), Refusal> {
    let text = BufReader::new(input::decoded(std::fs::File::open(path)?));
    for (line, number) in text.split(b'\n').zip(1..) {
        let line = line?;
        let format =
            Peek::new(&line).get("format").str().filter(|it| it.starts_with("turnscribe.index."));
        if let Some(newer) = format.filter(|format| *format != row::FORMAT) {
            return Err(Refusal::newer(newer));
        } else if !line.trim_ascii().is_empty() {
            let advice = "pass the index.jsonl that `turnscribe batch` wrote, or its folder";
            let refuse = |_| Refusal::new(format!("line {number} is no row of an index"), advice);
            rows.push(serde_json::from_slice(&line).map_err(refuse)?);
        }
    }
    Ok(())
}
