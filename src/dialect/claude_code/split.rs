//! Sorts the lines of one file into its sessions and sub-agents.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::chat::Chat;
use super::denials;
use super::handback::{Handbacks, Returned};
use super::line::{Entry, Line, Links};
use crate::build::{Stamp, Time};
use crate::dialect::format::warn_of_strays;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::Text;
use crate::log::Log;
use crate::model::Call;
use crate::place::Place;
use crate::words::counted;

/// One conversation of a file, with what ties it to others.
pub(in crate::dialect) struct Part {
    pub(super) chat: Box<Chat>,
    pub(super) role: Role,
    /// The position, among its file's parts, of the one that it was recorded within.
    pub(super) parent: Option<usize>,
    /// The ids that a resumed session carried before its last.
    pub(super) former_ids: Vec<Text>,
    pub(super) started: Option<Time>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Main,
    /// A sub-agent with an id.
    Agent(Text),
    /// A sub-agent of version 1.0, which only its chain of parents sets apart.
    Sidechain,
    /// A stream's sub-agent, known by the call that started it.
    Called(Text),
}

impl Part {
    pub(super) fn has_turns(&self) -> bool {
        self.chat.builder.has_turns()
    }

    /// Each id that it has had, if it is a session and no sub-agent.
    pub(super) fn session_ids(&self) -> impl Iterator<Item = &Text> {
        let ids = self.former_ids.iter().chain(&self.chat.builder.meta.session_id);
        ids.filter(|_| self.role == Role::Main)
    }

    pub(in crate::dialect) fn agent_id(&self) -> Option<&Text> {
        match &self.role {
            Role::Agent(id) => Some(id),
            _ => None,
        }
    }
}

pub(super) struct Splitter {
    path: Arc<str>,
    parts: Vec<Part>,
    /// The session that is being read. This and the numbers below are positions in `parts`.
    main: usize,
    streams: HashMap<Text, usize>,
    /// The entry for [`Role::Sidechain`] is the latest sidechain.
    sub_agents: HashMap<Role, usize>,
    by_uuid: HashMap<String, usize>,
    /// The calls that were denied without asking anyone.
    blocked_calls: HashSet<Text>,
    handbacks: Handbacks,
    unknown: UnknownKinds,
    /// The version that wrote the latest unknown kind.
    unknown_version: Option<String>,
}

impl Extend<Line> for Splitter {
    fn extend<I: IntoIterator<Item = Line>>(&mut self, lines: I) {
        let lines = lines.into_iter();
        self.by_uuid.reserve(lines.size_hint().0);
        lines.for_each(|line| self.take(line));
    }
}

impl Splitter {
    pub(super) fn new(path: &Arc<str>) -> Self {
        let mut splitter = Self {
            path: path.clone(),
            parts: Vec::new(),
            main: 0,
            streams: HashMap::default(),
            sub_agents: HashMap::default(),
            by_uuid: HashMap::default(),
            blocked_calls: HashSet::default(),
            handbacks: Handbacks::default(),
            unknown: UnknownKinds::default(),
            unknown_version: None,
        };
        splitter.begin(Role::Main);
        splitter
    }

    fn begin(&mut self, role: Role) -> usize {
        let parent = (role != Role::Main).then_some(self.main);
        let chat = Box::new(Chat::new(Place::file(&self.path)));
        self.parts.push(Part { chat, role, parent, former_ids: Vec::new(), started: None });
        self.parts.len() - 1
    }

