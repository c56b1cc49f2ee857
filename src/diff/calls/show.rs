//! The aligned calls of two runs in a terminal.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;

use super::arguments::ChangedArgument;
use super::run::Answer;
use super::{CallDiff, Pair, PairStatus};
use crate::calls::CallRow;
use crate::model::Status;
use crate::view::phrases::position;
use crate::view::screen::{BOLD, CYAN, DIM, GREEN, Overflow, PLAIN, RED, Screen, YELLOW};
use crate::words::{counted, listed};

/// A longer stretch of same calls is folded, but for its writes.
const UNFOLDED: usize = 3;
/// How many changed arguments of a call show, and how many lines of an answer.
const ARGUMENTS: usize = 8;
const ANSWER_LINES: usize = 12;
/// How many bytes of two long values show before the first in which they differ.
const CONTEXT: usize = 24;

const SIDES: [(Style, &str); 2] = [(RED, "A"), (GREEN, "B")];
const NO_LABEL: (Style, &str) = (PLAIN, "");

impl PairStatus {
    fn label(self) -> (Style, &'static str) {
        match self {
            Self::Same => (DIM, "same"),
            Self::Changed => (YELLOW, "changed"),
            Self::Moved => (CYAN, "moved"),
            Self::OnlyA => (RED, "only in A"),
            Self::OnlyB => (GREEN, "only in B"),
        }
    }
}

impl CallDiff {
    /// Writes the aligned calls and then both answers, for a terminal `width` columns wide.
    pub fn show(&self, width: usize, has_colour: bool, mut out: impl Write) -> io::Result<()> {
        let screen = &mut Screen { out: &mut out, width, has_colour };
        screen.heading(BOLD, &self.headline())?;
        let is_routine = |pair: &Pair| pair.status == PairStatus::Same && !pair.write;
        for stretch in self.calls.chunk_by(|a, b| is_routine(a) && is_routine(b)) {
            if stretch.len() > UNFOLDED {
                let tools: BTreeSet<_> = stretch.iter().map(|pair| &pair.tool).collect();
                let text = format!("… {} calls: {}", stretch.len(), listed(&tools, tools.len()));
                screen.one_line(PairStatus::Same.label(), (DIM, &text))?;
            } else {
                stretch.iter().try_for_each(|pair| self.show_pair(screen, pair))?;
            }
        }
        screen.blank()?;
        screen.heading(BOLD, "Answers")?;
        let mut answers = SIDES.into_iter().zip([&self.answers.a, &self.answers.b]);
        answers.try_for_each(|(label, answer)| show_answer(screen, label, answer))
    }

    /// "The calls differ: 4 same, 1 changed, 2 only in B. The differences include 1 write."
    fn headline(&self) -> String {
        use PairStatus::*;
        if self.calls.is_empty() {
            return "Neither run makes a call.".to_owned();
        } else if self.same {
            return format!("The runs make the same calls: {} in each.", self.calls.len());
        }
        let counts = [Same, Changed, Moved, OnlyA, OnlyB].into_iter().filter_map(|status| {
            let count = self.calls.iter().filter(|pair| pair.status == status).count();
            (count > 0).then(|| format!("{count} {}", status.label().1))
        });
        let writes = match self.calls.iter().filter(|it| it.write && it.status != Same).count() {
            0 => String::new(),
            count => format!(" The differences include {}.", counted(count, "write")),
        };
        format!("The calls differ: {}.{writes}", counts.collect::<Vec<_>>().join(", "))
    }

