//! The command line and its commands.

use std::ffi::OsString;
use std::num::NonZeroU16;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use turnscribe::Schema;

use crate::batch::{Batch, Groups};
use crate::calls::Calls;
use crate::ci::Ci;
use crate::diff::Diff;
use crate::events::Events;
use crate::extract::Extract;
use crate::list::List;
use crate::pack::Pack;
use crate::redact::Redact;
use crate::replay::Replay;
use crate::show::Show;

const EXAMPLES: &str = "\
Examples:
  turnscribe bug.zip                          Write a report into turnscribe-out/
  turnscribe show bug.zip                     Read it in the terminal
  turnscribe pack --last -o bug.zip           Make a bug bundle of your agent's newest session
  turnscribe run.jsonl --report md --redact   Make something to paste into an issue
  turnscribe batch reports/ -o triage         Group the failures of a whole archive
  turnscribe calls reports/ --stats           Count its tool calls
  agent --json | turnscribe - -o -            Print only conversation.json

Exit codes:
  0    done                                           3    nothing could be read or written
  1    --fail-on tripped, runs differ, or no match    4    some inputs could not be read
  2    wrong usage                                    125  replay could not reach the agent";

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

impl Cli {
    /// After a flag, clap would take a command's name for an input of the main job, so the name is
    /// moved to the front.
    pub fn from_command_line() -> Self {
        let mut arguments: Vec<_> = std::env::args_os().collect();
        if let Some(name) = late_command(&arguments) {
            arguments[1..=name].rotate_right(1);
        }
        Self::parse_from(arguments)
    }
}

/// The position of a command's name that stands after flags of the main job, and before any input.
fn late_command(arguments: &[OsString]) -> Option<usize> {
    let is_command = |word: &OsString| word.to_str().is_some_and(Command::has_subcommand);
    arguments.iter().skip(2).find(|word| is_command(word))?;
    let main_job = Cli::command().mut_arg("paths", |inputs| inputs.trailing_var_arg(true));
    let rest = main_job.try_get_matches_from(arguments).ok()?.get_raw("paths")?.len();
    let first = arguments.len() - rest;
    (is_command(&arguments[first]) && arguments[first - 1] != "--").then_some(first)
}

#[derive(Subcommand)]
pub enum Command {
    /// Write conversation.json, manifest.json and analysis.json (the default command)
    #[command(after_help = "Example:\n  turnscribe extract bug.zip -o report --report html")]
    Extract(Extract),
    /// Read a recording in the terminal, verdict first
    Show(Show),
    /// List the sessions that agents keep on this machine, newest first
    List(List),
    /// One step for a CI job: every view, redacted, and the job's summary and annotations
    Ci(Ci),
    /// Write a report for each recording in an archive, an index, and the failures grouped
    Batch(Batch),
    /// Group the failures of one or more batch indexes
    Groups(Groups),
    /// List the tool calls of any number of recordings, or sum them up for each tool
    Calls(Calls),
    /// Show where two runs part ways
    Diff(Diff),
    /// Print guuey's turn events for an /agent/invoke capture, one JSON object a line
    Events(Events),
    /// Make a small, clean bug bundle of a recording or some of its turns
    Pack(Pack),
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
