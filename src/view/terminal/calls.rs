//! A call in the terminal: one line for what it is, and its blocks below that.

use std::io;

use anstyle::{AnsiColor, Style};

use super::screen::{BOLD, CYAN, DIM, Line, Overflow, PLAIN, RED, YELLOW};
use super::{FOLDED, Terminal};
use crate::model::{PlanItem, Progress, ToolKind};
use crate::view::call::colours::coloured;
use crate::view::call::diff::{Diff, DiffLine, Sign};
use crate::view::call::{Block, CallView, Mishap, checkbox};
use crate::view::phrases::duration;
use crate::words::{counted, excerpt};

/// How many lines of a folded diff or checklist show, and how many unchanged lines around a change.
const FOLDED_LIST: usize = 14;
const CONTEXT: usize = 1;
/// A folded command or diff is cut if a line of it has more bytes than this.
const WHOLE_BYTES: usize = 1000;
const NO_LABEL: (Style, &str) = (PLAIN, "");

impl Terminal<'_> {
    pub(super) fn call(
        &mut self,
        label: (Style, &str),
        view: &CallView,
        took_ms: Option<f64>,
        is_open: bool,
    ) -> io::Result<()> {
        self.title(label, view, took_ms, is_open)?;
        let is_lookup = matches!(view.kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch);
        let is_told = is_lookup && (view.path.is_some() || view.subject.is_some());
        for block in view.input.iter().filter(|_| is_open || !is_told) {
            self.block(NO_LABEL, block, is_open)?;
        }
        let label = match view.mishap {
            None => (DIM, "result"),
            Some(Mishap::Failed) => (RED, "error"),
            Some(mishap @ (Mishap::Refused | Mishap::NotRun)) => (YELLOW, mishap.as_str()),
            Some(mishap) => (RED, mishap.as_str()),
        };
        let mut output = view.output.iter().filter(|_| is_open || !view.is_output_routine());
        output.try_for_each(|output| self.block(label, output, is_open))
    }

    /// "Edit (120 ms, +3 −1) src/lamp.rs". What does not fit is taken from the middle, and not from the
    /// file's name.
    fn title(
        &mut self,
        label: (Style, &str),
        view: &CallView,
        took_ms: Option<f64>,
        is_open: bool,
    ) -> io::Result<()> {
        let exit = view.exit_code.map(|code| format!("exit {code}"));
        let facts = [took_ms.map(duration), view.extent.clone(), exit].into_iter().flatten();
        let facts = facts.reduce(|all, fact| format!("{all}, {fact}"));
        let facts = facts.map_or(" ".to_owned(), |facts| format!(" ({facts}) "));
        let (subject, path) = (view.subject.as_deref(), view.path.as_deref().unwrap_or_default());
        let joint = if subject.is_some() && !path.is_empty() { " in " } else { "" };
        let room = match is_open {
            true => usize::MAX,
            false => self.screen.room().saturating_sub(width(&[&view.call.name, &facts, joint])),
        };
        let for_subject = room.saturating_sub(width(&[path]).min(room / 2) + 1);
        let subject = subject.unwrap_or_default();
        let subject = if is_open { subject.to_owned() } else { excerpt(subject, for_subject) };
        let path = end_of(path, room.saturating_sub(width(&[&subject])));
        let about = format!("{subject}{joint}{path}");
        let runs = [(BOLD, &*view.call.name), (DIM, &facts), (PLAIN, &about)];
        self.screen.line(Some(label), &runs, Overflow::Break)
    }

    fn block(&mut self, label: (Style, &str), block: &Block, is_open: bool) -> io::Result<()> {
        match block {
            Block::Command(command) => self.command(command, is_open),
            Block::Path(path) => self.screen.line(Some(label), &[(BOLD, path)], Overflow::Break),
            Block::Settings(line) => self.lines(label, &[vec![(DIM, line)]], FOLDED, is_open),
            Block::Markdown(text) => self.text(label, (PLAIN, text), is_open),
            Block::Text(text) => self.lines(label, &lines_of(&[(PLAIN, text)]), FOLDED, is_open),
            Block::Diff(diff) => {
                // A line that is cut may lose the very change.
                let is_short = diff.lines.iter().all(|line| line.text.len() <= WHOLE_BYTES);
                let overflow = if is_open || is_short { Overflow::Break } else { Overflow::Cut };
                let most = if is_open { usize::MAX } else { FOLDED_LIST };
                self.rows(label, &diff_lines(diff, is_open), most, overflow)
            }
            Block::Checklist(items) => {
                let lines: Vec<_> = items.iter().map(checklist_line).collect();
                self.lines(label, &lines, FOLDED_LIST, is_open)
            }
            Block::Printed { text, .. } => self.printed(label, text, is_open),
        }
    }

    /// So that it can be copied, a command is not wrapped, and an open one is not indented either.
    fn command(&mut self, command: &str, is_open: bool) -> io::Result<()> {
        let lines: Vec<_> = command.lines().collect();
        let shown = &lines[..if is_open { lines.len() } else { lines.len().min(FOLDED) }];
        for (at, line) in shown.iter().enumerate() {
            let label = if at == 0 { Some((CYAN, "$")) } else { (!is_open).then_some(NO_LABEL) };
            let is_whole = is_open || line.len() <= WHOLE_BYTES;
            let overflow = if is_whole { Overflow::Leave } else { Overflow::Cut };
            self.screen.line(label, &[(PLAIN, line)], overflow)?;
        }
        self.more_lines(lines.len() - shown.len())
    }

    /// A failure is mostly at the end of the output, so folding takes out the middle.
    fn printed(&mut self, label: (Style, &str), text: &str, is_open: bool) -> io::Result<()> {
        let lines = lines_of(&coloured(text));
        if lines.is_empty() {
            return self.screen.line(Some(label), &[(DIM, "(no output)")], Overflow::Cut);
        } else if is_open || lines.len() <= FOLDED {
            return self.lines(label, &lines, FOLDED, is_open);
        }
        let (head, tail) = lines.split_at(lines.len() - FOLDED / 2);
        self.lines(label, head, FOLDED / 2 - 1, false)?;
        self.lines(NO_LABEL, tail, FOLDED, false)
    }

    fn lines(
        &mut self,
        label: (Style, &str),
        lines: &[Line],
        folded: usize,
        is_open: bool,
    ) -> io::Result<()> {
        match is_open {
            true => self.rows(label, lines, usize::MAX, Overflow::Break),
            false => self.rows(label, lines, folded, Overflow::Cut),
        }
    }

    fn rows(
        &mut self,
        label: (Style, &str),
        lines: &[Line],
        most: usize,
        overflow: Overflow,
    ) -> io::Result<()> {
        // Saying that one line was left out would take as much room as the line.
        let most = if lines.len().saturating_sub(1) <= most { lines.len() } else { most };
        for (at, line) in lines[..most].iter().enumerate() {
            self.screen.line(Some(if at == 0 { label } else { NO_LABEL }), line, overflow)?;
        }
        self.more_lines(lines.len() - most)
    }

    fn more_lines(&mut self, count: usize) -> io::Result<()> {
        let note = format!("… {}", counted(count, "more line"));
        if count == 0 { Ok(()) } else { self.screen.one_line(NO_LABEL, (DIM, &note)) }
    }
}

