//! Writes wrapped lines to a terminal, with recorded control characters made harmless.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use crate::view::safe::{plain_start, push_safely, safe_line};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// The column that labels stand in, and its width.
const MARGIN: &str = "            ";
const LABELS: usize = MARGIN.len();

/// A line in runs of one style.
pub(super) type Line<'a> = Vec<(Style, &'a str)>;

/// What becomes of a line that is wider than the screen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overflow {
    Cut,
    /// It goes on in the next row, wherever in a word that is.
    Break,
    /// The terminal wraps it, so that it can be copied as one line.
    Leave,
}

pub(crate) struct Screen<'a> {
    pub out: &'a mut dyn Write,
    pub width: usize,
    pub has_colour: bool,
}

impl Screen<'_> {
    pub(crate) fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    /// Text at the left edge, wrapped.
    pub(crate) fn heading(&mut self, style: Style, text: &str) -> io::Result<()> {
        for line in self.wrap(text, 0) {
            self.print(&self.row(None, 0, [(style, &*line)]))?;
        }
        Ok(())
    }

    /// A label and its text. After `most` lines, the rest is counted instead of shown.
    pub(crate) fn field(
        &mut self,
        label: (Style, &str),
        (style, text): (Style, &str),
        most: Option<usize>,
    ) -> io::Result<()> {
        let mut label = Some(label);
        let mut room = most.unwrap_or(usize::MAX);
        let mut rest = text.trim_matches(['\r', '\n']);
        loop {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            let line = line.trim_end_matches('\r');
            // What will not be shown is not wrapped either.
            let needed = line.char_indices().nth(room.saturating_add(1).saturating_mul(self.width));
            let pieces = self.wrap(&line[..needed.map_or(line.len(), |(at, _)| at)], LABELS);
            for piece in pieces.iter().take(room) {
                let row = self.row(label.take(), LABELS, [(style, &**piece)]);
                self.print(row.trim_end())?;
            }
            let is_whole = pieces.len() <= room && needed.is_none();
            room = room.saturating_sub(pieces.len());
            if is_whole && after.is_empty() {
                return Ok(());
            } else if room == 0 || !is_whole {
                let folded = format!("… {} in all", crate::words::size(text.len() as u64));
                return self.print(&self.row(label, LABELS, [(DIM, &*folded)]));
            }
            rest = after;
        }
    }

    /// A label and as much of its text as fits on one line.
    pub(crate) fn one_line(
        &mut self,
        label: (Style, &str),
        (style, text): (Style, &str),
    ) -> io::Result<()> {
        let text = crate::words::excerpt(text, self.room() + 1);
        self.line(Some(label), &[(style, &text)], Overflow::Cut)
    }

    /// One line whose spaces matter, beside its label. With no label, it stands at the left edge.
    pub(crate) fn line(
        &mut self,
        mut label: Option<(Style, &str)>,
        runs: &[(Style, &str)],
        overflow: Overflow,
    ) -> io::Result<()> {
        let mut indent = 0;
        let room = if overflow == Overflow::Leave { usize::MAX } else { self.room() };
        let mut runs = runs.iter().copied().filter(|(_, text)| !text.is_empty()).peekable();
        loop {
            let (mut row, mut ends, mut width) =
                (String::with_capacity(room.min(256)), Vec::<(Style, usize)>::new(), 0);
            while let Some((style, text)) = runs.peek_mut() {
                let (start, fitting) =
                    (row.len(), text.floor_char_boundary(room.saturating_sub(width)));
                let mut taken = plain_start(&text[..fitting]);
                if taken.is_empty() {
                    taken = &text[..text.ceil_char_boundary(1)];
                    taken.chars().for_each(|char| push_safely(&mut row, char));
                    width += display_width(&row[start..]);
                } else {
                    row.push_str(taken);
                    width += taken.len();
                }
                if width > room && start > 0 {
                    break;
                }
                match ends.last_mut() {
                    Some((last, end)) if last == style => *end = row.len(),
                    _ => ends.push((*style, row.len())),
                }
                *text = &text[taken.len()..];
                runs.next_if(|(_, text)| text.is_empty());
            }
            let starts = [0].into_iter().chain(ends.iter().map(|(_, end)| *end));
            let spans =
                ends.iter().zip(starts).map(|(&(style, end), start)| (style, &row[start..end]));
            let row = self.row(label.take(), indent, spans);
            match runs.peek() {
                None => return self.print(row.trim_end()),
                Some(_) if overflow == Overflow::Cut => return self.print(&(row + "…")),
                Some(_) => self.print(&row)?,
            }
            indent = LABELS;
        }
    }

    /// The columns beside a label, but for one that an ellipsis may need.
    pub(crate) fn room(&self) -> usize {
        self.width.saturating_sub(LABELS + 1).max(8)
    }

    /// Text that is safe already, in its colours, after a label or else after `indent` blanks.
    fn row<'t>(
        &self,
        label: Option<(Style, &str)>,
        indent: usize,
        runs: impl IntoIterator<Item = (Style, &'t str)>,
    ) -> String {
        let mut row = String::with_capacity(256);
        let mut paint = |style: Style, blanks: usize, text: &str| {
            row.extend(self.has_colour.then(|| style.to_string()));
            row.extend([&MARGIN[..blanks], text]);
            row.extend(self.has_colour.then(|| format!("{style:#}")));
        };
        match label {
            Some((style, label)) => {
                paint(style, (LABELS - 2).saturating_sub(label.chars().count()), label);
                paint(PLAIN, 2, "");
            }
            None => paint(PLAIN, indent, ""),
        }
        runs.into_iter().for_each(|(style, text)| paint(style, 0, text));
        row
    }

    fn print(&mut self, row: &str) -> io::Result<()> {
        self.out.write_all(row.as_bytes())?;
        self.out.write_all(b"\n")
    }

    /// Each wrapped piece is escaped again, because a CI runner reads commands at the start of a
    /// line. One column is kept free for the backslash that this can add.
    fn wrap(&self, line: &str, indent: usize) -> Vec<String> {
        let options = textwrap::Options::new(self.width.saturating_sub(indent + 1).max(8))
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        textwrap::wrap(&safe_line(line), options).iter().map(|piece| safe_line(piece)).collect()
    }
}
