//! GitHub Copilot CLI: a session's `events.jsonl`, and a live capture of the same events.
//!
//! A record becomes an [`event`], its [`session`] gives it to the right [`agent`], and the
//! [`ledger`] shares out the tokens.

mod agent;
mod event;
mod ledger;
mod passed_over;
mod session;

use foldhash::HashSet;

use self::event::{Event, Kind};
use self::session::Session;
use super::format::{Assembly, Dialect, Files, warn_of_strays};
use super::pieces::Object;
use super::records::for_each_record;
use super::ties::Ties;
use super::unknown_kinds::UnknownKinds;
use crate::build::{Sessions, count_copies_once, link};
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Source};
use crate::json::Peek;
use crate::place::Place;

pub(super) struct CopilotCli;

impl Dialect for CopilotCli {
    const NAME: &'static str = "copilot-cli";
    type Layout = Framing;
    type File = Vec<Session>;

    fn recognise(probe: &Probe) -> Option<Framing> {
        let is_line = has_own_keys(|key: &str| probe.get(key));
        is_line.then_some(Framing::Lines).or_else(|| Framing::of_list(probe.value, is_event))
    }

    fn read(framing: Framing, source: &mut Source) -> Result<Vec<Session>, Refusal> {
        let file = Place::file(&source.path);
        let mut events = Vec::new();
        for_each_record(source, framing, is_event, Event::read, |_, event| events.push(event));
        let is_damaged = !source.is_whole();
        let begin = || Session::new(file.clone(), is_damaged);
        let (mut sessions, mut current) = (Sessions::default(), None);
        let (mut unknown, mut version) = (UnknownKinds::default(), None);
        for event in events {
            match event.kind {
                Kind::Unknown(kind) => {
                    unknown.add(kind);
                    continue;
                }
                Kind::Start(ref start) => {
                    current = Some(sessions.find_or_add(start.session_id.as_ref(), begin));
                    version.clone_from(&start.copilot_version);
                }
                _ => {}
            }
            let at = *current.get_or_insert_with(|| sessions.find_or_add(None, begin));
            // A live capture has no start, so its last record is all that parts it from the next.
            current.take_if(|_| matches!(event.kind, Kind::Exit(_)));
            sessions.all[at].take(event);
        }
        let producer = format!("Copilot CLI {}", version.unwrap_or_default());
        unknown.report(&source.path, Some(producer.trim_end()), &mut source.log);
        warn_of_strays(sessions.all.iter().flat_map(Session::builders), &mut source.log);
        Ok(sessions.all)
    }

    fn ties(_probe: &Probe, path: &str, ties: &mut Ties) {
        // Every session's file has this name, and lies in a folder that is named after the session.
        ties.names_folder = path.ends_with("/events.jsonl");
    }

    fn is_run(_: &Vec<Session>) -> bool {
        true
    }

    fn assemble(files: Files<Vec<Session>>, assembly: &mut Assembly) {
        let (mut families, mut counted_events) = (Vec::new(), HashSet::default());
        for session in files.into_iter().flat_map(|(_, sessions)| sessions) {
            families.extend(link(session.finish(&mut counted_events, &mut assembly.log)));
        }
        families.retain(|family| !family.is_empty());
        count_copies_once(families.iter_mut().flat_map(|it| it.members_mut()), &mut assembly.log);
        assembly.families.extend(families);
    }
}

fn is_event(value: Peek) -> bool {
    has_own_keys(|key: &str| value.get(key))
}

fn has_own_keys<'a>(get: impl Object<'a>) -> bool {
    let is_in_envelope = || get("parentId").exists() && get("data").is_object();
    match get("type").str().unwrap_or_default() {
        "session.start" if get("data").has("copilotVersion") || get("data").has("producer") => {
            get("data").has("sessionId")
        }
        "user.message" | "assistant.message" | "tool.execution_start" => is_in_envelope(),
        kind => kind.starts_with("session.") && is_in_envelope(),
    }
}
