//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;
use turnscribe::{InputError, KnownIssues, Prices, Reader, View};

use crate::console;
use crate::exit::{Exit, FailOn};
use crate::kept::{self, Kept};

/// The recordings to read.
#[derive(Args)]
pub struct Inputs {
    /// Files, folders or archives (zip, gzip, zstd, tar); - for standard input
    #[arg(required_unless_present_any = kept::FLAGS, value_name = "INPUT")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    kept: Kept,
}

impl Inputs {
    /// The paths that were typed, and then the session that a flag stands for.
    pub fn paths(&self, is_quiet: bool) -> Result<Vec<PathBuf>, Exit> {
        Ok(self.paths.iter().cloned().chain(self.kept.path(is_quiet)?).collect())
    }
}

/// How recordings are read.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Read only this format, instead of detecting each file's
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Reader::dialects()))]
    dialect: Option<String>,
    /// Validate all JSON, not only the records that matter, and exit with 4 on any damage
    #[arg(long)]
    pub strict: bool,
    /// Refuse a file that holds more than this once expanded
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = parse_size)]
    max_bytes: u64,
    /// Show likely secrets and personal details in findings and views, instead of masking them
    #[arg(long)]
    no_mask: bool,
    /// Label the findings that this TOML file lists, and keep them from tripping --fail-on
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Estimate the costs that are not recorded, from LiteLLM's JSON file of prices
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
}

impl Reading {
    pub fn reader(&self) -> Result<Reader, Exit> {
        let mut reader = self.plain_reader();
        if let Some(path) = &self.known {
            reader =
                reader.known(load(path, "pass a TOML file of known issues", KnownIssues::parse)?);
        }
        if let Some(path) = &self.prices {
            reader =
                reader.prices(load(path, "pass LiteLLM's JSON file of prices", Prices::parse)?);
        }
        Ok(self.dialect.iter().fold(reader, Reader::dialect))
    }

    fn plain_reader(&self) -> Reader {
        Reader::new().strict(self.strict).max_bytes(self.max_bytes).mask(!self.no_mask)
    }
}

/// Reads the file that a flag names. `advice` is for one that cannot be opened.
fn load<T>(
    path: &Path,
    advice: &str,
    parse: fn(&str, &str) -> Result<T, InputError>,
) -> Result<T, Exit> {
    let text = console::read_text(path, advice).ok_or(Exit::Usage)?;
    parse(&path.display().to_string(), &text).map_err(|error| {
        console::input_errors(&[error]);
        Exit::Usage
    })
}

/// What a recording is held against.
#[derive(Args)]
pub struct Comparing {
    /// Report the writes that differ from this passing run of the same task (repeatable)
    #[arg(long, value_name = "RUN")]
    good: Vec<PathBuf>,
}

impl Comparing {
    /// A good run that is not whole would make right writes look wrong, so it is refused.
    pub fn reader(&self, reading: &Reading) -> Result<Reader, Exit> {
        let plain = reading.plain_reader();
        self.good.iter().try_fold(reading.reader()?, |reader, path| {
            let run = plain.read([path]);
            console::input_errors(&run.manifest.errors);
            let problem = if !run.manifest.errors.is_empty() {
                "cannot be read"
            } else if run.manifest.is_damaged {
                "is damaged"
            } else if run.conversations.is_empty() {
                "has no conversation"
            } else {
                return Ok(reader.good(&run));
            };
            console::error(
                format_args!("the good run {} {problem}", path.display()),
                "give --good a whole recording of a run that passed, or its report",
            );
            Err(Exit::Usage)
        })
    }
}

/// What a run prints, and how it exits.
#[derive(Args)]
pub struct Ending {
    /// Exit with 1 when a finding is this grave
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    /// Leave out the summary
    #[arg(short, long)]
    pub quiet: bool,
}

/// What a report holds.
#[derive(Args)]
pub struct Writing {
    /// Also write these views
    #[arg(long, value_name = "VIEWS", value_delimiter = ',')]
    pub report: Vec<View>,
    /// Scrub likely secrets, e-mail addresses and home-folder names from every file
    #[arg(long)]
    redact: bool,
    /// Also scrub the value of every key with this name (repeatable; implies --redact)
    #[arg(long, value_name = "NAME")]
    redact_key: Vec<String>,
}

impl Writing {
    /// `None` if nothing is to be redacted.
    pub fn redacted_keys(&self) -> Option<&[String]> {
        (self.redact || !self.redact_key.is_empty()).then_some(&self.redact_key)
    }
}

/// `3`, `3-5` or `3-`, as positions from 0.
pub fn parse_turns(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    const HINT: &str = "expected a turn such as 3, or a range such as 3-5 or 3-, counting from 1";
    let position = |text: &str| text.trim().parse::<NonZeroUsize>().map(|it| it.get() - 1);
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { Ok(usize::MAX) } else { position(last) };
    let range = position(first).ok().zip(last.ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or(HINT)
}

/// `1048576`, `500MB` (decimal), or `1.5G` and `8GiB` (binary).
fn parse_size(text: &str) -> Result<u64, &'static str> {
    const HINT: &str = "expected a size such as 500MB, 2GiB or 1048576";
    let (number, unit) =
        text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let factor = match unit.split_at_checked(1) {
        _ if matches!(unit.as_str(), "" | "b") => 1.0,
        Some((prefix, rest @ ("" | "ib" | "b"))) => {
            let power = "kmgt".find(prefix).ok_or(HINT)? as i32 + 1;
            f64::powi(if rest == "b" { 1000.0 } else { 1024.0 }, power)
        }
        _ => return Err(HINT),
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0).ok_or(HINT)?;
    Ok((number * factor) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_decimal_and_binary_units() {
        for (text, bytes) in
            [("12", 12), ("2kB", 2000), ("1.5K", 1536), ("8GiB", 8 << 30), ("3 mib", 3 << 20)]
        {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        assert!(["", "-1", "5x", "GiB", "1é"].iter().all(|text| parse_size(text).is_err()));
    }
}
