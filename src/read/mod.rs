//! Turns inputs into a [`Report`]: gather the files, assemble their threads, walk, analyse.

mod assemble;
mod companions;
mod copies;
mod gather;
#[cfg(test)]
mod properties;
mod report;
mod silent;
mod spooling;
mod sub_agents;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use self::gather::File;
use self::gather::{Gathered, gather};
pub(crate) use self::spooling::SpoolSettings;
use self::spooling::Spooling;
pub(crate) use self::sub_agents::SubAgentIndex;
use self::sub_agents::SubAgentSearch;
use crate::analysis::{GoodRuns, Knowledge, KnownIssues, Prices};
use crate::dialect::{self, DIALECTS, Reading, Ties};
use crate::frame::{Settings, Source};
use crate::homes;
use crate::input::{self, Opened};
use crate::log::Log;
use crate::model::Report;
use crate::place::split_path;
use crate::view::cost;
use crate::words::counted;

/// Reads recordings into a [`Report`].
///
/// The work is spread over rayon's current thread pool, and the result does not depend on its size.
///
/// ```
/// let report = turnscribe::Reader::new().read(["samples/agentfootprint/rate-limited.zip"]);
/// assert_eq!(report.verdict(), turnscribe::Verdict::Failed);
/// assert_eq!(report.cause().unwrap().rule, "turn-failed");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reader {
    pub(crate) settings: Settings,
    dialect: Option<String>,
    skipped_folder: Option<PathBuf>,
    pub(crate) shows_secrets: bool,
    knowledge: Knowledge,
}

impl Reader {
    /// A reader that detects each file's format and skims what the report does not need.
    pub fn new() -> Self {
        Self::default()
    }

