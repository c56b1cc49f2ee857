//! Sessions as the rows of a table for the terminal.

use anstyle::Style;
use jiff::Timestamp;
use textwrap::core::display_width;

use super::Session;
use crate::homes::abbreviated;
use crate::model::Verdict;
use crate::view::safe_line;
use crate::view::screen::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW};

const HEADINGS: [&str; 7] =
    ["ID", "ACTIVE", "AGENT", "PROJECT", "TURNS", "VERDICT", "FIRST PROMPT"];
const GAP: &str = "  ";

/// Lays sessions out one a line. Its columns are fixed, so a row can be printed before the next is read.
#[derive(Clone, Debug)]
pub struct SessionTable {
    widths: [usize; 7],
    has_colour: bool,
    now: Timestamp,
}

impl SessionTable {
    /// A table that is at most `width` columns wide, if that is 73 or more.
    pub fn new(width: usize, has_colour: bool) -> Self {
        let (id, time, agent, turns, verdict) = (8, 10, 9, 5, 7);
        let room = width.saturating_sub(id + time + agent + turns + verdict + 6 * GAP.len());
        let project = (room / 3).clamp(10, 24);
        let prompt = room.saturating_sub(project).max(12);
        let widths = [id, time, agent, project, turns, verdict, prompt];
        Self { widths, has_colour, now: Timestamp::now() }
    }

    /// The line that names the columns.
    pub fn heading(&self) -> String {
        self.line(HEADINGS.map(|heading| (BOLD, heading)))
    }

    /// The line of one session.
    pub fn row(&self, session: &Session) -> String {
        // The session may come from a system with the other separator.
        let mut project = session.project.iter().flat_map(|path| path.rsplit(['/', '\\']));
        let style = match session.verdict {
            Verdict::Failed => RED,
            Verdict::Ok => GREEN,
            Verdict::Suspect | Verdict::Empty => YELLOW,
        };
        self.line([
            (DIM, &session.id),
            (PLAIN, &when(session.time, self.now)),
            (PLAIN, session.agent),
            (PLAIN, project.find(|name| !name.is_empty()).unwrap_or("-")),
            (PLAIN, &format!("{:>5}", session.turns)),
            (style, session.verdict.as_str()),
            (PLAIN, session.prompt.as_deref().unwrap_or("-")),
        ])
    }

    fn line(&self, cells: [(Style, &str); 7]) -> String {
        let cell = |((style, text), width): ((Style, &str), usize)| {
            let text = cut(safe_line(text), width);
            let padding = " ".repeat(width.saturating_sub(display_width(&text)));
            let style = if self.has_colour { style } else { PLAIN };
            format!("{style}{text}{style:#}{padding}")
        };
        let cells: Vec<_> = cells.into_iter().zip(self.widths).map(cell).collect();
        cells.join(GAP).trim_end().to_owned()
    }
}

impl Session {
    /// Its agent, its last activity and its path, on one line that is safe for a terminal.
    pub fn label(&self) -> String {
        let when = when(self.time, Timestamp::now());
        safe_line(&format!("{} ({}, {when})", abbreviated(&self.path), self.agent))
    }
}

/// An age is the same in every time zone. After a day, the date in UTC says more.
fn when(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_secs() {
        0..60 => "just now".to_owned(),
        seconds @ 60..3600 => format!("{} min ago", seconds / 60),
        seconds @ 3600..86_400 => format!("{} h ago", seconds / 3600),
        _ => time.strftime("%Y-%m-%d").to_string(),
    }
}

fn cut(mut text: String, width: usize) -> String {
    if display_width(&text) > width {
        let mut used = 0;
        text.retain(|char| {
            used += display_width(char.encode_utf8(&mut [0; 4]));
            used < width
        });
        text.push('…');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recent_time_is_an_age_and_any_other_a_date() {
        let now: Timestamp = "2026-03-02T12:00:00Z".parse().unwrap();
        let before = |seconds| when(now - jiff::SignedDuration::from_secs(seconds), now);
        assert_eq!(
            [59, 3599, 86_399, 86_400, -90_000].map(before),
            ["just now", "59 min ago", "23 h ago", "2026-03-01", "2026-03-03"]
        );
    }
}
