//! `ci`: the main job, redacted and with every view, plus the CI system's summary and annotations.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use turnscribe::{Report, View};

use crate::args::{Comparing, Ending, Inputs, Reading};
use crate::console;
use crate::exit::Exit;
use crate::extract::write_report;

/// GitHub drops a step's whole summary if it is larger than this.
const SUMMARY_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(after_help = "Example:\n  turnscribe ci agent-logs/ -o transcript --fail-on error")]
pub struct Ci {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder for the report
    #[arg(short, long, value_name = "DIR", default_value = "turnscribe-out")]
    output: PathBuf,
    /// Also scrub the value of every key with this name (repeatable)
    #[arg(long, value_name = "NAME")]
    redact_key: Vec<String>,
    #[command(flatten)]
    ending: Ending,
    #[command(flatten)]
    comparing: Comparing,
    #[command(flatten)]
    reading: Reading,
}

impl Ci {
    pub fn run(self) -> Result<Exit, Exit> {
        let mut report = self
            .comparing
            .reader(&self.reading)?
            .skip_folder(&self.output)
            .read(self.inputs.paths(self.ending.quiet)?);
        report.redact(&self.redact_key);
        report.put_failures_first();
        console::input_errors(&report.manifest.errors);

        // Even with nothing read there is a report, so that the job says why it has no transcript.
        let written =
            write_report(&report, &self.output, View::value_variants(), self.ending.quiet);
        if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty())
            && let Err(error) = append_summary(&report, path.as_ref())
        {
            console::error(
                format_args!("cannot add to the job's summary: {error}"),
                "report.md has the same text",
            );
        }
        if console::is_github_job() {
            console::print(|out| out.write_all(report.github_annotations().as_bytes()))?;
        }
        written.map(|()| Exit::of(&report, self.reading.strict, self.ending.fail_on))
    }
}

fn append_summary(report: &Report, path: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    let room = SUMMARY_BYTES.saturating_sub(file.metadata()?.len() + 1);
    if room < 1000 {
        return Err(io::Error::other("this step's summary has reached 1 MiB"));
    }
    write!(file, "\n{}", report.markdown(room as usize))
}
