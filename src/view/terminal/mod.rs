//! The report in a terminal: the verdict, the reporter's words, then the turns or a summary of them.

mod calls;
pub(super) mod grep;
mod overview;
pub(crate) mod screen;
mod turns;
mod verdict;

use std::io::{self, Write};

use self::screen::Screen;
use super::families::{Families, Stretch};
use super::names::Names;
use super::reading_order::TurnView;
use super::selection::Selection;
use crate::model::Report;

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
        let screen = Screen { out: &mut out, width: show.width, has_colour: show.has_colour };
        let report = self.masked();
        let families = Families::new(&report);
        let mut terminal = Terminal { screen, show, names: &families.runs.names };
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
            let mut sessions = show.sessions(&families).into_iter();
            return sessions.try_for_each(|session| terminal.overview(&families, session));
        }
        stretches.iter().filter(|stretch| !stretch.turns.is_empty()).try_for_each(|stretch| {
            terminal.conversation_heading(&families, stretch.conversation)?;
            families
                .turn_views(stretch)
                .iter()
                .try_for_each(|turn_view| terminal.turn_view(turn_view))
        })
    }
}

/// One turn as `show` prints it, without colour. JUnit embeds this.
pub(super) fn plain_text(turn_view: &TurnView, names: &Names) -> String {
    let (mut text, show) = (Vec::new(), &Show::default());
    let screen = Screen { out: &mut text, width: show.width, has_colour: false };
    let _ = Terminal { screen, show, names }.turn_view(turn_view);
    String::from_utf8_lossy(&text).into_owned()
}

struct Terminal<'a> {
    screen: Screen<'a>,
    show: &'a Show,
    names: &'a Names<'a>,
}
