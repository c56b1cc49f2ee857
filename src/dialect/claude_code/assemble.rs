//! What concerns several files: sub-agents go under their parents, and copied tokens count once.

use foldhash::{HashMap, HashSet, HashSetExt};

use super::split::{Part, Role};
use crate::dialect::Assembly;
use crate::json::Text;
use crate::log::Log;
use crate::model::{EventKind, Thread};
use crate::words::{counted, listed};

pub(super) fn assemble(files: impl Iterator<Item = Vec<Part>>, assembly: &mut Assembly) {
    let mut parts = Vec::new();
    for file in files {
        let offset = parts.len();
        let moved = |part: Part| Part { parent: part.parent.map(|at| at + offset), ..part };
        parts.extend(file.into_iter().map(moved));
    }
    count_tokens_once(&mut parts, &mut assembly.log);

    // A parent must come first in this order, which rules out a circle.
    let rank = |at: usize| match parts[at].role {
        Role::Main => (false, None, at),
        Role::Called(_) => (true, None, at),
        Role::Agent(_) | Role::Sidechain => (true, parts[at].started_ms, at),
    };
    let family = Family::new(&parts);
    let is_sub_agent = |&at: &usize| parts[at].role != Role::Main && parts[at].chat.has_turns;
    let mut ties: Vec<_> = (0..parts.len())
        .filter(is_sub_agent)
        .map(|at| (at, family.tie(&parts[at], |parent| rank(parent) < rank(at))))
        .collect();
    ties.sort_by_key(|(at, _)| rank(*at));

    let mut threads: Vec<_> =
        parts.into_iter().map(|Part { chat, .. }| chat.has_turns.then_some(chat.thread)).collect();
    let mut orphans = Vec::new();
    // Latest first, so that a sub-agent has its own by the time it moves.
    for (at, Tie { parent, call }) in ties.into_iter().rev() {
        let Some(mut thread) = threads[at].take() else { continue };
        thread.parent_call = thread.parent_call.or(call);
        match parent.and_then(|parent| threads[parent].as_mut()) {
            Some(parent) => parent.sub_agents.push(in_order(thread)),
            None => {
                orphans.push(thread.source.clone());
                threads[at] = Some(thread);
            }
        }
    }
    if !orphans.is_empty() {
        let count = counted(orphans.len(), "sub-agent");
        let files = listed(orphans.iter().rev(), orphans.len());
        assembly.log.notes.push(format!("Read {count} whose session was not given: {files}."));
    }
    assembly.threads.extend(threads.into_iter().flatten().map(in_order));
}

fn in_order(mut thread: Thread) -> Thread {
    thread.sub_agents.reverse();
    thread
}

/// A resumed or forked session copies its history into a new file.
fn count_tokens_once(parts: &mut [Part], log: &mut Log) {
    let mut seen = HashSet::with_capacity(parts.iter().map(|part| part.chat.responses.len()).sum());
    let mut copies = 0_usize;
    for Part { chat, .. } in parts {
        for (id, &at) in &chat.responses {
            if let EventKind::Response(response) = &mut chat.thread.events[at].kind
                && response.usage.is_some_and(|usage| usage.output_tokens.is_some())
                && !seen.insert(id)
            {
                response.usage = None;
                copies += 1;
            }
        }
    }
    if copies > 0 {
        let copies = counted(copies, "response");
        log.notes
            .push(format!("Left out the tokens of {copies} copied from another conversation."));
    }
}

/// Where a sub-agent belongs.
struct Tie {
    parent: Option<usize>,
    call: Option<Text>,
}

/// Finds parts by the ids that a sub-agent knows.
struct Family<'a> {
    parts: &'a [Part],
    sessions: HashMap<&'a Text, usize>,
    /// By agent id, the part that started it and the call.
    launches: HashMap<&'a Text, (usize, &'a Text)>,
}

impl<'a> Family<'a> {
    fn new(parts: &'a [Part]) -> Self {
        // Backwards, so that the first to claim an id keeps it.
        let spoken = || parts.iter().enumerate().rev().filter(|(_, part)| part.chat.has_turns);
        let mains = || spoken().filter(|(_, part)| part.role == Role::Main);
        let former = mains().flat_map(|(at, part)| part.former_ids.iter().map(move |id| (id, at)));
        let own =
            mains().filter_map(|(at, part)| Some((part.chat.thread.session_id.as_ref()?, at)));
        let launches = spoken().flat_map(|(at, part)| {
            part.chat.launches.iter().map(move |(agent, call)| (agent, (at, call)))
        });
        Self { parts, sessions: former.chain(own).collect(), launches: launches.collect() }
    }

    fn tie(&self, sub_agent: &Part, is_earlier: impl Fn(usize) -> bool) -> Tie {
        let launch = sub_agent.agent_id().and_then(|id| self.launches.get(id));
        let launcher = launch.map(|&(at, _)| at);
        let session_id = sub_agent.chat.thread.session_id.as_ref();
        let session = session_id.and_then(|id| self.sessions.get(id).copied());
        let candidates = match sub_agent.role {
            Role::Agent(_) => {
                // A fork repeats the launch, so between sessions the id outweighs it.
                let nested = launcher.filter(|&at| self.parts[at].role != Role::Main);
                [nested, session, launcher]
            }
            _ => [sub_agent.parent, session, None],
        };
        let fits = |&at: &usize| self.parts[at].chat.has_turns && is_earlier(at);
        let parent = candidates.into_iter().flatten().find(fits);
        Tie { parent, call: launch.map(|(_, call)| (*call).clone()) }
    }
}
