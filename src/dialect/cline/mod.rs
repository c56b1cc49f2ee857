//! Cline and Roo Code: the two files of a task's folder, and the session files of Cline's SDK.

mod chat;
mod event;
mod history;
mod markup;
mod message;
mod results;
mod screen;
mod session;
mod task;

use std::collections::HashMap;

use self::session::Session;
use self::task::Side;
use super::format::{Assembly, Dialect, Files, warn_of_strays};
use super::sub_agent_files::SubAgentFiles;
use super::ties::Ties;
use super::unknown_kinds::UnknownKinds;
use crate::build::Family;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::Peek;
use crate::place::split_path;

/// What a task's folder holds besides its recording.
const BESIDE_TASK: [&str; 3] = ["task_metadata.json", "context_history.json", "history_item.json"];

pub(super) struct Cline;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// `api_conversation_history.json`
    History,
    /// `ui_messages.json`
    Screen,
    /// The screen's records as the CLI prints them.
    ScreenLines,
    /// `ID.messages.json`, or `ID.json` with that session's status.
    Session,
}

#[derive(Default)]
pub(super) struct File {
    histories: Vec<Side>,
    screens: Vec<Side>,
    sessions: Vec<Session>,
}

impl Dialect for Cline {
    const NAME: &'static str = "cline";
    type Layout = Layout;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Layout> {
        if probe.has("ts") {
            event::is_record(probe.value).then_some(Layout::ScreenLines)
        } else if session::is_messages(probe) || session::is_manifest(probe) {
            Some(Layout::Session)
        } else {
            layout_of_list(probe.value)
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        let (mut file, mut unknown) = (File::default(), UnknownKinds::default());
        if layout == Layout::ScreenLines {
            let records = source.map_lines(event::is_record, event::parse);
            file.screens = screen::read(records, source, &mut unknown);
        }
        // Joined files may be of any of the kinds.
        while source.next_document() {
            let document = source.peek();
            if !document.is_array() {
                file.sessions.extend(Session::read(source, &mut unknown)?);
            } else if event::may_be_record(document.first()) {
                let records = source.map_items(event::parse);
                file.screens.extend(screen::read(records, source, &mut unknown));
            } else {
                file.histories.push(history::read(source, &mut unknown));
            }
        }
        unknown.report(&source.path, Some("Cline or Roo Code"), &mut source.log);
        Ok(file)
    }

    fn companions(file: &File) -> Vec<String> {
        let is_task = !file.histories.is_empty() || !file.screens.is_empty();
        let of_task = BESIDE_TASK.into_iter().filter(|_| is_task).map(String::from);
        let ids = file.sessions.iter().filter_map(Session::id);
        of_task.chain(ids.flat_map(session::companions)).collect()
    }

    fn sub_agent_files(file: &File, path: &str) -> Vec<SubAgentFiles> {
        file.sessions.iter().filter_map(|session| session.sub_agent_files(path)).collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let Some(layout) = layout_of_list(probe.value) else {
            return session::ties(probe, path, ties);
        };
        let (folder, name) = split_path(path);
        let key = format!("cline task {folder}");
        if layout == Layout::History {
            ties.offer(key)
        } else {
            ties.settle_for(key)
        }
        ties.own(path, BESIDE_TASK);
        // Every task has files of these names, so only its folder tells it from the others.
        ties.names_folder = matches!(name, "api_conversation_history.json" | "ui_messages.json");
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        let (mut all, mut positions) = (File::default(), HashMap::new());
        for (position, (path, file)) in files.into_iter().enumerate() {
            positions.entry(path).or_insert(position);
            all.histories.extend(file.histories);
            all.screens.extend(file.screens);
            all.sessions.extend(file.sessions);
        }
        let Assembly { families, log, .. } = assembly;
        families.extend(task::join(all.histories, all.screens, log).into_iter().map(Family::from));
        families.extend(session::families(all.sessions, log));
        for member in families.iter_mut().flat_map(Family::members_mut) {
            warn_of_strays([&*member], log);
        }
        families.retain(|family| !family.is_empty());
        families.sort_by_key(|family| positions.get(family.root().source.path()));
    }
}

fn layout_of_list(list: Peek) -> Option<Layout> {
    // Any format may be a list, so the start of the first item must be promising before more is read.
    let first = list.first();
    let start = &first.onwards()[..first.onwards().len().min(1024)];
    if event::may_be_record(Peek::new(start)) {
        event::is_record(first).then_some(Layout::Screen)
    } else {
        (history::may_open(start) && history::opens(first)).then_some(Layout::History)
    }
}
