//! `list`: the sessions that agents keep on this machine.

use std::io;

use clap::Args;
use turnscribe::{Reader, SessionTable, Sessions};

use crate::console;
use crate::exit::Exit;
use crate::kept;

const EXAMPLES: &str = "\
Examples:
  turnscribe list
  turnscribe show --session 4b2c58e1
  turnscribe list --json | jq -r 'select(.verdict == \"failed\") | .path'";

/// The lines of a terminal that are left for the heading, the hints, a note and the shell's prompt.
const OTHER_LINES: usize = 6;
const FEWEST_ROWS: usize = 5;
/// Each row takes the reading of a whole session, and the wanted one is nearly always recent.
const MOST_ROWS: usize = 20;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct List {
    /// Print one JSON object a line, with each session's path
    #[arg(long)]
    json: bool,
    /// List all sessions on a terminal too, and not only the newest
    #[arg(short, long)]
    all: bool,
    /// Show likely secrets in prompts, instead of masking them
    #[arg(long)]
    no_mask: bool,
}

impl List {
    pub fn run(self) -> Result<Exit, Exit> {
        let mut sessions = Sessions::find(Reader::new().mask(!self.no_mask));
        let mut rest = sessions.by_ref().peekable();
        let is_empty = rest.peek().is_none();
        if self.json {
            console::print_json(|out| {
                rest.try_for_each(|session| {
                    serde_json::to_writer(&mut *out, &session)?;
                    writeln!(out).and_then(|()| out.flush())
                })
            })?;
        } else if !is_empty {
            let screen = terminal_size::terminal_size_of(io::stdout()).map(|(_, lines)| lines.0);
            let rows = screen.filter(|_| !self.all).map_or(usize::MAX, |lines| {
                usize::from(lines).saturating_sub(OTHER_LINES).clamp(FEWEST_ROWS, MOST_ROWS)
            });
            let table = SessionTable::new(console::width(), console::has_colour());
            console::print(|out| {
                writeln!(out, "{}", table.heading())?;
                for session in rest.by_ref().take(rows) {
                    writeln!(out, "{}", table.row(&session)).and_then(|()| out.flush())?;
                }
                if screen.is_some() {
                    let more = rest.peek().map_or("", |_| " --all lists the older ones.");
                    writeln!(out, "\nRead one with `turnscribe show --session ID`.{more}")?;
                }
                Ok(())
            })?;
        }
        kept::mention_unread(&sessions);
        if is_empty {
            kept::mention_searched(&sessions);
        }
        Ok(Exit::Done)
    }
}
