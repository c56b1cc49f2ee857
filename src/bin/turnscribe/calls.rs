//! `calls`: a row for each tool call, or for each tool.

use std::io::{self, Write};
use std::ops::ControlFlow::{Break, Continue};

use clap::Args;
use serde::Serialize;
use turnscribe::{CallStats, RecordingCalls, SafeJson};

use crate::args::{Inputs, Reading};
use crate::console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  turnscribe calls runs/ --failed
  turnscribe calls runs.tar.gz --tool Bash --grep 'git push'
  turnscribe calls runs/ --stats
  turnscribe calls runs/ --json > calls.jsonl

Exits with 1 if no call matches.";

/// How many errors, and how many warnings, are printed. The others are counted.
const SHOWN: usize = 10;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Calls {
    #[command(flatten)]
    inputs: Inputs,
    /// Only the calls of this tool, in any case (repeatable)
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,
    /// Only the calls that failed
    #[arg(long)]
    failed: bool,
    /// Only the calls whose tool, arguments or error hold this text, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Sum the calls up for each tool: count, failures, p50 and p95
    #[arg(long)]
    stats: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Calls {
    pub fn run(self) -> Result<Exit, Exit> {
        let (mut seen, mut stats) = (Seen::default(), CallStats::default());
        let (width, has_colour) = (console::width(), console::has_colour());
        let mut is_open = Ok(true);
        self.search()?.read(&self.inputs.paths(false)?, |recording| {
            seen.report(&recording);
            if self.stats {
                recording.rows.iter().for_each(|row| stats.add(row));
            } else if self.json {
                is_open = console::print_part(|out| json_lines(&recording.rows, out));
            } else {
                is_open = console::print_part(|out| recording.show(width, has_colour, out));
            }
            if is_open == Ok(true) { Continue(()) } else { Break(()) }
        });
        if is_open? {
            seen.report_the_rest();
        }
        if self.stats && self.json {
            console::print(|out| json_lines(&stats.tools(), out))?;
        } else if self.stats {
            console::print(|out| stats.show(has_colour, out))?;
        }
        Ok(seen.exit(self.reading.strict))
    }

    fn search(&self) -> Result<turnscribe::Calls, Exit> {
        let all = turnscribe::Calls::new(self.reading.reader()?);
        let calls = self.tool.iter().fold(all, turnscribe::Calls::tool);
        let calls = self.grep.iter().fold(calls, |calls, text| calls.grep(text));
        Ok(if self.failed { calls.failed() } else { calls })
    }
}

fn json_lines(values: &[impl Serialize], out: &mut dyn Write) -> io::Result<()> {
    let mut out = SafeJson::new(out);
    values.iter().try_for_each(|value| {
        serde_json::to_writer(&mut out, value)?;
        writeln!(out)
    })
}

/// What the recordings so far add up to.
#[derive(Default)]
struct Seen {
    errors: usize,
    warnings: usize,
    has_match: bool,
    is_anything_read: bool,
    is_damaged: bool,
}

impl Seen {
    fn report(&mut self, recording: &RecordingCalls) {
        let RecordingCalls { errors, warnings, .. } = recording;
        console::input_errors(&errors[..errors.len().min(SHOWN.saturating_sub(self.errors))]);
        warnings.iter().take(SHOWN.saturating_sub(self.warnings)).for_each(console::warn);
        self.errors += errors.len();
        self.warnings += warnings.len();
        self.has_match |= !recording.rows.is_empty();
        self.is_anything_read |= recording.is_read;
        self.is_damaged |= recording.is_damaged;
    }

    fn report_the_rest(&self) {
        for (count, what) in [(self.errors, "unreadable inputs"), (self.warnings, "warnings")] {
            if count > SHOWN {
                console::warn(format_args!(
                    "only {SHOWN} of {count} {what} were shown; `turnscribe batch` keeps them all"
                ));
            }
        }
    }

    fn exit(&self, strict: bool) -> Exit {
        match self.has_match {
            _ if !self.is_anything_read => Exit::Unusable,
            _ if self.errors > 0 || (strict && self.is_damaged) => Exit::Partial,
            true => Exit::Done,
            false => Exit::Tripped,
        }
    }
}
