//! The report in a terminal: the verdict, the reporter's words, then the turns or a summary of them.

mod calls;
pub(super) mod grep;
mod overview;
pub(crate) mod screen;
mod turns;
mod verdict;

use std::cell::Cell;
use std::io::{self, Write};

use self::screen::Screen;
use super::families::{Families, Stretch};
use super::names::Names;
use super::reading_order::TurnView;
use super::selection::Selection;
use crate::model::Report;
use crate::parallel::map_in_order;

/// How many lines of a prompt or response, and how many items of a list, show when folded.
const FOLDED: usize = 8;

/// How a [`Report`] is shown in a terminal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Show {
    /// The columns to fit.
    pub width: usize,
    /// Use ANSI styles.
    pub has_colour: bool,
    /// Fold nothing.
    pub is_full: bool,
    /// Sum each session up, in place of its steps.
    pub is_summary: bool,
    /// Only the conversation with this id.
    pub conversation: Option<String>,
    /// Only the turn at this position, from 0, with the sub-agents that it started.
    pub turn: Option<usize>,
    /// With `turn`, also the later turns up to this position.
    pub last_turn: Option<usize>,
    /// Only the lines that hold this text, in any case, each with its place. With no match, nothing is
    /// written.
    pub grep: Option<String>,
}

impl Default for Show {
    fn default() -> Self {
        Self {
            width: 100,
            has_colour: false,
            is_full: false,
            is_summary: false,
            conversation: None,
            turn: None,
            last_turn: None,
            grep: None,
        }
    }
}

impl Show {
    /// The wanted turns of each session, or of the wanted conversation.
    fn sessions(&self, families: &Families) -> Vec<Stretch> {
        let turns = self.turn.map(|first| first..=self.last_turn.unwrap_or(first));
        Selection { conversation: self.conversation.clone(), turns }.sessions(families)
    }

    /// Those, and their sub-agents unless one conversation is wanted.
    fn stretches(&self, families: &Families) -> Vec<Stretch> {
        let sessions = self.sessions(families);
        match self.conversation {
            Some(_) => sessions,
            None => sessions.into_iter().flat_map(|it| families.with_sub_agents(it)).collect(),
        }
    }
}

impl Report {
    /// Writes the report for a person at a terminal. Escapes in recorded text are spelled out, but for
    /// the colours of a command's output.
    pub fn show(&self, show: &Show, mut out: impl Write) -> io::Result<()> {
        let report = self.masked();
        let families = Families::new(&report);
        let mut terminal = Terminal::new(&mut out, show, &families.runs.names);
        let stretches = show.stretches(&families);
        if let Some(text) = &show.grep {
            return stretches.iter().try_for_each(|stretch| {
                terminal.grep(
                    text,
                    &report.conversations[stretch.conversation],
                    &families.turn_views(stretch),
                )
            });
        }

        terminal.verdict(&report, &families.runs, &stretches)?;
        if show.is_summary {
            let sessions = show.sessions(&families).into_iter();
            return terminal
                .in_parallel(sessions, |part, session| part.overview(&families, session));
        }
        let jobs =
            stretches.iter().filter(|stretch| !stretch.turns.is_empty()).flat_map(|stretch| {
                let turns = families.turn_views(stretch).into_iter().map(Piece::Turn);
                std::iter::once(Piece::Heading(stretch.conversation)).chain(turns)
            });
        terminal.in_parallel(jobs, |part, piece| match piece {
            Piece::Heading(at) => part.conversation_heading(&families, at),
            Piece::Turn(turn_view) => part.turn_view(&turn_view),
        })
    }
}

enum Piece<'a> {
    /// That of the conversation at this position.
    Heading(usize),
    Turn(TurnView<'a>),
}

/// One turn as `show` prints it, without colour. JUnit embeds this.
pub(super) fn plain_text(turn_view: &TurnView, names: &Names) -> String {
    let mut text = Vec::new();
    let _ = Terminal::new(&mut text, &Show::default(), names).turn_view(turn_view);
    String::from_utf8_lossy(&text).into_owned()
}

struct Terminal<'a> {
    screen: Screen<'a>,
    show: &'a Show,
    names: &'a Names<'a>,
}

impl<'a> Terminal<'a> {
    fn new(out: &'a mut dyn Write, show: &'a Show, names: &'a Names<'a>) -> Self {
        let screen = Screen { out, width: show.width, has_colour: show.has_colour };
        Self { screen, show, names }
    }

    /// Lays the pieces out on the thread pool, and writes them in order.
    fn in_parallel<T: Send>(
        &mut self,
        mut pieces: impl Iterator<Item = T>,
        lay_out: impl Fn(&mut Terminal, T) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        const PIECES_IN_A_JOB: usize = 4;
        let (show, names) = (self.show, self.names);
        let (mut written, has_failed) = (Ok(()), Cell::new(false));
        let jobs = std::iter::from_fn(|| {
            let job: Vec<_> = pieces.by_ref().take(PIECES_IN_A_JOB).collect();
            (!job.is_empty() && !has_failed.get()).then_some(job)
        });
        let lay_out = |job: Vec<T>| {
            let mut text = Vec::new();
            let mut terminal = Terminal::new(&mut text, show, names);
            job.into_iter().try_for_each(|piece| lay_out(&mut terminal, piece)).map(|()| text)
        };
        map_in_order(
            jobs,
            |_| 0,
            lay_out,
            |text| {
                if !has_failed.get() {
                    written = text.and_then(|text| self.screen.out.write_all(&text));
                    has_failed.set(written.is_err());
                }
            },
        );
        written
    }
}
