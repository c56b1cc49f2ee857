//! The command line, and the flags that several commands share.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;
use turnscribe::{KnownIssues, Reader, Schema, View};

use crate::batch::{Batch, Groups};
use crate::ci::Ci;
use crate::console;
use crate::diff::Diff;
use crate::events::Events;
use crate::exit::{Exit, FailOn};
use crate::extract::Extract;
use crate::redact::Redact;
use crate::replay::Replay;
use crate::show::Show;

const EXAMPLES: &str = "\
Examples:
  turnscribe bug.zip                          Write a report into turnscribe-out/
  turnscribe show bug.zip                     Read it in the terminal
  turnscribe run.jsonl --report md --redact   Make something to paste into an issue
  turnscribe batch reports/ -o triage         Group the failures of a whole archive
  agent --json | turnscribe - -o -            Print only conversation.json

Exit codes:
  0    done                  3    nothing could be read or written
  1    --fail-on tripped     4    some inputs could not be read
  2    wrong usage           125  replay could not reach the agent";

/// Read an AI agent's recording: the conversation, what is missing, and how each turn ended
#[derive(Parser)]
#[command(name = "turnscribe", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub extract: Extract,
    /// Use this many threads; the output is the same for any number [default: all cores]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroU16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write conversation.json, manifest.json and analysis.json (the default command)
    #[command(after_help = "Example:\n  turnscribe extract bug.zip -o report --report html")]
    Extract(Extract),
    /// Read a recording in the terminal, verdict first
    Show(Show),
    /// One step for a CI job: every view, redacted, and the job's summary and annotations
    Ci(Ci),
    /// Write a report for each recording in an archive, an index, and the failures grouped
    Batch(Batch),
    /// Group the failures of one or more batch indexes
    Groups(Groups),
    /// Show where two runs part ways
    Diff(Diff),
    /// Print guuey's turn events for an /agent/invoke capture, one JSON object a line
    Events(Events),
    /// Copy a recording without its secrets, in its own format
    Redact(Redact),
    /// Send a recording's prompts to a live agent, to see whether it fails again
    Replay(Replay),
    /// Print the JSON Schema of an output
    #[command(after_help = "Example:\n  turnscribe schema analysis > analysis.schema.json")]
    Schema {
        /// The output
        name: Schema,
    },
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  turnscribe completions fish > ~/.config/fish/completions/turnscribe.fish"
    )]
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  turnscribe man | man -l -")]
    Man,
}

/// The recordings to read.
#[derive(Args)]
pub struct Inputs {
    /// Files, folders or archives (zip, gzip, zstd, tar); - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
}

/// How recordings are read.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Read only this format, instead of detecting each file's
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Reader::dialects()))]
    dialect: Option<String>,
    /// Validate all JSON, not only the records that matter, and exit with 4 on any damage
    #[arg(long)]
    pub strict: bool,
    /// Refuse a file that holds more than this once expanded
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = parse_size)]
    max_bytes: u64,
    /// Show likely secrets and personal details in findings and views, instead of masking them
    #[arg(long)]
    no_mask: bool,
    /// Label the findings that this TOML file lists, and keep them from tripping --fail-on
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
}

impl Reading {
    pub fn reader(&self) -> Result<Reader, Exit> {
        let reader =
            Reader::new().strict(self.strict).max_bytes(self.max_bytes).mask(!self.no_mask);
        let known = self.known.as_deref().map(known_issues).transpose()?;
        let reader = reader.known(known.unwrap_or_default());
        Ok(self.dialect.iter().fold(reader, Reader::dialect))
    }
}

fn known_issues(path: &Path) -> Result<KnownIssues, Exit> {
    let text = console::read_text(path, "pass a TOML file of known issues").ok_or(Exit::Usage)?;
    KnownIssues::parse(&path.display().to_string(), &text).map_err(|error| {
        console::input_errors(&[error]);
        Exit::Usage
    })
}

/// What a run prints, and how it exits.
#[derive(Args)]
pub struct Ending {
    /// Exit with 1 when a finding is this grave
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    /// Leave out the summary
    #[arg(short, long)]
    pub quiet: bool,
}

/// What a report holds.
#[derive(Args)]
pub struct Writing {
    /// Also write these views
    #[arg(long, value_name = "VIEWS", value_delimiter = ',')]
    pub report: Vec<View>,
    /// Scrub likely secrets, e-mail addresses and home-folder names from every file
    #[arg(long)]
    redact: bool,
    /// Also scrub the value of every key with this name (repeatable; implies --redact)
    #[arg(long, value_name = "NAME")]
    redact_key: Vec<String>,
}

impl Writing {
    /// `None` if nothing is to be redacted.
    pub fn redacted_keys(&self) -> Option<&[String]> {
        (self.redact || !self.redact_key.is_empty()).then_some(&self.redact_key)
    }
}

/// `1048576`, `500MB` (decimal), or `1.5G` and `8GiB` (binary).
fn parse_size(text: &str) -> Result<u64, &'static str> {
    const HINT: &str = "expected a size such as 500MB, 2GiB or 1048576";
    let (number, unit) =
        text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let factor = match unit.split_at_checked(1) {
        _ if matches!(unit.as_str(), "" | "b") => 1.0,
        Some((prefix, rest @ ("" | "ib" | "b"))) => {
            let power = "kmgt".find(prefix).ok_or(HINT)? as i32 + 1;
            f64::powi(if rest == "b" { 1000.0 } else { 1024.0 }, power)
        }
        _ => return Err(HINT),
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0).ok_or(HINT)?;
    Ok((number * factor) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_decimal_and_binary_units() {
        for (text, bytes) in
            [("12", 12), ("2kB", 2000), ("1.5K", 1536), ("8GiB", 8 << 30), ("3 mib", 3 << 20)]
        {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        assert!(["", "-1", "5x", "GiB", "1é"].iter().all(|text| parse_size(text).is_err()));
    }
}
