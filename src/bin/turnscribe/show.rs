//! `show`: a recording in the terminal.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use clap::Args;
use turnscribe::Selection;

use crate::args::{Comparing, Inputs, Reading, parse_turns};
use crate::exit::Exit;
use crate::{console, pager};

const EXAMPLES: &str = "\
Examples:
  turnscribe show bug.zip
  turnscribe show --last
  turnscribe show session.jsonl --summary
  turnscribe show session.jsonl --turn 3-4 --full
  turnscribe show sessions/ --grep 'rate limit'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Show {
    #[command(flatten)]
    inputs: Inputs,
    /// Sum up each session: prompts, changed files, failures, time and tokens
    #[arg(long, conflicts_with = "grep")]
    summary: bool,
    /// Show only these turns, their sub-agents and their verdict: 3, 3-5 or 3-, counting from 1
    #[arg(long, alias = "turns", value_name = "RANGE", value_parser = parse_turns)]
    turn: Option<RangeInclusive<usize>>,
    /// Show only this conversation
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Fold nothing, and show reasoning
    #[arg(long)]
    full: bool,
    /// List the lines that hold this text, in any case, and exit with 1 if there are none
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Print long output as it is, and not through $PAGER or less
    #[arg(long)]
    no_pager: bool,
    #[command(flatten)]
    comparing: Comparing,
    #[command(flatten)]
    reading: Reading,
}

impl Show {
    pub fn run(self) -> Result<Exit, Exit> {
        let report = self.comparing.reader(&self.reading)?.read(self.inputs.paths(false)?);
        // Freeing a large report piece by piece takes longer than the system does at exit.
        let report = std::mem::ManuallyDrop::new(report);
        console::check_inputs(&report)?;
        let selection =
            Selection { conversation: self.conversation.clone(), turns: self.turn.clone() };
        selection.check(&report).map_err(|error| console::not_found(&error))?;

        let mut show = turnscribe::Show::default();
        (show.width, show.has_colour) = (console::width(), console::has_colour());
        (show.is_full, show.is_summary) = (self.full, self.summary);
        (show.turn, show.last_turn) = self.turn.clone().map(RangeInclusive::into_inner).unzip();
        (show.conversation, show.grep) = (self.conversation.clone(), self.grep.clone());
        let exit = Exit::of(&report, self.reading.strict, None);
        if self.grep.is_none() {
            return self.print(|out| report.show(&show, out)).map(|()| exit);
        }

        // No verdict says so here, and a match may be among what was lost.
        if report.manifest.is_damaged {
            console::warn("damaged records were not searched; leave out --grep to see which");
        }
        let mut matches = Vec::new();
        report.show(&show, &mut matches).expect("writing to memory cannot fail");
        self.print(|out| out.write_all(&matches))?;
        Ok(if matches.is_empty() && exit == Exit::Done { Exit::Tripped } else { exit })
    }

    fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Exit> {
        if self.no_pager { console::print(write) } else { pager::print(write) }
    }
}
