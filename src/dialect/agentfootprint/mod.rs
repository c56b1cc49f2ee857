//! agentfootprint: recordings, envelopes, bug bundles, event logs and the stores that hold them.

mod assemble;
mod bundle;
mod document;
mod endings;
mod event;
pub(crate) mod packed;
mod payloads;
mod placeholders;
mod record;
mod run;
mod skimmed;
mod translate;

use self::assemble::File;
use self::bundle::BundleManifest;
use self::document::Documents;
use self::event::ListKind;
use self::record::{Events, PREFIX};
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::build::ConversationBuilder;
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Settings, Source};
use crate::json::Peek;
use crate::place::split_path;

pub(super) struct Agentfootprint;

#[derive(PartialEq)]
pub(super) enum Layout {
    Manifest,
    Document,
    Log(Framing),
    Newer(String),
}

impl Dialect for Agentfootprint {
    const NAME: &'static str = "agentfootprint";
    type Layout = Layout;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Layout> {
        if is_event_type(probe.get("type")) {
            return Some(Layout::Log(Framing::Lines));
        } else if is_event(probe.value.first()) {
            return Some(Layout::Log(Framing::Documents));
        } else if probe.has("manifestVersion") && (probe.has("units") || probe.has("createdAt")) {
            return Some(match probe.get("manifestVersion").bytes() {
                b"1" | b"2" => Layout::Manifest,
                other => Layout::Newer(format!("bundle layout {}", String::from_utf8_lossy(other))),
            });
        }
        let format = probe.get("format").str().or(probe.get("header").get("format").str());
        let is_document = match format {
            Some(format) => format.starts_with(PREFIX),
            None if probe.get("format").bytes() == b"1" => probe
                .get("meta")
                .get("kind")
                .str()
                .is_some_and(|kind| kind.starts_with("recording/")),
            None => {
                let has_runs =
                    probe.has("runIds") || probe.get("envelopes").first().has("recording");
                is_bare_recording(probe) || (probe.has("id") && has_runs)
            }
        };
        is_document.then_some(Layout::Document)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        let mut events = Events::default();
        match layout {
            Layout::Newer(format) => return Err(Refusal::newer(format)),
            Layout::Manifest => return Ok(File::Manifest(BundleManifest::read(source).into())),
            Layout::Document => return Documents::read(source).map(File::Documents),
            Layout::Log(framing) => source.fold_records(
                framing,
                is_event,
                |block: &mut Events, record| block.take(record, ListKind::Log),
                |block| events.append(block),
            ),
        }
        events.report(source);
        Ok(File::Log(events))
    }

    fn companions(file: &File) -> Vec<String> {
        match file {
            File::Manifest(_) => vec!["environment.json".into(), "narrative.txt".into()],
            _ => Vec::new(),
        }
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let meta = probe.get("meta");
        if probe.has("manifestVersion") {
            ties.own(path, bundle::CONTENTS);
            ties.names_folder = true;
        } else if let Some(current) = assemble::current_name(path) {
            ties.join(current);
        } else if let Some(run) = meta.get("origin").get("runId").str() {
            // The parts of one run in an artifact store.
            if meta.get("kind").str() != Some("recording/run") {
                ties.share(format!("parts {}{run}", split_path(path).0));
            }
        }
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

fn is_event_type(name: Peek) -> bool {
    name.str().is_some_and(|name| name.starts_with(PREFIX))
}

fn is_event(value: Peek) -> bool {
    is_event_type(value.get("type"))
}

/// A recording with no envelope. Its keys are common words, so their values are checked too.
fn is_bare_recording(probe: &Probe) -> bool {
    let (snapshot, events) = (probe.get("snapshot"), probe.get("events"));
    let has_only_its_keys =
        || probe.keys().all(|key| [&b"snapshot"[..], b"events", b"structure"].contains(&key));
    events.items().take(16).any(is_event)
        || ["sharedState", "executionTree", "commitLog"].iter().any(|key| snapshot.has(key))
        || (probe.keys().next().is_some() && has_only_its_keys() && !events.first().has("type"))
}

/// The conversation of the events that are given as the items of a JSON array.
pub(crate) fn conversation_of(events: &[u8]) -> ConversationBuilder {
    let mut source = Source::new(&"events".into(), events, Settings::default());
    let mut read = Events::default();
    read.read_items(&mut source, ListKind::Recording);
    run::conversation(vec![run::Run::new(&source.path, read)], None)
}
