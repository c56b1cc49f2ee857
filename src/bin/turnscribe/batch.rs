//! `batch` and `groups`: a whole archive, and its failures grouped.

use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use turnscribe::{Index, Labels, Progress, UnknownChoice, safe_line};

use crate::args::{Ending, Reading, Writing};
use crate::console;
use crate::exit::Exit;
use crate::kept::{self, Kept};

/// How many groups, and how many unreadable recordings, a batch prints.
const SHOWN: usize = 5;

/// How recordings are labelled, and what they are set side by side by.
#[derive(Args)]
#[command(next_help_heading = "Comparing")]
struct Labelling {
    /// Label the recordings from this JSON or CSV file; `passed` and `task` have a meaning
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Set the values of this label or index key side by side, worst first
    #[arg(long, value_name = "KEY")]
    by: Option<String>,
    /// List the groups that are new or more frequent than with this value of --by
    #[arg(long, value_name = "VALUE", requires = "by")]
    baseline: Option<String>,
}

impl Labelling {
    fn read(&self) -> Result<Option<Labels>, Exit> {
        self.labels.as_ref().map(Labels::read).transpose().map_err(|error| {
            console::input_errors(&[error]);
            Exit::Usage
        })
    }
}

fn unknown_choice(choice: UnknownChoice) -> Exit {
    console::error(&choice, &safe_line(&choice.advice));
    Exit::Usage
}

#[derive(Args)]
#[command(after_help = "Examples:\n  turnscribe batch reports/ -o triage --report html\n  \
    turnscribe batch runs/ -o triage --labels results.csv --by model\n  \
    find logs -mtime -7 -type f | turnscribe batch --files-from - -o triage --index-only")]
pub struct Batch {
    /// Folders, archives or files
    #[arg(value_name = "INPUT", required_unless_present = "files_from")]
    #[arg(required_unless_present_any = kept::FLAGS)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    kept: Kept,
    /// Also read the paths in this file, one a line; - for standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,
    /// The folder for the reports and the index
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    writing: Writing,
    /// Write the index and no reports
    #[arg(long, conflicts_with = "report")]
    index_only: bool,
    /// Take only the Kth of N shares of the recordings, counting from 1
    #[arg(long, value_name = "K/N", value_parser = parse_shard)]
    shard: Option<(u32, NonZeroU32)>,
    #[command(flatten)]
    ending: Ending,
    #[command(flatten)]
    labelling: Labelling,
    #[command(flatten)]
    reading: Reading,
}

impl Batch {
    pub fn run(mut self) -> Result<Exit, Exit> {
        if let Some(list) = &self.files_from {
            self.inputs.extend(listed_paths(list)?);
        }
        self.inputs.extend(self.kept.path(self.ending.quiet)?);
        let mut batch = turnscribe::Batch::new(self.reading.reader()?);
        batch =
            if self.index_only { batch.index_only() } else { batch.views(&self.writing.report) };
        batch = self.writing.redacted_keys().into_iter().fold(batch, turnscribe::Batch::redact);
        batch =
            self.shard.into_iter().fold(batch, |batch, (number, count)| batch.shard(number, count));
        batch = self.labelling.read()?.into_iter().fold(batch, turnscribe::Batch::labels);
        if let Some(key) = &self.labelling.by {
            batch = batch.by(key, self.labelling.baseline.as_deref()).map_err(unknown_choice)?;
        }

        let (bar, kept) = (progress_bar(self.ending.quiet), AtomicU64::new(0));
        let begin = |what, total| {
            bar.reset();
            bar.set_length(total);
            bar.set_message(what);
        };
        console::mention_wait(&self.output);
        let index = batch.run(&self.inputs, &self.output, |progress| match progress {
            Progress::Sorting(files) => begin("Sorting", files),
            Progress::Reading { changed, unchanged } => {
                kept.store(unchanged, Relaxed);
                begin("Reading", changed);
            }
            _ => bar.inc(1),
        });
        bar.finish_and_clear();
        let index = index.map_err(|error| console::output_error(&error))?;

        for (path, problem) in index.errors().take(SHOWN) {
            console::warn(format_args!("cannot read {path}: {problem}"));
        }
        if let more @ 1.. = index.errors().count().saturating_sub(SHOWN) {
            console::warn(format_args!("and {more} more, which index.jsonl lists"));
        }
        if !self.ending.quiet {
            console::print(|out| self.summarise(&index, kept.into_inner(), out))?;
        }
        index.label_warnings().iter().for_each(console::warn);
        // A shard may well have nothing to do.
        if !index.is_anything_read() && (self.shard.is_none() || index.recordings() > 0) {
            console::error(
                "no recording could be read",
                "check the paths; index.jsonl has each error",
            );
            return Err(Exit::Unusable);
        }
        // Another shard may have the baseline.
        if self.shard.is_none() {
            index.check_baseline().map_err(unknown_choice)?;
        }
        let is_partial =
            index.errors().next().is_some() || (self.reading.strict && index.is_damaged());
        Ok(Exit::of_verdict(index.new_verdict(), is_partial, self.ending.fail_on))
    }

