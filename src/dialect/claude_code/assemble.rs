//! What concerns several files: sub-agents go under their parents, and copied tokens count once.

use foldhash::{HashMap, HashSet};

use super::split::{Part, Role};
use crate::build::{count_copies_once, link};
use crate::dialect::format::{Assembly, Files};
use crate::dialect::sub_agent_files::note_missing;
use crate::json::Text;
use crate::log::Log;
use crate::words::{counted, listed};

pub(super) fn assemble(files: Files<Vec<Part>>, assembly: &mut Assembly) {
    let mut parts = Vec::new();
    for (_, file) in files {
        let offset = parts.len();
        let moved = |part: Part| Part { parent: part.parent.map(|at| at + offset), ..part };
        parts.extend(file.into_iter().map(moved));
    }

    note_missing_sub_agents(&parts, &mut assembly.log);

    // A parent must come first in this order, which rules out cycles.
    let rank = |at: usize| match parts[at].role {
        Role::Main => (false, None, at),
        Role::Called(_) => (true, None, at),
        Role::Agent(_) | Role::Sidechain => (true, parts[at].started, at),
    };
    let parents = Parents::new(&parts);
    let is_sub_agent = |&at: &usize| parts[at].role != Role::Main && parts[at].has_turns();
    let mut origins: Vec<_> = (0..parts.len())
        .filter(is_sub_agent)
        .map(|at| (rank(at), parents.find(&parts[at], |parent| rank(parent) < rank(at))))
        .collect();
    origins.sort_by_key(|(rank, _)| *rank);

    // The file of a side question or of a compaction replays its session, which spent those tokens.
    let mut sessions_first = Vec::from_iter(&mut parts);
    sessions_first.sort_by_key(|part| part.role != Role::Main);
    let owners = sessions_first.into_iter().map(|part| &mut *part.chat.builder);
    count_copies_once(owners, &mut assembly.log);

    let mut builders: Vec<_> = parts.into_iter().map(|part| part.chat.builder).collect();
    let mut orphans = Vec::new();
    for ((_, started, at), Origin { parent, call }) in origins {
        let meta = &mut builders[at].meta;
        (meta.parent, meta.started) = (parent, started);
        meta.parent_call = meta.parent_call.take().or(call);
        orphans.extend(parent.is_none().then(|| builders[at].source.clone()));
    }
    if !orphans.is_empty() {
        let (count, files) = (counted(orphans.len(), "sub-agent"), listed(&orphans, orphans.len()));
        assembly.log.notes.push(format!("Read {count} whose session was not given: {files}."));
    }
    assembly.families.extend(link(builders).into_iter().filter(|family| !family.is_empty()));
}

fn note_missing_sub_agents(parts: &[Part], log: &mut Log) {
    // A stream knows a sub-agent by its call, and a session by its id.
    let keys = parts.iter().filter_map(|part| match &part.role {
        Role::Agent(key) | Role::Called(key) => Some(key),
        Role::Main | Role::Sidechain => None,
    });
    let read: HashSet<_> = keys.collect();
    for Part { chat, .. } in parts {
        let missing =
            chat.launches.iter().filter(|(id, call)| !read.contains(id) && !read.contains(call));
        note_missing(&chat.builder.source, missing.map(|(id, _)| id).collect(), log);
    }
}

/// The part and the call that started a sub-agent.
struct Origin {
    parent: Option<usize>,
    call: Option<Text>,
}

/// Finds parts by the ids that a sub-agent knows.
struct Parents<'a> {
    parts: &'a [Part],
    sessions: HashMap<&'a Text, usize>,
    /// By agent id, the part that started it and the call.
    launches: HashMap<&'a Text, (usize, &'a Text)>,
}

impl<'a> Parents<'a> {
    fn new(parts: &'a [Part]) -> Self {
        // Backwards, so that the first to claim an id keeps it.
        let with_turns = || parts.iter().enumerate().rev().filter(|(_, part)| part.has_turns());
        let mains = || with_turns().filter(|(_, part)| part.role == Role::Main);
        let former = mains().flat_map(|(at, part)| part.former_ids.iter().map(move |id| (id, at)));
        let own = mains()
            .filter_map(|(at, part)| Some((part.chat.builder.meta.session_id.as_ref()?, at)));
        let launches = with_turns().flat_map(|(at, part)| {
            part.chat.launches.iter().map(move |(agent, call)| (agent, (at, call)))
        });
        Self { parts, sessions: former.chain(own).collect(), launches: launches.collect() }
    }

    fn find(&self, sub_agent: &Part, is_earlier: impl Fn(usize) -> bool) -> Origin {
        let launch = sub_agent.agent_id().and_then(|id| self.launches.get(id));
        let launcher = launch.map(|&(at, _)| at);
        let session_id = sub_agent.chat.builder.meta.session_id.as_ref();
        let session = session_id.and_then(|id| self.sessions.get(id).copied());
        let candidates = match sub_agent.role {
            Role::Agent(_) => {
                // A forked session repeats the call that started the sub-agent. So among main
                // sessions, the one that the sub-agent names is preferred.
                let nested = launcher.filter(|&at| self.parts[at].role != Role::Main);
                [nested, session, launcher]
            }
            _ => [sub_agent.parent, session, None],
        };
        let fits = |&at: &usize| self.parts[at].has_turns() && is_earlier(at);
        let parent = candidates.into_iter().flatten().find(fits);
        Origin { parent, call: launch.map(|(_, call)| (*call).clone()) }
    }
}
