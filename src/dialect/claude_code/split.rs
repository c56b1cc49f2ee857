//! Sorts the lines of one file into its sessions and sub-agents.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::chat::Chat;
use super::line::{Entry, Line, Links};
use crate::build::Time;
use crate::dialect::format::warn_of_strays;
use crate::json::Text;
use crate::log::Log;
use crate::model::{Call, ToolFault};
use crate::place::Place;
use crate::words::counted;

/// One conversation of a file, with what ties it to others.
pub(in crate::dialect) struct Part {
    pub(super) chat: Chat,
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
    denied_calls: HashSet<Text>,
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
            denied_calls: HashSet::default(),
        };
        splitter.begin(Role::Main);
        splitter
    }

    fn begin(&mut self, role: Role) -> usize {
        let parent = (role != Role::Main).then_some(self.main);
        let chat = Chat::new(Place::file(&self.path));
        self.parts.push(Part { chat, role, parent, former_ids: Vec::new(), started: None });
        self.parts.len() - 1
    }

    fn take(&mut self, Line { mut entry, stamp, links, version }: Line) {
        let seen_in = links.uuid.as_ref().and_then(|uuid| self.by_uuid.get(uuid).copied());
        let at = match (&links.parent_call, &links.agent_id) {
            // A tool's progress record also has a parent call, but is no sub-agent's.
            (Some(_), _) if matches!(entry, Entry::Other) => self.main,
            (Some(call), _) => self.sub_agent(Role::Called(call.clone()), &links),
            (_, Some(id)) if links.is_sidechain => self.sub_agent(Role::Agent(id.clone()), &links),
            _ if links.is_sidechain => seen_in.unwrap_or_else(|| self.sidechain(&links)),
            _ if seen_in == Some(self.main) => self.main,
            _ => self.session(&entry, &links),
        };
        if seen_in == Some(at) {
            return;
        }
        self.by_uuid.extend(links.uuid.map(|uuid| (uuid, at)));
        if let Entry::RunResult(result) = &mut entry {
            let denials = result.permission_denials.take().into_iter().flatten();
            self.denied_calls.extend(denials.filter_map(|denial| denial.tool_use_id));
        }
        let Part { chat, started, .. } = &mut self.parts[at];
        *started = started.or(stamp.time);
        chat.builder.meta.version = version.or(chat.builder.meta.version.take());
        chat.take(entry, stamp);
    }

    fn sub_agent(&mut self, role: Role, links: &Links) -> usize {
        self.sub_agents.get(&role).copied().unwrap_or_else(|| self.begin_sub_agent(role, links))
    }

    fn begin_sub_agent(&mut self, role: Role, links: &Links) -> usize {
        let at = self.begin(role.clone());
        let chat = &mut self.parts[at].chat;
        chat.builder.meta.session_id.clone_from(&links.session);
        if let Role::Called(call) = &role {
            chat.builder.meta.parent_call = Some(call.clone());
            chat.set_stream(true);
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
        if matches!(entry, Entry::Other) && (links.is_stream || !links.is_root) {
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
        for Part { chat, .. } in &mut self.parts {
            chat.pause_if_asking();
            for step in chat.builder.results_mut() {
                if step.call.id.as_ref().is_some_and(|id| self.denied_calls.contains(id)) {
                    step.fault.get_or_insert(ToolFault::Denied);
                }
            }
        }
        warn_of_strays(self.parts.iter().map(|part| &part.chat.builder), log);
        let retries: usize = self.parts.iter().map(|part| part.chat.early_retries.len()).sum();
        if retries > 0 {
            let calls = counted(retries, "failed model call");
            log.warn(&self.path, format!("it stops after {calls}, before a turn began"));
        }
        self.parts
    }

    /// Finds the call behind each of a stream's sub-agents, and ends it as that call's result says.
    fn link_stream_agents(&mut self) {
        let (mut callers, mut returns) = (Vec::new(), HashMap::default());
        let started_by =
            |call: &Call| self.sub_agents.get(&Role::Called(call.id.clone()?)).copied();
        for (caller, part) in self.parts.iter().enumerate().filter(|(_, it)| it.chat.is_stream()) {
            let builder = &part.chat.builder;
            callers.extend(builder.calls().filter_map(started_by).map(|at| (at, caller)));
            returns.extend(builder.results().filter_map(|(step, stamp)| {
                let (at, text) = (started_by(&step.call)?, step.result.as_ref()?.as_str());
                Some((at, (Text::from(text), step.is_error, stamp())))
            }));
        }
        for (at, caller) in callers {
            self.parts[at].parent = Some(caller);
        }
        for (at, (text, is_error, stamp)) in returns {
            self.parts[at].chat.end_with_result(text, is_error, stamp);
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