    fn show_pair(&self, screen: &mut Screen, pair: &Pair) -> io::Result<()> {
        let rows: Vec<_> = pair.a.iter().chain(&pair.b).collect();
        let place = |row: &CallRow| {
            let id = self.has_several_conversations.then_some(&*row.conversation);
            position(id, Some(row.turn), row.step)
        };
        let places = match rows[..] {
            [only] => format!(" ({})", place(only)),
            [a, b] if pair.status != PairStatus::Same => {
                format!(" (A {}; B {})", place(a), place(b))
            }
            _ => String::new(),
        };
        let mark = if pair.write { "WRITE " } else { "" };
        let (label, lead) =
            (pair.status.label(), [(YELLOW, mark), (BOLD, &pair.tool), (DIM, &places)]);
        if pair.status != PairStatus::Changed {
            rows[0].show_after(screen, label, &lead)?;
            // What a write says may be all that it does, as when it sends a message.
            if pair.write && !pair.ignored.is_empty() {
                let names = listed(&pair.ignored, pair.ignored.len());
                screen.one_line(
                    NO_LABEL,
                    (YELLOW, &format!("B has other words or ids in {names}")),
                )?;
            }
            return Ok(());
        }

        screen.line(Some(label), &lead, Overflow::Leave)?;
        // Without this, neither a path nor a failure would say which call it is about.
        let about = rows[0].about(screen.room());
        if about == rows[1].about(screen.room()) && !about.is_empty() {
            screen.one_line(NO_LABEL, (DIM, &about))?;
        }
        pair.arguments.iter().take(ARGUMENTS).try_for_each(|it| show_argument(screen, it))?;
        if let more @ 1.. = pair.arguments.len().saturating_sub(ARGUMENTS) {
            screen.one_line(NO_LABEL, (DIM, &format!("… and {more} more")))?;
        }
        let troubles = [rows[0].trouble(), rows[1].trouble()];
        if troubles.iter().any(Option::is_some) {
            for (label, trouble) in SIDES.into_iter().zip(&troubles) {
                screen
                    .one_line(label, trouble.as_ref().map_or((PLAIN, "worked"), |it| (RED, it)))?;
            }
        }
        Ok(())
    }
}

/// On one line if that fits, and otherwise each value from shortly before they part.
fn show_argument(screen: &mut Screen, argument: &ChangedArgument) -> io::Result<()> {
    let [a, b] = [&argument.a, &argument.b]
        .map(|value| value.as_ref().map_or("(none)".to_owned(), ToString::to_string));
    let name = format!("{}: ", if argument.path.is_empty() { "arguments" } else { &argument.path });
    if name.len() + a.len() + " → ".len() + b.len() <= screen.room() {
        let runs = [(CYAN, &*name), (PLAIN, &a), (DIM, " → "), (PLAIN, &b)];
        return screen.line(Some(NO_LABEL), &runs, Overflow::Break);
    }
    let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let is_whole = name.len() + a.len().max(b.len()) <= screen.room();
    let from = if is_whole { 0 } else { a.floor_char_boundary(common.saturating_sub(CONTEXT)) };
    SIDES.into_iter().zip([a, b]).try_for_each(|(label, value)| {
        let runs =
            [(CYAN, &*name), (DIM, if from > 0 { "…" } else { "" }), (PLAIN, &value[from..])];
        screen.line(Some(label), &runs, Overflow::Cut)
    })
}

fn show_answer(screen: &mut Screen, label: (Style, &str), answer: &Answer) -> io::Result<()> {
    let text = answer.text.as_ref().map_or((DIM, "(no answer)"), |text| (PLAIN, text));
    screen.field(label, text, Some(ANSWER_LINES))?;
    let Some(status) = answer.status.filter(|&it| it != Status::Completed.as_str()) else {
        return Ok(());
    };
    // The answer above may then be that of an earlier turn.
    let from = answer.turn.map_or(String::new(), |at| format!("That was turn {}. ", at + 1));
    let (style, ending) = match &answer.error {
        Some(error) => (RED, format!("ends as {status}: {error}")),
        None if answer.is_normal_end => (DIM, "has no answer.".to_owned()),
        None => (DIM, format!("ends as {status}.")),
    };
    screen.one_line(NO_LABEL, (style, &format!("{from}The last turn {ending}")))
}
