//! `diff`: where two runs part ways.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::args::Reading;
use crate::console;
use crate::exit::Exit;
use crate::kept::{self, Kept};

const EXAMPLES: &str = "\
Examples:
  turnscribe diff passing.json failing.zip
  turnscribe diff passing.json --last --calls

Exits with 1 if they differ.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    /// A recording, such as a passing run
    a: PathBuf,
    /// Another, in any format; --last or --session can stand for it
    #[arg(required_unless_present_any = kept::FLAGS, conflicts_with_all = kept::FLAGS)]
    b: Option<PathBuf>,
    #[command(flatten)]
    kept: Kept,
    /// Align the calls of the two runs and show both answers; wording is no difference
    #[arg(long)]
    calls: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Diff {
    pub fn run(self) -> Result<Exit, Exit> {
        let reader = self.reading.reader()?;
        let b = self.kept.path(false)?.or(self.b.clone());
        let reports = [reader.read([&self.a]), reader.read(b)];
        reports.each_ref().map(console::check_inputs).into_iter().collect::<Result<(), _>>()?;
        for warning in reports.iter().flat_map(|report| report.manifest.warnings.iter().take(3)) {
            console::warn(warning);
        }

        let (width, has_colour) = (console::width(), console::has_colour());
        let is_same = if self.calls {
            let diff = turnscribe::CallDiff::new(&reports[0], &reports[1]);
            self.print(&diff, |out| diff.show(width, has_colour, out))?;
            diff.is_same()
        } else {
            let diff = turnscribe::Diff::new(&reports[0], &reports[1]);
            self.print(&diff, |out| diff.show(width, has_colour, out))?;
            diff.is_same()
        };
        let is_partial = reports
            .iter()
            .any(|report| Exit::of(report, self.reading.strict, None) == Exit::Partial);
        Ok(match is_same {
            _ if is_partial => Exit::Partial,
            true => Exit::Done,
            false => Exit::Tripped,
        })
    }

    fn print(
        &self,
        diff: &impl Serialize,
        show: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Exit> {
        if self.json { console::print_value(diff) } else { console::print(show) }
    }
}
