//! `pack`: a small, clean bug bundle.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use indicatif::BinaryBytes;
use turnscribe::{Selection, safe_line};

use crate::args::{Inputs, Reading, parse_turns};
use crate::console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  turnscribe pack --last --turns 3-4 --note 'It deleted my tests.' -o bug.zip
  turnscribe pack session.jsonl -o bug.zip --redact-key customerId";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Pack {
    #[command(flatten)]
    inputs: Inputs,
    /// The bundle
    #[arg(short, long, value_name = "FILE.zip", value_parser = PathBufValueParser::new().try_map(named_zip))]
    output: PathBuf,
    /// Pack only these turns and their sub-agents: 3, 3-5 or 3-, counting from 1
    #[arg(long, alias = "turn", value_name = "RANGE", value_parser = parse_turns)]
    turns: Option<RangeInclusive<usize>>,
    /// Pack only this conversation and its sub-agents
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Say what went wrong, for whoever reads the bundle
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Also scrub the value of every key with this name (repeatable)
    #[arg(long, value_name = "NAME")]
    redact_key: Vec<String>,
    /// Print nothing but warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Pack {
    pub fn run(self) -> Result<Exit, Exit> {
        let report = self.reading.reader()?.read(self.inputs.paths(self.quiet)?);
        console::check_inputs(&report)?;
        let exit = Exit::of(&report, self.reading.strict, None);

        let mut pack = turnscribe::Pack::default();
        pack.selection = Selection { conversation: self.conversation, turns: self.turns };
        (pack.note, pack.redacted_keys) = (self.note, self.redact_key);
        let packed = report.pack(&pack).map_err(|error| console::not_found(&error))?;
        let bytes = packed.write_to(&self.output).map_err(|error| {
            console::error(
                error,
                "give -o another name, in a folder that is writable and no input",
            );
            Exit::Unusable
        })?;

        if !self.quiet {
            let written = format!("Wrote    {} ({})", self.output.display(), BinaryBytes(bytes));
            let advice =
                "Hiding is a best effort. Before you send it, read report.html in the zip.";
            console::print(|out| {
                writeln!(out, "{}{}\n{advice}", packed.summary(), safe_line(&written))
            })?;
        }
        packed.warnings().iter().for_each(console::warn);
        Ok(exit)
    }
}

fn named_zip(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_zip = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    is_zip.then_some(path).ok_or("a bundle is a zip, so give a name such as bug.zip")
}