    fn summarise(&self, index: &Index, unchanged: u64, out: &mut dyn Write) -> io::Result<()> {
        index.groups().show(SHOWN, console::width(), console::has_colour(), &mut *out)?;
        let (read, other) = (index.recordings() as u64 - unchanged, index.passed_over());
        let page = self.output.join("index.html");
        let line = format!(
            "{read} read, {unchanged} unchanged, {other} passed over. Open {}",
            page.display()
        );
        writeln!(out, "\n{}", safe_line(&line))
    }
}

/// It draws only on a terminal.
fn progress_bar(is_quiet: bool) -> ProgressBar {
    const TEMPLATE: &str = "{msg} {wide_bar} {human_pos}/{human_len}, {per_sec:0}, {eta} left";
    let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::new(0) };
    bar.with_style(ProgressStyle::with_template(TEMPLATE).expect("a valid template"))
}

fn listed_paths(list: &Path) -> Result<Vec<PathBuf>, Exit> {
    let text = console::read_text(list, "pass a text file of paths").ok_or(Exit::Unusable)?;
    Ok(text
        .split(['\n', '\r', '\0'])
        .filter(|line| !line.trim().is_empty())
        .map(PathBuf::from)
        .collect())
}

fn parse_shard(text: &str) -> Result<(u32, NonZeroU32), &'static str> {
    let shard = text
        .split_once('/')
        .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
    let is_in_range = |(number, count): &(u32, NonZeroU32)| (1..=count.get()).contains(number);
    shard.filter(is_in_range).ok_or("expected K/N with K from 1 to N, such as 2/8")
}

#[derive(Args)]
#[command(after_help = "Examples:\n  turnscribe groups shard-1 shard-2 shard-3 -o merged\n  \
    turnscribe groups triage --by model --baseline last-release")]
pub struct Groups {
    /// An index.jsonl, or a batch's folder
    #[arg(required = true, value_name = "INDEX")]
    indexes: Vec<PathBuf>,
    /// Print groups.json
    #[arg(long)]
    json: bool,
    /// Also write the merged index into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    labelling: Labelling,
}

impl Groups {
    pub fn run(self) -> Result<Exit, Exit> {
        let labels = self.labelling.read()?;
        let index = Index::read(&self.indexes).map_err(|error| {
            console::input_errors(&[error]);
            Exit::Unusable
        })?;
        let mut index = labels.iter().fold(index, Index::labels);
        // First, as labels that match nothing may be why a key is unknown.
        index.label_warnings().iter().for_each(console::warn);
        if let Some(key) = &self.labelling.by {
            index = index.by(key, self.labelling.baseline.as_deref()).map_err(unknown_choice)?;
        }
        if let Some(folder) = &self.output {
            console::mention_wait(folder);
            index.write_to(folder).map_err(|error| console::output_error(&error))?;
        }
        if self.json {
            console::print_value(&index.groups())?;
        } else {
            console::print(|out| {
                index.groups().show(usize::MAX, console::width(), console::has_colour(), out)
            })?;
        }
        index.gaps().iter().for_each(console::warn);
        Ok(if index.gaps().is_empty() { Exit::Done } else { Exit::Partial })
    }
}
