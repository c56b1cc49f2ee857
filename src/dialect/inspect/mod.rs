//! Inspect: evaluation logs, as one JSON document or as the entries of an `.eval`.

mod assemble;
mod attachments;
mod conversation;
mod document;
mod message;
mod sample;
mod trace;

use self::document::{Document, HEADER, log_folder};
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::Peek;
use crate::place::folders_above;

pub(super) struct Inspect;

#[derive(PartialEq)]
pub(super) enum Layout {
    /// Logs, or samples without their log.
    Documents,
    /// The summaries or the scores of an `.eval`, which only repeat its samples.
    Digest,
}

/// What lies beside a header and may be too bare to be recognised.
const BESIDE_HEADER: [&str; 3] = ["summaries.json", "reductions.json", "results.json"];

impl Dialect for Inspect {
    const NAME: &'static str = "inspect";
    type Layout = Layout;
    type File = Vec<Document>;

    fn recognise(probe: &Probe) -> Option<Layout> {
        let (eval, first) = (probe.get("eval"), probe.value.first());
        let is_log =
            probe.has("version") && ["task", "run_id", "model"].iter().all(|it| eval.has(it));
        if is_log || is_sample(|key| probe.get(key)) || is_sample(|key| first.get(key)) {
            Some(Layout::Documents)
        } else {
            is_digest(first).then_some(Layout::Digest)
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Self::File, Refusal> {
        if layout == Layout::Documents {
            return document::read(source);
        }
        while source.next_document() {
            source.skip();
        }
        Ok(vec![Document::Digest])
    }

    fn companions(documents: &Self::File) -> Vec<String> {
        let is_header = matches!(&documents[..], [Document::Log(header, _)] if header.is_entry());
        BESIDE_HEADER.iter().filter(|_| is_header).map(|&name| name.to_owned()).collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let key = |folder: &str| format!("Inspect log in {folder}");
        if !probe.has("eval") {
            // A sample's id may hold slashes, so its entry can lie at any depth.
            folders_above(path).for_each(|folder| ties.want(key(folder)));
        } else if let Some(folder) = log_folder(path) {
            ties.offer(key(folder));
            ties.join(&format!("{folder}{HEADER}"));
            ties.names_folder = path.ends_with(HEADER);
            ties.own(path, BESIDE_HEADER.into_iter().chain(["summaries/", "config_updates/"]));
        }
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

fn is_sample<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let has = |key: &str| get(key).exists();
    has("epoch")
        && has("id")
        && (has("messages") || has("message_refs"))
        && (has("target") || has("events"))
}

/// `first` is the first item of a list.
fn is_digest(first: Peek) -> bool {
    match first.members().next() {
        // It must be in view to its end, or it could be a sample whose messages are still to come.
        Some((b"id", _)) => {
            ["epoch", "input", "target"].iter().all(|key| first.has(key)) && first.rest().exists()
        }
        Some((b"scorer", _)) => first.get("samples").first().has("sample_id"),
        _ => false,
    }
}
