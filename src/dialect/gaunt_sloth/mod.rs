//! Gaunt Sloth: eval and batch output, saved turn results, debug dumps and crash snapshots.

mod assemble;
mod document;
mod dump;
mod fields;
mod messages;
mod notices;
mod results;
mod screen;
mod termination;

use self::document::{Document, Kind};
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::place::split_path;

/// All the files of a debug dump. Those that hold part of the conversation are recognised and read
/// as well.
const DUMP_FILES: [&str; 9] = [
    "approvals.json",
    "config.json",
    "debug-log.txt",
    "env.json",
    "git-state.json",
    "model-messages.json",
    "model-request.json",
    "termination.json",
    "transcript.json",
];

pub(super) struct GauntSloth;

impl Dialect for GauntSloth {
    const NAME: &'static str = "gaunt-sloth";
    /// The kind is decided for each document, not for the file.
    type Layout = ();
    type File = Vec<Document>;

    fn recognise(probe: &Probe) -> Option<()> {
        let mut first_items = probe.value.items().take(16);
        let is_list = first_items.any(|item| Kind::of_value(item).is_some_and(Kind::marks_a_list));
        (is_list || Kind::of(|key| probe.get(key)).is_some_and(Kind::stands_alone)).then_some(())
    }

    fn read((): (), source: &mut Source) -> Result<Vec<Document>, Refusal> {
        Ok(document::read_all(source))
    }

    fn companions(file: &Vec<Document>) -> Vec<String> {
        match file[..] {
            [Document::Dump(dump::Part::Env(_))] => DUMP_FILES.map(String::from).into(),
            _ => Vec::new(),
        }
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let key = format!("results in {}", split_path(path).0);
        match Kind::of(|key| probe.get(key))
            .or_else(|| probe.value.items().take(16).find_map(Kind::of_value))
        {
            Some(kind @ (Kind::Summary | Kind::Index | Kind::Env)) => {
                ties.own(path, DUMP_FILES.into_iter().filter(|_| matches!(kind, Kind::Env)));
                ties.offer(key);
                ties.names_folder = true;
            }
            Some(Kind::TurnResult | Kind::Crash) | None => {}
            Some(_) => ties.want(key),
        }
    }

    fn assemble(files: Files<Vec<Document>>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}
