//! The main job: all inputs make one report.

use std::path::{Path, PathBuf};

use clap::Args;
use turnscribe::{Report, View, safe_line};

use crate::args::{Comparing, Ending, Inputs, Reading, Writing};
use crate::console;
use crate::exit::Exit;

#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder for the report; - prints conversation.json alone
    #[arg(short, long, value_name = "DIR", default_value = "turnscribe-out")]
    output: PathBuf,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    ending: Ending,
    #[command(flatten)]
    comparing: Comparing,
    #[command(flatten)]
    reading: Reading,
}

impl Extract {
    pub fn run(self) -> Result<Exit, Exit> {
        let is_printed = self.output == Path::new("-");
        if is_printed && !self.writing.report.is_empty() {
            console::error(
                "-o - prints conversation.json alone",
                "give -o a folder to use --report",
            );
            return Err(Exit::Usage);
        }
        let mut report = self
            .comparing
            .reader(&self.reading)?
            .skip_folder(&self.output)
            .read(self.inputs.paths(self.ending.quiet)?);
        self.writing.redacted_keys().into_iter().for_each(|keys| report.redact(keys));
        // Freeing a large report piece by piece takes longer than the system does at exit.
        let report = std::mem::ManuallyDrop::new(report);
        console::check_inputs(&report)?;

        if is_printed {
            console::print_json(|out| report.write_conversations(out))?;
            if !self.ending.quiet
                && (report.conversations.is_empty() || !report.manifest.warnings.is_empty())
            {
                console::aside(report.summary());
            }
        } else {
            write_report(&report, &self.output, &self.writing.report, self.ending.quiet)?;
        }
        Ok(Exit::of(&report, self.reading.strict, self.ending.fail_on))
    }
}

/// Writes the report, and says what was read, the verdict, and what was written.
pub fn write_report(
    report: &Report,
    folder: &Path,
    views: &[View],
    is_quiet: bool,
) -> Result<(), Exit> {
    console::mention_wait(folder);
    let names = report.write_to(folder, views).map_err(|error| console::output_error(&error))?;
    if is_quiet { Ok(()) } else { print_summary(report, folder, names) }
}

/// `names` are the files that were written into `folder`.
pub fn print_summary(report: &Report, folder: &Path, mut names: Vec<String>) -> Result<(), Exit> {
    names
        .iter_mut()
        .for_each(|name| name.truncate(name.find('/').map_or(name.len(), |slash| slash + 1)));
    names.dedup();
    let written = format!("Wrote    {}: {}", folder.display(), names.join(", "));
    console::print(|out| writeln!(out, "{}{}", report.summary(), safe_line(&written)))
}