    fn take(&mut self, Line { entry, stamp, links, version, unknown }: Line) {
        let seen_in = links.uuid.as_ref().and_then(|uuid| self.by_uuid.get(uuid).copied());
        let at = match (&links.parent_call, &links.agent_id) {
            // A tool's progress record also has a parent call, but is no sub-agent's.
            (Some(_), _) if entry.is_aside() => self.main,
            (Some(call), _) => self.sub_agent(Role::Called(call.clone()), &links),
            (_, Some(id)) if links.is_sidechain => self.sub_agent(Role::Agent(id.clone()), &links),
            _ if links.is_sidechain => seen_in.unwrap_or_else(|| self.sidechain(&links)),
            _ if seen_in == Some(self.main) => self.main,
            _ => self.session(&entry, &links),
        };
        if seen_in == Some(at) {
            return;
        }
        self.note_calls(&entry, &stamp, &links);
        self.by_uuid.extend(links.uuid.map(|uuid| (uuid, at)));
        let Part { chat, started, .. } = &mut self.parts[at];
        *started = started.or(stamp.time);
        let known = &mut chat.builder.meta.version;
        if !unknown.is_empty() {
            self.unknown_version = version.clone().or_else(|| known.clone());
            self.unknown.extend(unknown);
        }
        // A record that is no message may come from the next session.
        if version.is_some() && (known.is_none() || !entry.is_aside()) {
            *known = version;
        }
        chat.take(entry, stamp);
    }

    /// Keeps what a stream says about a call, which may be another conversation's.
    fn note_calls(&mut self, entry: &Entry, stamp: &Stamp, links: &Links) {
        let is_stream = self.parts[self.main].chat.is_stream();
        match entry {
            Entry::Denial(call) => self.blocked_calls.extend([call.clone()]),
            Entry::Results { results, launch: Some(launch), .. } if is_stream => {
                if let Some(call) = results.first().and_then(|step| step.call.id.as_ref()) {
                    self.handbacks.launch(call, launch);
                }
            }
            Entry::TaskStart(task) => self.handbacks.start(task),
            Entry::TaskEnd(task) => {
                // A sub-agent can fail before any message of its own.
                if let Some(call) = self.handbacks.end(task, stamp) {
                    self.sub_agent(Role::Called(call), links);
                }
            }
            _ => {}
        }
    }

    fn sub_agent(&mut self, role: Role, links: &Links) -> usize {
        self.sub_agents.get(&role).copied().unwrap_or_else(|| self.begin_sub_agent(role, links))
    }

    fn begin_sub_agent(&mut self, role: Role, links: &Links) -> usize {
        let at = self.begin(role.clone());
        let main = &self.parts[self.main].chat;
        let (version, is_qwen) = (main.builder.meta.version.clone(), main.is_qwen());
        let chat = &mut self.parts[at].chat;
        chat.builder.meta.session_id.clone_from(&links.session);
        if let Role::Called(call) = &role {
            chat.builder.meta.parent_call = Some(call.clone());
            chat.builder.meta.version = version;
            chat.set_stream(true);
            if is_qwen {
                chat.set_qwen();
            }
        }
        self.sub_agents.insert(role, at);
        at
    }

    /// Where damage or compaction broke the chain, the latest sidechain goes on.
    fn sidechain(&mut self, links: &Links) -> usize {
        match links.parent_uuid.as_ref().and_then(|uuid| self.by_uuid.get(uuid)) {
            Some(&at) if self.parts[at].role != Role::Main => at,
            None if !links.is_root => self.sub_agent(Role::Sidechain, links),
            _ => self.begin_sub_agent(Role::Sidechain, links),
        }
    }

    fn session(&mut self, entry: &Entry, links: &Links) -> usize {
        // A record that is no message may carry the next session's id before that session begins.
        if entry.is_aside() && (links.is_stream || !links.is_root) {
            return self.main;
        }
        let chat = &mut self.parts[self.main].chat;
        let Some(id) = &links.session else {
            chat.set_stream(chat.is_stream() || links.is_stream);
            return self.main;
        };
        let is_same_kind = chat.is_stream() == links.is_stream;
        if is_same_kind && chat.builder.meta.session_id.as_ref() == Some(id) {
            return self.main;
        } else if let Some(&known) = self.streams.get(id).filter(|_| links.is_stream) {
            self.main = known;
            return known;
        }
        let is_start = match links.is_stream {
            true => matches!(entry, Entry::Init { .. }) || chat.is_between_turns(),
            false => links.is_root,
        };
        if chat.builder.meta.session_id.is_some() && (is_start || !is_same_kind) {
            self.main = self.begin(Role::Main);
        }
        let Part { chat, former_ids, .. } = &mut self.parts[self.main];
        former_ids.extend(chat.builder.meta.session_id.replace(id.clone()));
        chat.set_stream(links.is_stream);
        if links.is_stream {
            self.streams.insert(id.clone(), self.main);
        }
        self.main
    }

