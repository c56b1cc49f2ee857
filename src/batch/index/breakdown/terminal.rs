//! A breakdown in the terminal: the table, each value's reasons, and the baseline.

use std::io;

use textwrap::core::display_width;

use super::{Baseline, Breakdown, Figures};
use crate::view::safe_line;
use crate::view::screen::{BOLD, DIM, PLAIN, Screen};
use crate::words::counted;

impl Breakdown<'_> {
    /// Lists at most `most` groups for a value, and twice as many values.
    pub(in crate::batch::index) fn show(&self, most: usize, screen: &mut Screen) -> io::Result<()> {
        let most_values = most.saturating_mul(2);
        self.show_table(most_values, screen)?;
        self.caveat.iter().try_for_each(|caveat| screen.heading(DIM, caveat))?;
        for value in self.values.iter().take(most_values) {
            let (reasons, others) = (value.reasons(), value.other_reasons());
            if reasons.is_empty() && others.is_none() {
                continue;
            }
            screen.blank()?;
            screen.heading(BOLD, &format!("What went wrong with {}", value.name()))?;
            for share in reasons {
                screen
                    .one_line((PLAIN, &format!("{}×", share.not_passed)), (PLAIN, &share.title))?;
            }
            others.iter().try_for_each(|others| screen.field((DIM, ""), (DIM, others), None))?;
        }
        self.baseline.iter().try_for_each(|baseline| baseline.show(most, most_values, screen))
    }

    fn show_table(&self, most: usize, screen: &mut Screen) -> io::Result<()> {
        let values = &self.values[..self.values.len().min(most)];
        let title = format!("By {}, worst first", self.key);
        let names = [&*title].into_iter().chain(values.iter().map(|it| it.name()));
        let names: Vec<_> = names.map(safe_line).collect();
        let mut figures = vec![String::new(); names.len()];
        for Figures { title, cells } in Figures::of(values) {
            let cells = || [&title].into_iter().chain(&cells);
            let width = cells().map(|cell| display_width(cell)).max().unwrap_or(0);
            figures
                .iter_mut()
                .zip(cells())
                .for_each(|(line, it)| *line += &format!("  {it:>width$}"));
        }
        let widest = names.iter().map(|name| display_width(name)).max().unwrap_or(0);
        let is_roomy = widest + display_width(&figures[0]) < screen.width;
        screen.blank()?;
        for (at, (name, figures)) in names.iter().zip(figures).enumerate() {
            let style = if at == 0 { BOLD } else { PLAIN };
            if is_roomy {
                let padding = " ".repeat(widest - display_width(name));
                screen.heading(style, &format!("{name}{padding}{figures}"))?;
            } else {
                screen.heading(style, name)?;
                screen.heading(style, &figures)?;
            }
        }
        more_values(self.values.len() - values.len(), screen)
    }
}

impl Baseline<'_> {
    fn show(&self, most: usize, most_values: usize, screen: &mut Screen) -> io::Result<()> {
        screen.blank()?;
        screen.heading(BOLD, &self.heading())?;
        for regressions in self.by_value().take(most_values) {
            screen.heading(PLAIN, &regressions[0].value)?;
            for it in regressions.iter().take(most) {
                let text = format!("{}: {}", self.counts(it), it.share.title);
                screen.field((DIM, it.kind()), (PLAIN, &text), Some(2))?;
            }
            if let more @ 1.. = regressions.len().saturating_sub(most) {
                screen
                    .one_line((DIM, ""), (DIM, &format!("and {}", counted(more, "more group"))))?;
            }
        }
        more_values(self.by_value().count().saturating_sub(most_values), screen)
    }
}

fn more_values(count: usize, screen: &mut Screen) -> io::Result<()> {
    if count == 0 {
        Ok(())
    } else {
        screen.heading(DIM, &format!("and {}", counted(count, "more value")))
    }
}
