//! `show --summary`: a session on one screen.

use std::io;

use super::calls::end_of;
use super::screen::{BOLD, DIM, Overflow, PLAIN, RED};
use super::turns::status_style;
use super::{FOLDED, Terminal};
use crate::view::families::{Families, Stretch};
use crate::view::overview::{Overview, prompt_of};
use crate::view::phrases::duration;
use crate::words::{counted, excerpt};

const TOOLS: usize = 6;
/// The width of "59 min 59 s".
const TIME: usize = 11;

impl Terminal<'_> {
    pub(super) fn overview(&mut self, families: &Families, session: Stretch) -> io::Result<()> {
        let main = session.conversation;
        let overview = Overview::of(families, session);
        self.conversation_heading(families, main)?;
        self.prompts(&overview)?;
        self.screen.blank()?;
        overview.facts.iter().try_for_each(|(label, text)| self.fact(label, text))?;
        self.files(&overview)?;
        self.tools(&overview)?;

        for (at, slow) in overview.slowest.iter().enumerate() {
            let position = slow.site.spot.in_turn(slow.site.turn);
            let place = match slow.site.conversation == main {
                true => format!(" ({position}) "),
                false => format!(
                    " ({}, {position}) ",
                    excerpt(&families.name(slow.site.conversation), 20)
                ),
            };
            let (time, gist) = (format!("{:>TIME$}  ", slow.time()), slow.gist(self.screen.room()));
            let runs = [(PLAIN, &*time), (BOLD, &slow.call.name), (DIM, &place), (PLAIN, &gist)];
            self.row("Slowest", at, &runs)?;
        }
        Ok(())
    }

    fn prompts(&mut self, Overview { turns, .. }: &Overview) -> io::Result<()> {
        let has_times = turns.iter().any(|it| it.ending.1.duration_ms.is_some());
        let has_failures = turns.iter().any(|it| it.failed_calls() > 0);
        for turn_view in turns {
            let turn = turn_view.ending.1;
            let status = turn.outcome.status;
            let time = turn.duration_ms.map(duration).unwrap_or_default();
            let failed = Some(turn_view.failed_calls()).filter(|&count| count > 0);
            let failed = failed.map(|count| format!("{count} failed")).unwrap_or_default();
            let runs = [
                (status_style(status), &*format!("{:<10}", status.as_str())),
                (DIM, &if has_times { format!(" {time:>TIME$}") } else { String::new() }),
                (RED, &if has_failures { format!(" {failed:>9}") } else { String::new() }),
                (PLAIN, &format!("  {}", excerpt(prompt_of(turn_view), self.screen.room()))),
            ];
            let label = format!("Turn {}", turn_view.position + 1);
            self.screen.line(Some((DIM, &label)), &runs, Overflow::Cut)?;
        }
        Ok(())
    }

    fn files(&mut self, Overview { files, folder, .. }: &Overview) -> io::Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let count = counted(files.len(), "file");
        let folder = end_of(folder, self.screen.room().saturating_sub(count.len() + 4));
        let joint = if folder.is_empty() { "" } else { " in " };
        self.row("Changed", 0, &[(PLAIN, &format!("{count}{joint}{folder}"))])?;
        let shown = &files[..files.len().min(self.most(FOLDED))];
        for (path, change) in shown {
            let extent = format!("  {}", change.extent());
            let path = end_of(path, self.screen.room().saturating_sub(extent.chars().count()));
            self.row("", 1, &[(BOLD, &path), (DIM, &extent)])?;
        }
        self.rest(files.len() - shown.len())
    }

    fn tools(&mut self, Overview { tools, .. }: &Overview) -> io::Result<()> {
        let has_times = tools.iter().any(|(_, used)| used.time_ms.is_some());
        let shown = &tools[..tools.len().min(self.most(TOOLS))];
        for (at, (name, used)) in shown.iter().enumerate() {
            let time = used.time_ms.map(duration).unwrap_or_default();
            let time = if has_times { format!("{time:>TIME$}  ") } else { String::new() };
            let counts = format!(" ({})", used.counts());
            self.row("Tools", at, &[(PLAIN, &time), (BOLD, name), (DIM, &counts)])?;
        }
        self.rest(tools.len() - shown.len())
    }

    /// One row of a list. The first begins a paragraph, and has the label.
    fn row(
        &mut self,
        label: &str,
        position: usize,
        runs: &[(anstyle::Style, &str)],
    ) -> io::Result<()> {
        if position == 0 {
            self.screen.blank()?;
        }
        self.screen.line(Some((DIM, if position == 0 { label } else { "" })), runs, Overflow::Cut)
    }
}