/// Splits styled text into lines, without the empty ones at its ends.
fn lines_of<'a>(runs: &[(Style, &'a str)]) -> Vec<Line<'a>> {
    let (mut lines, mut line) = (Vec::new(), Line::new());
    for &(style, run) in runs {
        // A progress bar goes back with a lone carriage return.
        let mut rest = run;
        while let Some(end) = memchr::memchr2(b'\n', b'\r', rest.as_bytes()) {
            line.push((style, &rest[..end]));
            lines.push(std::mem::take(&mut line));
            rest = rest[end..].strip_prefix("\r\n").unwrap_or(&rest[end + 1..]);
        }
        line.push((style, rest));
    }
    lines.push(line);
    let has_text = |line: &Line| line.iter().any(|(_, run)| !run.trim().is_empty());
    lines.truncate(lines.iter().rposition(has_text).map_or(0, |last| last + 1));
    lines.split_off(lines.iter().position(has_text).unwrap_or(0))
}

/// When folded, a run of unchanged lines keeps only those next to a change.
fn diff_lines(diff: &Diff, is_open: bool) -> Vec<Line<'_>> {
    let (all, mut lines) = (&diff.lines, Vec::new());
    let mut next = 0;
    for (at, line) in all.iter().enumerate() {
        let around = &all[at.saturating_sub(CONTEXT)..all.len().min(at + CONTEXT + 1)];
        if is_open || around.iter().any(|it| it.sign != Sign::Kept) {
            lines.extend((next != at && next > 0).then(|| vec![(DIM, " …")]));
            lines.push(diff_line(line));
            next = at + 1;
        }
    }
    lines
}

fn diff_line(DiffLine { sign, text, stressed }: &DiffLine) -> Line<'_> {
    let style = match sign {
        Sign::Kept => DIM,
        Sign::Removed => AnsiColor::Red.on_default(),
        Sign::Added => AnsiColor::Green.on_default(),
    };
    vec![
        (style, sign.as_str()),
        (style, &text[..stressed.start]),
        (style.invert(), &text[stressed.clone()]),
        (style, &text[stressed.end..]),
    ]
}

fn checklist_line(item: &PlanItem) -> Line<'_> {
    let style = match item.progress {
        Progress::Pending => PLAIN,
        Progress::Active => BOLD,
        Progress::Done | Progress::Dropped => DIM,
    };
    vec![(style, checkbox(item)), (style, &item.text)]
}

fn width(texts: &[&str]) -> usize {
    texts.iter().map(|text| textwrap::core::display_width(text)).sum()
}

/// As much of the end of a path as fits into `room`, but all of the file's name.
pub(super) fn end_of(path: &str, room: usize) -> String {
    if width(&[path]) <= room {
        return path.to_owned();
    }
    let mut ends = path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at..]);
    let Some(name) = ends.next() else { return path.to_owned() };
    format!("…{}", ends.take_while(|end| width(&[end]) < room).last().unwrap_or(name))
}
