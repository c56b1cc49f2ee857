//! Finds the first difference between two runs, and what else changed between them.

mod calls;
mod changes;
mod items;

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

pub use self::calls::CallDiff;
use self::changes::Change;
use self::items::{Item, Version, items};
use crate::model::{Report, Turn};
use crate::view::screen::{BOLD, DIM, GREEN, PLAIN, RED, Screen};

/// The differences between two runs, A and B. Ids, times and durations are none.
///
/// It serializes to the JSON that `turnscribe diff --json` prints.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    format: &'static str,
    same: bool,
    first_difference: Option<FirstDifference>,
    changes: Vec<Change>,
}

/// The first place at which the runs differ. Positions count from 0.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Parting")]
struct FirstDifference {
    /// A's id for the conversation, or B's if A has none there.
    conversation: String,
    turn: usize,
    /// `prompt`, `response`, `tool`, `arguments`, `result`, `ending`, `step` or `turn`.
    what: &'static str,
    a: Option<Version>,
    b: Option<Version>,
}

impl Diff {
    /// Aligns the conversations of two reports, and their turns, by position.
    pub fn new(a: &Report, b: &Report) -> Self {
        let masked = [a.masked(), b.masked()];
        let masked = [&*masked[0], &*masked[1]];
        let (first_difference, changes) =
            (first_difference([a, b], masked), changes::changes(masked));
        let same = first_difference.is_none() && changes.is_empty();
        Self { format: "turnscribe.diff.v1", same, first_difference, changes }
    }

    /// True if nothing differs.
    pub fn is_same(&self) -> bool {
        self.same
    }

    /// Writes the first difference and then the changes, for a terminal `width` columns wide.
    pub fn show(&self, width: usize, has_colour: bool, mut out: impl Write) -> io::Result<()> {
        let mut screen = Screen { out: &mut out, width, has_colour };
        self.show_first_difference(&mut screen)?;
        if self.first_difference.as_ref().is_some_and(|it| matches!(it.what, "prompt" | "response"))
        {
            screen
                .heading(DIM, "To leave the wording aside and compare the calls, add --calls.")?;
        }
        if !self.changes.is_empty() {
            screen.blank()?;
            screen.heading(BOLD, "Changes from A to B")?;
        }
        self.changes.iter().try_for_each(|Change { what, a, b }| {
            let (label, subject) = what
                .split_once(' ')
                .map_or((&**what, String::new()), |(label, of)| (label, format!("{of}: ")));
            screen.field((DIM, label), (PLAIN, &format!("{subject}{a} → {b}")), Some(4))
        })
    }

    pub(crate) fn show_first_difference(&self, screen: &mut Screen) -> io::Result<()> {
        let Some(FirstDifference { conversation, turn, what, a, b }) = &self.first_difference
        else {
            return screen.heading(BOLD, "The runs take the same steps.");
        };
        let step = a.iter().chain(b).find_map(|it| it.step).map(|at| format!(", step {}", at + 1));
        let place = format!("{conversation}, turn {}{}", turn + 1, step.unwrap_or_default());
        screen.heading(BOLD, &format!("The runs part at {place}: {what}"))?;
        for (label, version) in [((RED, "A"), a), ((GREEN, "B"), b)] {
            screen.field(
                label,
                (PLAIN, version.as_ref().map_or("(nothing)", |it| &it.text)),
                Some(6),
            )?;
            version.iter().try_for_each(|it| screen.field((DIM, ""), (DIM, &it.source), None))?;
        }
        Ok(())
    }
}

/// Compares the unmasked reports, since each numbers its placeholders by itself, and shows the
/// masked text.
fn first_difference(recorded: [&Report; 2], masked: [&Report; 2]) -> Option<FirstDifference> {
    fn turn_of(report: &Report, conversation: usize, turn: usize) -> Option<&Turn> {
        report.conversations.get(conversation)?.turns.get(turn)
    }
    let both = |reports: [_; 2], conversation, turn| {
        reports.map(|report| turn_of(report, conversation, turn).map(items).unwrap_or_default())
    };
    let conversations = recorded.iter().map(|report| report.conversations.len()).max()?;
    for conversation in 0..conversations {
        let lengths =
            recorded.iter().filter_map(|it| Some(it.conversations.get(conversation)?.turns.len()));
        for turn in 0..lengths.max()? {
            let [a, b] = both(recorded, conversation, turn);
            let Some((at, what)) = first_different_item(&a, &b) else { continue };
            let shown = both(masked, conversation, turn);
            let [a, b] = items::describe([shown[0].get(at), shown[1].get(at)], what);
            let id = masked.iter().find_map(|it| it.conversations.get(conversation))?.id.clone();
            return Some(FirstDifference { conversation: id, turn, what, a, b });
        }
    }
    None
}

fn first_different_item(a: &[Item], b: &[Item]) -> Option<(usize, &'static str)> {
    if a.is_empty() || b.is_empty() {
        return Some((0, "turn"));
    }
    // Each list closes with its ending, so lists of different lengths differ before one runs out.
    a.iter().zip(b).enumerate().find_map(|(at, (a, b))| Some((at, a.difference(b)?)))
}
