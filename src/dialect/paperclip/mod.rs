//! Paperclip: run logs, and the log pages, run records and run events of its HTTP API.

mod acpx;
mod api;
mod assemble;
mod embedded;
mod ending;
mod file;
mod output;
mod page_file;
mod pages;
mod run;
mod run_log;

use self::file::{File, Kind};
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Source};
use crate::place::split_path;

pub(super) struct Paperclip;

impl Dialect for Paperclip {
    const NAME: &'static str = embedded::HOST;
    type Layout = Framing;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Framing> {
        match Kind::of(|key| probe.get(key)) {
            Some(Kind::Chunk | Kind::Event) => Some(Framing::Lines),
            Some(Kind::Page | Kind::Record) => Some(Framing::Documents),
            None => Kind::of_value(probe.value.first()).map(|_| Framing::Documents),
        }
    }

    fn read(framing: Framing, source: &mut Source) -> Result<File, Refusal> {
        Ok(File::read(framing, source))
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let (folder, name) = split_path(path);
        let record = if probe.value.is_array() { probe.value.first() } else { probe.value };
        let kind = Kind::of_value(record);
        let run = match kind {
            Some(Kind::Chunk) => name.split('.').next(),
            Some(Kind::Record) => record.get("id").str(),
            _ => record.get("runId").str(),
        };
        let run = run.unwrap_or_default();
        if let Some(Kind::Chunk) = kind {
            ties.offer(format!("log of {run}"));
            ties.offer(format!("log for the record in {folder}"));
            ties.offer(format!("log for the events in {folder}"));
            return;
        }
        ties.want(format!("log of {run}"));
        ties.share(format!("run {run}"));
        let what = if let Some(Kind::Record) = kind { "record" } else { "events" };
        ties.settle_for(format!("log for the {what} in {folder}"));
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}
