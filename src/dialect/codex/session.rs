//! Divides a rollout into sessions and their tasks, and relates forks and sub-agents across files.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Deserialize;

use super::compaction::mark_summaries;
use super::fact::{Fact, Line, Meta};
use super::inherited::remove_parents_context;
use super::reconcile::reconcile;
use super::task::Tasks;
use crate::build::{ConversationBuilder, Endings, Family, Stamp, Time, link};
use crate::json::{self, Text};
use crate::log::Log;
use crate::model::ToolStep;
use crate::place::Place;

pub(super) struct Session {
    builder: ConversationBuilder,
    /// For a sub-agent, the id of the session that started it.
    parent: Option<Text>,
    /// The sessions that it is a fork of, directly or not.
    ancestors: HashSet<Text>,
    /// The id and position of each turn that has an id.
    turn_ids: Vec<(String, usize)>,
    /// The sessions that it started, each with the id of the call.
    spawns: Vec<(Text, Text)>,
}

/// The lines of one session.
struct SessionLines {
    session: Session,
    started: Option<Time>,
    /// For a sub-agent, the number of its first line that is not copied from its parent.
    own_from: Option<u64>,
    lines: Vec<(Place, Line)>,
}

/// The sessions of one file that have a turn.
pub(super) fn sessions(lines: Vec<(Place, Line)>, log: &mut Log) -> Vec<Session> {
    let mut parts: Vec<SessionLines> = Vec::new();
    for (place, line) in lines {
        match (line.fact, parts.last_mut()) {
            (Fact::Meta(meta), Some(part)) if part.includes(&meta, line.time) => {
                part.add_header(*meta, place);
            }
            (Fact::Meta(meta), _) => parts.push(SessionLines::new(Some(*meta), place, line.time)),
            (fact, Some(part)) => part.lines.push((place, Line { fact, ..line })),
            (fact, None) => {
                let part = SessionLines::new(None, place.clone(), None);
                parts.push(SessionLines { lines: vec![(place, Line { fact, ..line })], ..part });
            }
        }
    }
    let sessions = parts.into_iter().map(|part| part.into_session(log));
    sessions.filter(|session| session.builder.has_turns()).collect()
}

impl SessionLines {
    fn new(header: Option<Meta>, source: Place, started: Option<Time>) -> Self {
        let mut builder = ConversationBuilder::new(source, Endings::Inferred);
        builder.meta.records = header.is_some().into();
        let header = header.unwrap_or_default();
        let (parent, ancestors) = (header.parent().cloned(), header.forked_from_id.into_iter());
        builder.meta.fill(header.id, Some("codex".into()), header.cli_version);
        let (turn_ids, spawns, lines) = Default::default();
        let session = Session { builder, parent, ancestors: ancestors.collect(), turn_ids, spawns };
        Self { session, started, own_from: header.subagent_history_start_ordinal, lines }
    }

    /// A fork copies its ancestors' headers with fresh times. A header with an older time begins
    /// another session, in files that were joined. A sub-agent may begin with its parent's header
    /// without calling itself a fork.
    fn includes(&self, header: &Meta, time: Option<Time>) -> bool {
        let is_ancestor = header.id.as_ref().is_some_and(|id| self.session.ancestors.contains(id));
        let is_parent = header.id.is_some() && header.id == self.session.parent;
        header.id.as_ref() == self.session.id()
            || (is_ancestor && time >= self.started)
            || ((is_ancestor || is_parent) && self.lines.is_empty())
    }

    /// Takes a header that is copied from an ancestor, or the session's own, written again.
    fn add_header(&mut self, header: Meta, place: Place) {
        let is_own = header.id.as_ref() == self.session.id();
        if !is_own {
            let parent = header.parent().cloned();
            self.session.ancestors.extend(header.id.into_iter().chain(parent));
        }
        self.session.ancestors.extend(header.forked_from_id);
        match header.cli_version.filter(|_| is_own) {
            Some(version) => self.lines.push((place, Fact::Version(version).into())),
            None => self.session.builder.meta.records += 1,
        }
    }

