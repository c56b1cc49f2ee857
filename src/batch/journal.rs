//! What a batch folder remembers between runs: a line for each file looked at and report written.
//!
//! It is only a cache. A line that cannot be read, such as one cut short by a kill, only means that
//! its work is done again.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::index::Row;
use super::survey::{self, Survey};
use crate::output::names::JOURNAL;
use crate::output::{self, OutputError};
use crate::privacy::Secrets;

/// A finished job.
#[derive(Serialize, Deserialize)]
pub(super) struct Done {
    pub folder: String,
    pub key: u64,
    pub files: Vec<String>,
    pub row: Row,
}

impl Done {
    pub(super) fn is_on_disk(&self, batch: &Path) -> bool {
        let folder = batch.join(&self.folder);
        self.files.iter().all(|name| folder.join(name).is_file())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<S, F, D> {
    Survey(S),
    /// A report's folder that is ours, whatever it holds at the moment.
    Begun(F),
    Done(D),
}

#[derive(Default)]
pub(super) struct Earlier {
    pub surveys: HashMap<String, Survey>,
    /// By report folder.
    pub reports: BTreeMap<String, Option<Done>>,
}

pub(super) struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    pub(super) fn load(folder: &Path) -> Earlier {
        let mut earlier = Earlier::default();
        let lines = File::open(folder.join(JOURNAL))
            .into_iter()
            .flat_map(|file| BufReader::new(file).split(b'\n'));
        for line in lines.map_while(Result::ok) {
            match serde_json::from_slice::<Line<Survey, String, Done>>(&line) {
                Ok(Line::Survey(survey)) => {
                    drop(earlier.surveys.insert(survey.path.clone(), survey))
                }
                Ok(Line::Begun(folder)) => drop(earlier.reports.insert(folder, None)),
                Ok(Line::Done(done)) => {
                    drop(earlier.reports.insert(done.folder.clone(), Some(done)))
                }
                Err(_) => {}
            }
        }
        earlier
    }

    /// Replaces the journal by one that holds just this, and opens it for more.
    pub(super) fn begin<'a>(
        folder: &Path,
        files: &'a [survey::File],
        done: &'a [Done],
        begun: impl Iterator<Item = &'a String>,
    ) -> Result<Self, OutputError> {
        // A file with a secret in its name is looked at again each time.
        let is_harmless = |file: &&survey::File| {
            let text = serde_json::to_string(&file.survey).unwrap_or_default();
            Secrets::default().learn_text(&text).is_empty()
        };
        let surveys = files.iter().filter(is_harmless).map(|file| Line::Survey(&file.survey));
        let mut lines = surveys.chain(done.iter().map(Line::Done)).chain(begun.map(Line::Begun));
        output::replace(folder, JOURNAL, |out| {
            lines.try_for_each(|line| out.write_all(&text_of(&line)?))
        })?;
        let path = folder.join(JOURNAL);
        match OpenOptions::new().append(true).open(&path) {
            Ok(file) => Ok(Self { file, path }),
            Err(error) => Err(OutputError::Io(path, error)),
        }
    }

    /// Claims a report's folder, before anything is written into it.
    pub(super) fn claim(&self, report: &String) -> Result<(), OutputError> {
        self.append(&Line::Begun(report))
    }

    pub(super) fn record(&self, done: &Done) -> Result<(), OutputError> {
        self.append(&Line::Done(done))
    }

    /// One write to a file in append mode, so the lines of several threads do not mix.
    fn append(&self, line: &Line<&Survey, &String, &Done>) -> Result<(), OutputError> {
        let written = text_of(line).and_then(|line| (&self.file).write_all(&line));
        written.map_err(OutputError::at(&self.path))
    }
}

fn text_of(line: &Line<&Survey, &String, &Done>) -> io::Result<Vec<u8>> {
    let mut text = serde_json::to_vec(line)?;
    text.push(b'\n');
    Ok(text)
}
