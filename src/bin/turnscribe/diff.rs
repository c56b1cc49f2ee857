//! `diff`: where two runs part ways.

use std::path::PathBuf;

use clap::Args;

use crate::args::Reading;
use crate::console;
use crate::exit::Exit;

#[derive(Args)]
#[command(
    after_help = "Example:\n  turnscribe diff passing.json failing.zip\n\nExits with 1 if they differ."
)]
pub struct Diff {
    /// A recording, such as a passing run
    a: PathBuf,
    /// Another, in any format
    b: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Diff {
    pub fn run(self) -> Result<Exit, Exit> {
        let reader = self.reading.reader()?;
        let reports = [&self.a, &self.b].map(|input| reader.read([input]));
        reports.each_ref().map(console::check_inputs).into_iter().collect::<Result<(), _>>()?;
        for warning in reports.iter().flat_map(|report| report.manifest.warnings.iter().take(3)) {
            console::warn(warning);
        }

        let diff = turnscribe::Diff::new(&reports[0], &reports[1]);
        if self.json {
            console::print_value(&diff)?;
        } else {
            console::print(|out| diff.show(console::width(), console::has_colour(), out))?;
        }
        let is_partial = reports
            .iter()
            .any(|report| Exit::of(report, self.reading.strict, None) == Exit::Partial);
        Ok(match diff.is_same() {
            _ if is_partial => Exit::Partial,
            true => Exit::Done,
            false => Exit::Tripped,
        })
    }
}
