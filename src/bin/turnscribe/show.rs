//! `show`: a recording in the terminal.

use std::collections::HashSet;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use clap::Args;
use turnscribe::Report;

use crate::args::{Comparing, Inputs, Reading};
use crate::exit::Exit;
use crate::{console, pager};

const EXAMPLES: &str = "\
Examples:
  turnscribe show bug.zip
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
    #[arg(long, value_name = "RANGE", value_parser = parse_turns)]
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
        let report = self.comparing.reader(&self.reading)?.read(&self.inputs.paths);
        console::check_inputs(&report)?;
        self.check_selection(&report)?;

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

    fn check_selection(&self, report: &Report) -> Result<(), Exit> {
        // A parent that has no turn is not in the report, so its sub-agents stand alone.
        let ids: HashSet<_> = report.conversations.iter().map(|it| &it.id).collect();
        let wanted = report.conversations.iter().filter(|it| match &self.conversation {
            Some(id) => it.id == *id,
            None => it.parent.as_ref().is_none_or(|parent| !ids.contains(parent)),
        });
        let turns = wanted.map(|conversation| conversation.turns.len()).max().unwrap_or(0);
        if let Some(id) = self.conversation.as_ref().filter(|_| turns == 0) {
            console::error(
                format_args!("there is no conversation {id}"),
                "leave out --conversation to see them all",
            );
        } else if let Some(wanted) = self.turn.as_ref().filter(|it| *it.start() >= turns) {
            console::error(
                format_args!("there is no turn {}", wanted.start() + 1),
                &format!("the last is turn {turns}"),
            );
        } else {
            return Ok(());
        }
        Err(Exit::Usage)
    }
}

/// `3`, `3-5` or `3-`, as positions from 0.
fn parse_turns(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    const HINT: &str = "expected a turn such as 3, or a range such as 3-5 or 3-, counting from 1";
    let position = |text: &str| text.trim().parse::<NonZeroUsize>().map(|it| it.get() - 1);
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { Ok(usize::MAX) } else { position(last) };
    let range = position(first).ok().zip(last.ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or(HINT)
}
