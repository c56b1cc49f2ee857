//! Sorts the lines of one file into its conversations.

use std::sync::Arc;

use foldhash::HashSet;

use super::chat::Chat;
use super::history::History;
use super::line::{Header, Line};
use super::qwen::Entry;
use super::stream::{Event, Stream};
use crate::build::{Endings, Sessions, Stamp};
use crate::dialect::format::warn_of_strays;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::Text;
use crate::log::{Log, counted_at};
use crate::model::Status;
use crate::place::{Place, split_path};

const GEMINI: &str = "Gemini CLI";
const QWEN: &str = "Qwen Code";

pub(super) struct Splitter {
    path: Arc<str>,
    /// Each kind of recording has its own, because a session and its stream share their id.
    sessions: Group<History>,
    qwen_sessions: Group<HashSet<String>>,
    streams: Group<Stream>,
    rewinds: Vec<Place>,
    unknown: UnknownKinds,
    log: Log,
}

/// The conversations of one kind, each with what its reader must remember.
#[derive(Default)]
struct Group<State> {
    by_id: Sessions<(Chat, State)>,
    /// The position of the one that a record with no id belongs to.
    current: Option<usize>,
}

impl<State: Default> Group<State> {
    /// Makes the conversation with this id the current one. With no id, a new one begins.
    fn switch_to(&mut self, id: Option<&Text>, place: &Place, endings: Endings) {
        self.current = Some(self.by_id.find_or_add(id, || {
            let mut chat = Chat::new(place, endings);
            chat.builder.meta.session_id = id.cloned();
            (chat, State::default())
        }));
    }

    /// The current conversation, which counts the record at `place`.
    fn take(&mut self, place: &Place, endings: Endings) -> &mut (Chat, State) {
        if self.current.is_none() {
            self.switch_to(None, place, endings);
        }
        let current = &mut self.by_id.all[self.current.unwrap_or_default()];
        current.0.builder.meta.records += 1;
        current
    }
}

impl Splitter {
    pub(super) fn new(path: &Arc<str>) -> Self {
        Self {
            path: path.clone(),
            sessions: Group::default(),
            qwen_sessions: Group::default(),
            streams: Group::default(),
            rewinds: Vec::new(),
            unknown: UnknownKinds::default(),
            log: Log::default(),
        }
    }

    pub(super) fn take(&mut self, place: Place, line: Line) {
        match line {
            Line::Header(header) => self.take_header(header, &place),
            Line::Message(message) => self.history(&place).add(*message, place),
            Line::Snapshot(messages) => self.history(&place).add_snapshot(messages, &place),
            Line::Removed(ids) => self.history(&place).drop_replacements_of(&ids),
            Line::Rewind => self.rewinds.push(place),
            Line::Qwen(entry) => self.take_qwen(*entry, place),
            Line::Event(event, time) => {
                if let Event::Init { session_id, .. } = &event {
                    self.streams.switch_to(session_id.as_ref(), &place, Endings::Recorded);
                }
                let (chat, stream) = self.streams.take(&place, Endings::Recorded);
                let warning = stream.take(event, chat.builder.at(Stamp::new(place.clone(), time)));
                self.note_warnings(&place, warning);
            }
            Line::Summary(summary) => {
                self.streams.switch_to(summary.session_id.as_ref(), &place, Endings::Recorded);
                let (chat, _) = self.streams.take(&place, Endings::Recorded);
                let warnings = summary.add_to(chat.builder.at(&place));
                self.note_warnings(&place, warnings);
            }
            Line::Unknown(kind) => self.unknown.add(kind),
        }
    }

    fn history(&mut self, place: &Place) -> &mut History {
        &mut self.sessions.take(place, Endings::Inferred).1
    }

    fn take_header(
        &mut self,
        Header { session_id, kind, start_time, messages }: Header,
        place: &Place,
    ) {
        self.sessions.switch_to(session_id.as_ref(), place, Endings::Inferred);
        let (chat, history) = self.sessions.take(place, Endings::Inferred);
        chat.builder.meta.started = start_time;
        if kind.as_deref() == Some("subagent") {
            let folder = split_path(&self.path).0.trim_end_matches('/');
            chat.parent_session = Some(split_path(folder).1.into());
        }
        messages.into_iter().for_each(|message| history.add(message, place.clone()));
    }

    fn take_qwen(&mut self, entry: Entry, place: Place) {
        if let Some(id) = entry.agent_id.as_ref().or(entry.session_id.as_ref()) {
            self.qwen_sessions.switch_to(Some(id), &place, Endings::Inferred);
        }
        let (chat, seen) = self.qwen_sessions.take(&place, Endings::Inferred);
        if entry.agent_id.is_some() {
            chat.parent_session.clone_from(&entry.session_id);
        }
        if seen.insert(entry.uuid.clone()) {
            self.rewinds.extend(entry.is_rewind().then(|| place.clone()));
            entry.add_to(chat, place, &mut self.unknown);
        }
    }

    fn note_warnings(&mut self, place: &Place, warnings: impl IntoIterator<Item = Text>) {
        for warning in warnings {
            let line = warning.lines().next().unwrap_or_default().trim_end_matches('.');
            self.log.note(place, format!("{GEMINI} warned: {line}"));
        }
    }

    pub(super) fn finish(mut self, log: &mut Log) -> Vec<Chat> {
        let mut chats = Vec::new();
        let mut add = |mut chat: Chat, agent: &str| {
            chat.builder.meta.agent = Some(agent.into());
            chat.finish();
            chats.push(chat);
        };
        for (mut chat, history) in self.sessions.by_id.all {
            history.add_to(&mut chat, &mut self.unknown);
            note_unsaved_error(&chat, &mut self.log);
            add(chat, GEMINI);
        }
        let producer = if self.qwen_sessions.current.is_some() { QWEN } else { GEMINI };
        self.qwen_sessions.by_id.all.into_iter().for_each(|(chat, _)| add(chat, QWEN));
        self.streams.by_id.all.into_iter().for_each(|(chat, _)| add(chat, GEMINI));
        chats.sort_by_key(|chat| chat.first_line);

        log.append(self.log);
        if !self.rewinds.is_empty() {
            let rewinds = counted_at(&Vec::from_iter(&self.rewinds), "rewind");
            log.note(&self.path, format!("kept the messages that were undone by {rewinds}"));
        }
        self.unknown.report(&self.path, Some(producer), log);
        warn_of_strays(chats.iter().map(|chat| &chat.builder), log);
        chats
    }
}

fn note_unsaved_error(chat: &Chat, log: &mut Log) {
    let mut turns = chat.builder.turns().rev();
    if let Some(turn) = turns.find(|turn| turn.ending().outcome.status == Status::Incomplete) {
        let fact = "a turn stops here with no ending. A headless run does not save its API error in \
                    the session, so look at what the run printed";
        log.note(turn.end_place(), fact);
    }
}
