//! The session files of Cline's SDK: `ID.messages.json`, and `ID.json` with the session's status.

use foldhash::HashMap;
use serde::Deserialize;

use super::{chat, message};
use crate::build::{ConversationBuilder, Endings, Family, Stamp, Time, link};
use crate::dialect::sub_agent_files::SubAgentFiles;
use crate::dialect::ties::Ties;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::{Peek, Text};
use crate::log::Log;
use crate::model::Status;
use crate::place::{Place, split_path};

const LEAD: &str = "lead";

/// One of the two files.
pub(super) struct Session {
    builder: ConversationBuilder,
    kind: Kind,
}

enum Kind {
    Lead,
    SubAgent,
    Manifest { status: String, prompt: Option<Text>, ended: Option<Time> },
}

#[derive(Deserialize)]
struct Origin {
    version: String,
}

pub(super) fn is_messages(probe: &Probe) -> bool {
    ["sessionId", "version", "messages"].iter().all(|key| probe.has(key))
        && probe.get("agent").is_string()
}

pub(super) fn is_manifest(probe: &Probe) -> bool {
    probe.has("session_id")
        && probe.get("status").is_string()
        && probe.get("version").bytes() == b"1"
        && !probe.has("messages")
        && ["pid", "source", "workspace_root", "messages_path"].iter().any(|key| probe.has(key))
}

/// The files beside a session that only repeat its messages.
pub(super) fn companions(id: &str) -> [String; 2] {
    [format!("{id}.compaction.json"), "hooks.jsonl".to_owned()]
}

pub(super) fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
    let Some(id) = probe.get("sessionId").str().or(probe.get("session_id").str()) else { return };
    let [own, any] = lead_keys(path, id);
    match probe.get("agent").str() {
        Some(LEAD) => {
            ties.own(path, companions(id).iter().map(String::as_str));
            [own, any].into_iter().for_each(|key| ties.offer(key));
        }
        Some(_) => [own, any].into_iter().for_each(|key| ties.want(key)),
        None => ties.want(own),
    }
}

/// A key for the lead that `id` names in the folder of `path`, and one for any lead there. A
/// sub-agent's id is that of its lead, to which some versions add `__` and a name.
fn lead_keys(path: &str, id: &str) -> [String; 2] {
    let lead = id.split_once("__").map_or(id, |(lead, _)| lead);
    [lead, ""].map(|id| format!("cline session {}{id}", split_path(path).0))
}

impl Session {
    /// Reads the object that comes next. `None` if it is neither of the two files.
    pub(super) fn read(
        source: &mut Source,
        unknown: &mut UnknownKinds,
    ) -> Result<Option<Self>, Refusal> {
        let mut builder = ConversationBuilder::new(Place::file(&source.path), Endings::Inferred);
        let (mut version, mut agent) = (None::<u64>, None::<String>);
        let (mut status, mut prompt, mut ended) = (None, None, None);
        source.members(|source, key| match key {
            "version" => version = source.parse(),
            "sessionId" | "session_id" => builder.meta.session_id = source.parse(),
            "agent" => agent = source.parse(),
            "origin" => builder.meta.version = source.parse().map(|Origin { version }| version),
            "status" => status = source.parse(),
            "prompt" => prompt = source.parse(),
            "ended_at" => ended = source.parse(),
            "messages" => {
                for (stamp, role, message) in message::read_list(source, unknown) {
                    builder.meta.records += 1;
                    builder.meta.started = builder.meta.started.or(stamp.time);
                    chat::add(role, message, builder.at(stamp), unknown);
                }
            }
            _ => {}
        });
        if let Some(version @ 2..) = version {
            return Err(Refusal::newer(format_args!("a Cline session of version {version}")));
        }
        let kind = match (agent.as_deref(), status) {
            (Some(LEAD), _) => Kind::Lead,
            (Some(_), _) => Kind::SubAgent,
            (None, _) if builder.has_turns() => Kind::Lead,
            (None, Some(status)) => Kind::Manifest { status, prompt, ended },
            (None, None) => {
                unknown.add(UnknownKind::new("object", Peek::default()));
                return Ok(None);
            }
        };
        Ok(Some(Self { builder, kind }))
    }

    pub(super) fn id(&self) -> Option<&str> {
        self.builder.meta.session_id.as_deref()
    }

    /// The lead's manifest is tied to it in the same way, and so is found with them.
    pub(super) fn sub_agent_files(&self, path: &str) -> Option<SubAgentFiles> {
        let [own, _] = lead_keys(path, self.id()?);
        matches!(self.kind, Kind::Lead).then(|| SubAgentFiles {
            folder: split_path(path).0.to_owned(),
            depth: 1,
            name_parts: [".json".to_owned(), String::new()],
            tie: Some(own),
        })
    }

    fn lead_keys(&self) -> [String; 2] {
        lead_keys(self.builder.source.path(), self.id().unwrap_or_default())
    }

    /// A request that fails may leave no message. Then only the manifest tells why the last turn stops.
    fn end(self, lead: &mut ConversationBuilder) {
        let Kind::Manifest { status, prompt, ended } = self.kind else { return };
        let status = match status.as_str() {
            "failed" => Status::Failed,
            "cancelled" => Status::Cancelled,
            _ => return,
        };
        lead.at(Stamp::new(self.builder.source, ended));
        if !lead.has_turns() {
            lead.prompt(prompt.and_then(|prompt| chat::typed(&prompt)));
        }
        if lead.open_turn().is_some_and(|it| it.ending().outcome.status == Status::Incomplete) {
            lead.end(status);
        }
    }
}

/// Each lead with its sub-agents, and with the ending that its manifest gives.
pub(super) fn families(files: Vec<Session>, log: &mut Log) -> Vec<Family> {
    let is_manifest = |file: &Session| matches!(file.kind, Kind::Manifest { .. });
    let (manifests, mut sessions): (Vec<_>, Vec<_>) = files.into_iter().partition(is_manifest);
    let leads = sessions.iter().enumerate().rev().filter(|(_, it)| matches!(it.kind, Kind::Lead));
    let leads: HashMap<_, _> =
        leads.flat_map(|(at, it)| it.lead_keys().map(|key| (key, at))).collect();

    for session in sessions.iter_mut().filter(|it| matches!(it.kind, Kind::SubAgent)) {
        session.builder.meta.parent =
            session.lead_keys().iter().find_map(|key| leads.get(key)).copied();
    }
    for manifest in manifests {
        match leads.get(&manifest.lead_keys()[0]) {
            Some(&lead) => manifest.end(&mut sessions[lead].builder),
            None => log.note(
                &manifest.builder.source,
                "it has only a session's status; add the .messages.json file from its folder",
            ),
        }
    }
    link(sessions.into_iter().map(|session| session.builder))
}
