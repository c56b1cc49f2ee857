//! The exit codes, which scripts rely on.

use std::process::ExitCode;

use clap::ValueEnum;
use turnscribe::{Manifest, Report, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// What the user asked to be told about is there.
    Tripped = 1,
    /// An argument turned out not to fit the input. Clap uses the same code.
    Usage = 2,
    /// Nothing could be read, or the output could not be written.
    Unusable = 3,
    /// Some inputs could not be read, or under `--strict` were damaged.
    Partial = 4,
    /// `replay` could not reach or start the agent. `git bisect run` skips such a commit.
    Unreached = 125,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FailOn {
    /// The verdict is failed
    Error,
    /// The verdict is failed, suspect or empty
    Warning,
}

impl Exit {
    pub fn of(report: &Report, strict: bool, fail_on: Option<FailOn>) -> Self {
        if !report.is_anything_read() {
            return Self::Unusable;
        }
        Self::of_verdict(report.new_verdict(), is_partial(&report.manifest, strict), fail_on)
    }

    /// The code for unread input wins over the one for `--fail-on`, since the verdict may be wrong.
    pub fn of_verdict(verdict: Verdict, is_partial: bool, fail_on: Option<FailOn>) -> Self {
        match (fail_on, verdict) {
            _ if is_partial => Self::Partial,
            (Some(_), Verdict::Failed) => Self::Tripped,
            (Some(FailOn::Warning), Verdict::Suspect | Verdict::Empty) => Self::Tripped,
            _ => Self::Done,
        }
    }
}

pub fn is_partial(manifest: &Manifest, strict: bool) -> bool {
    !manifest.errors.is_empty() || (strict && manifest.is_damaged)
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
