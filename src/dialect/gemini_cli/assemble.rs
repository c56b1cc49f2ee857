//! What concerns several files: sub-agents go under their parents, and copied tokens count once.

use foldhash::{HashMap, HashSet};

use super::chat::Chat;
use crate::build::{Endings, count_copies_once, link};
use crate::dialect::format::{Assembly, Files};
use crate::dialect::sub_agent_files::note_missing;

pub(super) fn assemble(files: Files<Vec<Chat>>, assembly: &mut Assembly) {
    let all = files.into_iter().flat_map(|(_, chats)| chats);
    let chats: Vec<_> = all.filter(|chat| !chat.builder.is_empty()).collect();

    // Backwards, so that the first to claim an id keeps it. A stream has no sub-agents' files.
    let sessions =
        || chats.iter().enumerate().rev().filter(|(_, it)| it.builder.endings != Endings::Recorded);
    let by_id: HashMap<_, _> = sessions()
        .filter_map(|(at, chat)| Some((chat.builder.meta.session_id.as_ref()?, at)))
        .collect();
    let launches: HashMap<_, _> = sessions()
        .flat_map(|(at, chat)| chat.launches.iter().map(move |(agent, call)| (agent, (at, call))))
        .collect();

    let mut origins = Vec::new();
    for Chat { builder, parent_session, launches: own, .. } in &chats {
        let missing = own.iter().map(|(agent, _)| agent).filter(|id| !by_id.contains_key(id));
        note_missing(&builder.source, HashSet::from_iter(missing), &mut assembly.log);
        let origin = parent_session.as_ref().and_then(|session| {
            let launch = builder.meta.session_id.as_ref().and_then(|id| launches.get(id));
            let launch = launch.map(|&(at, call)| (at, call.clone()));
            launch.or_else(|| Some((*by_id.get(session)?, None)))
        });
        if parent_session.is_some() && origin.is_none() {
            assembly.log.note(&builder.source, "it is a sub-agent whose session was not given");
        }
        origins.push(origin.unzip());
    }

    let mut builders: Vec<_> = chats.into_iter().map(|chat| chat.builder).collect();
    for (builder, (parent, call)) in builders.iter_mut().zip(origins) {
        (builder.meta.parent, builder.meta.parent_call) = (parent, call.flatten());
    }
    count_copies_once(&mut builders, &mut assembly.log);
    assembly.families.extend(link(builders));
}
