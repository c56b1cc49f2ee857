//! The main job: all inputs make one report.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use turnscribe::{Report, SpooledReport, View, safe_line};

use crate::args::{Comparing, Ending, Inputs, Reading, Writing};
use crate::console;
use crate::exit::{Exit, is_partial};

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
        let reader = self.comparing.reader(&self.reading)?.skip_folder(&self.output);
        let inputs = self.inputs.paths(self.ending.quiet)?;
        // Freeing a large report piece by piece takes longer than the system does at exit.
        if !is_printed && self.writing.report.is_empty() && self.writing.redacted_keys().is_none() {
            return self
                .write_spooled(&ManuallyDrop::new(reader.read_spooled(inputs, &self.output)));
        }
        let mut report = ManuallyDrop::new(reader.read(inputs));
        self.writing.redacted_keys().into_iter().for_each(|keys| report.redact(keys));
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

    fn write_spooled(&self, report: &SpooledReport) -> Result<Exit, Exit> {
        console::input_errors(&report.manifest().errors);
        if !report.is_anything_read() {
            return Err(Exit::Unusable);
        }
        console::mention_wait(&self.output);
        let names = report.write_to(&self.output).map_err(|error| console::output_error(&error))?;
        if !self.ending.quiet {
            print_summary(&report.summary(), &self.output, names)?;
        }
        let is_partial = is_partial(report.manifest(), self.reading.strict);
        Ok(Exit::of_verdict(report.new_verdict(), is_partial, self.ending.fail_on))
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
    if is_quiet { Ok(()) } else { print_summary(&report.summary(), folder, names) }
}

/// `names` are the files that were written into `folder`.
pub fn print_summary(summary: &str, folder: &Path, mut names: Vec<String>) -> Result<(), Exit> {
    names
        .iter_mut()
        .for_each(|name| name.truncate(name.find('/').map_or(name.len(), |slash| slash + 1)));
    names.dedup();
    let written = format!("Wrote    {}: {}", folder.display(), names.join(", "));
    console::print(|out| writeln!(out, "{summary}{}", safe_line(&written)))
}