    /// The names of the formats that can be read.
    pub fn dialects() -> impl Iterator<Item = &'static str> {
        DIALECTS.iter().map(|dialect| dialect.name())
    }

    /// Reads only files in this one of [`Reader::dialects`].
    pub fn dialect(self, name: impl Into<String>) -> Self {
        Self { dialect: Some(name.into()), ..self }
    }

    /// Validates all JSON, also what would be skimmed. Sound input gives the same report.
    pub fn strict(self, strict: bool) -> Self {
        Self { settings: Settings { strict, ..self.settings }, ..self }
    }

    /// Refuses a file that holds more than this once expanded. The default is 8 GiB.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { settings: Settings { max_bytes, ..self.settings }, ..self }
    }

    /// Whether likely secrets are masked in findings, warnings and views. They are by default.
    pub fn mask(self, mask: bool) -> Self {
        Self { shows_secrets: !mask, ..self }
    }

    /// Labels the findings that match these.
    pub fn known(self, known: KnownIssues) -> Self {
        Self { knowledge: Knowledge { issues: known, ..self.knowledge }, ..self }
    }

    /// Estimates the cost of the tokens that no recorded cost covers.
    pub fn prices(mut self, prices: Prices) -> Self {
        self.knowledge.prices = Some(prices);
        self
    }

    /// Adds a passing run of the same task, or a folder of them. Each write that none of the good runs
    /// made, and the lack of one that they all made, is then a finding.
    ///
    /// ```
    /// use turnscribe::Reader;
    ///
    /// let cancels = |order: &str| {
    ///     let chat = serde_json::json!([
    ///         {"role": "user", "content": "Cancel my lamp."},
    ///         {"role": "assistant", "content": [
    ///             {"type": "tool_use", "id": "c", "name": "cancel_order", "input": {"id": order}}]},
    ///         {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
    ///     ]);
    ///     std::io::Cursor::new(chat.to_string())
    /// };
    /// let good = Reader::new().read_from("good.json", cancels("A-1"));
    /// let report = Reader::new().good(&good).read_from("run.json", cancels("B-2"));
    /// assert_eq!(report.cause().unwrap().rule, "differs-from-good");
    /// ```
    pub fn good(self, run: &Report) -> Self {
        // A finding may quote the good run, whose secrets the other's report knows nothing of.
        self.with_good_runs(GoodRuns::of(&run.masked()))
    }

    pub(crate) fn with_good_runs(mut self, runs: GoodRuns) -> Self {
        self.knowledge.good_runs.append(runs);
        self
    }

    /// Passes over the files that turnscribe wrote into this folder, where it lies inside an input.
    /// Other files in it are read.
    pub fn skip_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { skipped_folder: Some(folder.into()), ..self }
    }

    /// Reads files, folders and `-` (standard input) into one report.
    ///
    /// A session's file is read with the files of its sub-agents, where its agent left them. A path
    /// may lead into an archive, as `runs.zip/a.json` does.
    ///
    /// An input that cannot be read does not affect the others, and is listed in
    /// [`Manifest::errors`](crate::Manifest::errors).
    pub fn read(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Report {
        self.read_with_index(inputs, &SubAgentIndex::default())
    }

    /// As [`Self::read`], for one of many sessions that may share their folders.
    pub(crate) fn read_with_index(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &SubAgentIndex,
    ) -> Report {
        self.read_inputs(inputs, index, None)
    }

    /// With `spool`, turns may wait in temporary files.
    pub(crate) fn read_inputs(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        index: &SubAgentIndex,
        spool: Option<SpoolSettings>,
    ) -> Report {
        let (mut log, mut given) = (Log::default(), self.knowledge.good_runs.given.clone());
        let (mut listed, mut seen) = (Vec::new(), HashSet::new());
        for input in inputs {
            let name = input::shown(input.as_ref());
            let (listing, others) = homes::list(input.as_ref(), self.skipped_folder.as_deref());
            homes::note_others(&name, others, &mut log);
            for path in &listing.passed_over {
                log.note(input::shown(path), "not a regular file, so it was passed over");
            }
            given.append(listing.given);
            let mut files = listing.files;
            let is_empty_folder = files.is_empty();
            // A file that is named twice would have each of its turns twice.
            files.retain(|file| seen.insert(file.clone()));
            if is_empty_folder || !files.is_empty() {
                listed.push((name, files, is_empty_folder && others > 0));
            }
        }
        let spooling = spool.and_then(|spool| Spooling::new(spool, &seen, &self.knowledge));
        let open = |path: &Path| {
            let mut file = self.open(path);
            let spooled = spooling.iter().try_for_each(|spooling| spooling.take(&mut file));
            if spooled.is_ok() { file } else { self.open(path) }
        };
        let open_all = |(name, files, is_unused_home): (String, Vec<PathBuf>, bool)| {
            if is_unused_home {
                let opened = Err(homes::no_session());
                return (name.clone(), vec![File { name, bytes: 0, opened }]);
            }
            (name, files.into_par_iter().with_max_len(8).map(|path| open(&path)).collect())
        };
        let mut arguments: Vec<(String, Vec<File>)> =
            listed.into_par_iter().map(open_all).collect();

        let mut search = SubAgentSearch::new(self, index, &seen);
        for (name, files) in arguments.iter_mut().filter(|(name, _)| Path::new(name).is_file()) {
            let added = search.complete(files, open);
            added.iter().for_each(|path| given.add(path));
            if !added.is_empty() {
                log.note(
                    name,
                    format!("read with {} of its session", counted(added.len(), "more file")),
                );
            }
        }
        if let Some(mistakes) = spooling.map(Spooling::into_mistakes) {
            let files = arguments.par_iter_mut().flat_map(|(_, files)| files);
            let mistaken = files.filter(|file| mistakes.contains(&file.name));
            mistaken.for_each(|file| *file = self.open(Path::new(&file.name)));
        }
        Report { given, ..self.report(gather(arguments, log)) }
    }

    /// Reads one recording or archive from `bytes`. `name` is the path that the report gives it.
    pub fn read_from(&self, name: &str, mut bytes: impl Read) -> Report {
        let (bytes, opened) =
            input::open_reader(&mut bytes, name, self.settings.max_bytes, &|path, text| {
                self.recognise(path, text)
            });
        self.report_of(vec![File::sifted(name.to_owned(), bytes, opened)])
    }

    /// Reads what an agent gave for one turn, in any dialect. Nothing in it is masked yet.
    pub(crate) fn read_capture(&self, name: &str, bytes: &[u8]) -> Report {
        let read_by = |read: fn(Source) -> (Reading, Log)| {
            let visit =
                |path: &_, text: &mut dyn Read| read(Source::of_file(path, text, self.settings));
            let (bytes, opened) =
                input::open_reader(&mut &*bytes, name, self.settings.max_bytes, &visit);
            let file = File { name: name.to_owned(), bytes, opened };
            report::make(
                gather(vec![(name.to_owned(), vec![file])], Log::default()),
                &self.knowledge,
            )
        };
        let report = read_by(|source| dialect::read(source, None));
        let is_response = bytes.trim_ascii_start().starts_with(b"HTTP/");
        if is_response && !report.is_anything_read() {
            read_by(dialect::read_response)
        } else {
            report
        }
    }

    /// Analyses and masks a report whose conversations were put together from captures.
    pub(crate) fn conclude(&self, report: &mut Report) {
        report
            .findings
            .extend(crate::analysis::analyse(&mut report.conversations, &self.knowledge));
        self.finish(report);
    }

    /// Reads the files of one recording, as if a folder held just them.
    pub(crate) fn read_together(&self, paths: &[&Path]) -> Report {
        self.report_of(paths.par_iter().map(|path| self.open(path)).collect())
    }

    /// Reads one entry of an archive that is already open. `damage` is what the archive showed.
    pub(crate) fn read_entry(
        &self,
        path: &Arc<str>,
        text: &mut dyn Read,
        damage: &[String],
    ) -> File {
        let mut counted = text.take(u64::MAX);
        let streams = vec![(path.clone(), self.recognise(path, &mut counted))];
        let log = Log { warnings: damage.to_vec(), damaged: !damage.is_empty(), ..Log::default() };
        let opened = Ok(Opened { containers: Vec::new(), streams, log });
        File { name: path.to_string(), bytes: u64::MAX - counted.limit(), opened }
    }

    pub(crate) fn report_of(&self, mut files: Vec<File>) -> Report {
        files.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        let name = match &files[..] {
            [only] => &only.name,
            files => {
                files.first().map_or("", |first| split_path(&first.name).0.trim_end_matches('/'))
            }
        };
        self.report(gather(vec![(name.to_owned(), files)], Log::default()))
    }

    pub(crate) fn ties(&self, path: &Arc<str>, text: &mut dyn Read) -> Option<Ties> {
        dialect::ties(Source::of_file(path, text, self.settings), self.dialect.as_deref())
    }

    fn report(&self, gathered: Gathered) -> Report {
        let mut report = report::make(gathered, &self.knowledge);
        self.finish(&mut report);
        report
    }

    fn finish(&self, report: &mut Report) {
        report.manifest.notes.extend(cost::notes(report));
        report.note_secrets(!self.shows_secrets);
    }

    fn open(&self, path: &Path) -> File {
        let name = input::shown(path);
        let visit = |path: &_, text: &mut dyn Read| self.recognise(path, text);
        let max_bytes = self.settings.max_bytes;
        let (bytes, opened) = match input::open(path, &name, max_bytes, &visit) {
            failed @ (_, Err(_)) => input::open_inside(path, max_bytes, &visit).unwrap_or(failed),
            opened => opened,
        };
        File::sifted(name, bytes, opened)
    }

    fn recognise(&self, path: &Arc<str>, text: &mut dyn Read) -> (Reading, Log) {
        dialect::read(Source::of_file(path, text, self.settings), self.dialect.as_deref())
    }
}