    fn into_session(self, log: &mut Log) -> Session {
        let Self { mut session, mut lines, own_from, .. } = self;
        session.builder.meta.records += lines.len() as u64;
        if session.parent.is_some() {
            remove_parents_context(&mut lines, own_from);
        }
        mark_summaries(&mut lines);
        let by_events = reconcile(&mut lines);
        let is_prompt = |fact: &Fact| matches!(fact, Fact::Prompt(_) | Fact::Delegation(_));
        let has_prompt_events = lines.iter().any(|(_, line)| is_prompt(&line.fact));
        let mut tasks = Tasks::new(&mut session.builder, has_prompt_events);
        for (place, Line { time, fact, .. }) in lines {
            tasks.take(fact, Stamp::new(place, time));
        }
        let turn_ids = tasks.finish(log);
        let by_results = session.builder.results().filter_map(|(step, _)| spawned(step));
        Session { turn_ids, spawns: by_results.chain(by_events).collect(), ..session }
    }
}

impl Session {
    pub(super) fn id(&self) -> Option<&Text> {
        self.builder.meta.session_id.as_ref()
    }

    pub(super) fn source(&self) -> &Place {
        &self.builder.source
    }

    /// Its own id with that of each session that it started.
    pub(super) fn sub_agents(&self) -> impl Iterator<Item = (&Text, &Text)> {
        self.spawns.iter().filter_map(|(child, _)| Some((self.id()?, child)))
    }
}

/// Puts each sub-agent under the session and the call that started it.
pub(super) fn families(mut sessions: Vec<Session>) -> Vec<Family> {
    count_copied_turns_once(&mut sessions);
    let ids = sessions.iter().enumerate().rev();
    let positions: HashMap<_, _> = ids.filter_map(|(at, it)| Some((it.id()?, at))).collect();
    let parents: Vec<_> =
        sessions.iter().map(|session| positions.get(session.parent.as_ref()?).copied()).collect();

    let callers: BTreeSet<_> = parents.iter().flatten().collect();
    let spawns: HashMap<_, _> =
        callers.into_iter().flat_map(|&at| sessions[at].spawns.clone()).collect();
    let builders = sessions.into_iter().zip(parents).map(|(mut session, parent)| {
        session.builder.meta.parent_call = session.id().and_then(|id| spawns.get(id)).cloned();
        session.builder.meta.parent = parent;
        session.builder
    });
    link(builders)
}

/// A fork repeats its ancestors' turns. Their tokens stay with the ancestor, if that was read too.
fn count_copied_turns_once(sessions: &mut [Session]) {
    let forked: HashSet<_> = sessions.iter().flat_map(|session| &session.ancestors).collect();
    let mut owners: HashMap<String, HashSet<Text>> = HashMap::new();
    for session in sessions.iter() {
        let Some(id) = session.id().filter(|id| forked.contains(id)) else { continue };
        for (turn, _) in &session.turn_ids {
            owners.entry(turn.clone()).or_default().insert(id.clone());
        }
    }
    for Session { builder, ancestors, turn_ids, .. } in sessions {
        for (turn, position) in turn_ids {
            if owners.get(turn).is_some_and(|owners| !owners.is_disjoint(ancestors)) {
                builder.turn_at(*position).forget_tokens();
            }
        }
    }
}

/// The session that a call started, and that call's id.
fn spawned(step: &ToolStep) -> Option<(Text, Text)> {
    #[derive(Deserialize)]
    struct Spawned {
        agent_id: Text,
    }
    let result = step.result.as_ref()?.as_str();
    let Spawned { agent_id } =
        result.starts_with('{').then(|| json::parse(result.as_bytes()).ok())??;
    Some((agent_id, step.call.id.clone()?))
}