    pub(super) fn finish(mut self, log: &mut Log) -> Vec<Part> {
        self.link_stream_agents();
        self.link_sidechains();
        self.parts.iter_mut().for_each(|part| part.chat.finish());
        denials::apply(&mut self.parts, &self.blocked_calls);
        warn_of_strays(self.parts.iter().map(|part| &*part.chat.builder), log);
        let version_of = |part: &Part| part.chat.builder.meta.version.clone();
        let version = self.unknown_version.or_else(|| self.parts.iter().find_map(version_of));
        let agent = self.parts[self.main].chat.builder.meta.agent.as_deref().unwrap_or_default();
        let producer = format!("{agent} {}", version.unwrap_or_default());
        self.unknown.report(&self.path, Some(producer.trim_end()), log);
        let retries: usize = self.parts.iter().map(|part| part.chat.early_retries.len()).sum();
        if retries > 0 {
            let calls = counted(retries, "failed model call");
            log.warn(&self.path, format!("it stops after {calls}, before a turn began"));
        }
        self.parts
    }

    /// Finds the call behind each of a stream's sub-agents, and ends it as its parent was told.
    fn link_stream_agents(&mut self) {
        let mut callers = Vec::new();
        let started_by =
            |call: &Call| self.sub_agents.get(&Role::Called(call.id.clone()?)).copied();
        for (caller, part) in self.parts.iter().enumerate().filter(|(_, it)| it.chat.is_stream()) {
            let builder = &part.chat.builder;
            callers.extend(builder.calls().filter_map(started_by).map(|at| (at, caller)));
            for (step, stamp) in builder.results().filter(|(it, _)| started_by(&it.call).is_some())
            {
                let (Some(call), Some(result)) = (&step.call.id, &step.result) else { continue };
                let (text, is_error) = (result.as_str().into(), step.has_failed());
                let handback = self.handbacks.by_call.entry(call.clone()).or_default();
                handback.returned = Some(Returned { text, is_error, stamp: stamp() });
            }
        }
        for (at, caller) in callers {
            self.parts[at].parent = Some(caller);
        }
        for Part { chat, role, .. } in &mut self.parts {
            if let Role::Called(call) = role
                && let Some(handback) = self.handbacks.by_call.remove(call)
            {
                handback.apply(chat);
            }
        }
    }

    /// Version 1.0 records no link, but a sidechain's prompt is the one that its call passed.
    fn link_sidechains(&mut self) {
        #[derive(Deserialize)]
        struct Task {
            prompt: Text,
        }
        if !self.sub_agents.contains_key(&Role::Sidechain) {
            return;
        }
        let mut calls: HashMap<_, VecDeque<_>> = HashMap::default();
        for call in self.parts.iter().flat_map(|part| part.chat.builder.calls()) {
            if let Call { name, id: Some(id), args: Some(args) } = call
                && name.as_str() == "Task"
                && let Some(Task { prompt }) = args.parse()
            {
                calls.entry(prompt).or_default().push_back(id.clone());
            }
        }
        for part in self.parts.iter_mut().filter(|part| part.role == Role::Sidechain) {
            let builder = &mut part.chat.builder;
            let prompt = builder.turns().next().and_then(|turn| turn.user());
            builder.meta.parent_call = prompt.and_then(|it| calls.get_mut(it)?.pop_front());
        }
    }
}
