//! OpenHands' event logs: those of 0.x, and those of the SDK on which 1.x is built.

mod event;
mod file;
mod join;
mod sdk;
mod session;
mod state;
mod v0;

use self::event::is_event;
use self::file::{History, Layout};
use self::join::Folder;
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::{Peek, Skim};

/// The other files in a conversation's folder. They hold settings, and are no recordings.
const SETTINGS: [&str; 6] = [
    "meta.json",
    "metadata.json",
    "init.json",
    "llm_registry.json",
    "exp_config.json",
    "TASKS.json",
];

pub(super) struct OpenHands;

impl Dialect for OpenHands {
    const NAME: &'static str = "openhands";
    type Layout = Layout;
    type File = Vec<History>;

    fn recognise(probe: &Probe) -> Option<Layout> {
        let get = |key: &str| probe.get(key);
        if is_event(get) || state::is_state(get) || file::holds_events(get("history")) {
            return Some(Layout::Lines);
        }
        let mut lists = file::LISTS.into_iter().map(get);
        let is_document = lists.any(file::holds_events)
            || file::holds_events(probe.value)
            || file::holds_events(probe.value.first().get("history"));
        is_document.then_some(Layout::Documents)
    }

    /// An event's own file may be cut off before the keys that tell its kind.
    fn recognise_text(head: &[u8]) -> Option<Layout> {
        let event = Peek::new(head);
        let keys = event.members().take(3).map(|(key, _)| key);
        let is_cut_event = keys.eq([&b"id"[..], b"timestamp", b"source"])
            && event::is_source(event.get("source"))
            && Skim::length(event.onwards()).is_none();
        is_cut_event.then_some(Layout::Lines)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Vec<History>, Refusal> {
        Ok(file::read(layout, source))
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let (get, folder) = (|key: &str| probe.get(key), Folder::of(path));
        let conversation = format!("openhands {}", folder.conversation);
        if folder.is_cache {
            // The recording should go by the name of the events' folder, if that is there.
            ties.want(conversation.clone());
            ties.share(format!("{conversation} cache"));
        } else if state::is_state(get) || (is_event(get) && !probe.value.rest().exists()) {
            ties.share(conversation);
        } else {
            // A list of events may have its state beside it.
            ties.settle_for(conversation);
            let first = probe.get("items").first().get("id").str();
            first.into_iter().for_each(|id| ties.want(format!("openhands page {id}")));
            let next = probe.get("next_page_id").str();
            next.into_iter().for_each(|id| ties.offer(format!("openhands page {id}")));
            return;
        }
        ties.names_folder = true;
        // Owning the folders takes in the files that are too damaged to be recognised.
        ties.own(folder.conversation, SETTINGS.into_iter().chain(Folder::OF_EVENTS));
    }

    fn assemble(files: Files<Vec<History>>, assembly: &mut Assembly) {
        for history in
            join::join(files.into_iter().flat_map(|(_, histories)| histories), &mut assembly.log)
        {
            let conversation = history.into_conversation(&mut assembly.log);
            assembly.add(conversation);
        }
    }
}
