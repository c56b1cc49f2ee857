//! The session files of Cline's SDK: `ID.messages.json`, and `ID.json` with the session's status.

use foldhash::HashMap;

use super::markup::split_element;
use super::message::{self, Block, Message, Role};
use crate::build::{ConversationBuilder, Endings, Family, Reply, Stamp, Time, link};
use crate::dialect::content::paragraphs;
use crate::dialect::sub_agent_files::SubAgentFiles;
use crate::dialect::ties::Ties;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::{Peek, Text};
use crate::log::Log;
use crate::model::{Outcome, Status, ToolStep};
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

pub(super) fn is_messages(probe: &Probe) -> bool {
    ["sessionId", "version", "messages"].iter().all(|key| probe.has(key))
        && probe.get("agent").is_string()
}

pub(super) fn is_manifest(probe: &Probe) -> bool {
    probe.has("session_id")
        && probe.get("status").is_string()
        && ["workspace_root", "messages_path", "enable_spawn", "pid"].iter().any(|it| probe.has(it))
        && probe.get("version").bytes() == b"1"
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

/// A key for the lead with this id in the folder of `path`, and one for any lead there. A
/// sub-agent's file gives the id of its lead, or else only lies beside it.
fn lead_keys(path: &str, id: &str) -> [String; 2] {
    [id, ""].map(|id| format!("cline session {}{id}", split_path(path).0))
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
            "status" => status = source.parse(),
            "prompt" => prompt = source.parse(),
            "ended_at" => ended = source.parse(),
            "messages" => {
                for (stamp, role, message) in message::read_list(source, unknown) {
                    builder.meta.records += 1;
                    builder.meta.started = builder.meta.started.or(stamp.time);
                    add(role, message, builder.at(stamp), unknown);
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

    pub(super) fn sub_agent_files(&self, path: &str) -> Option<SubAgentFiles> {
        let [own, _] = lead_keys(path, self.id()?);
        matches!(self.kind, Kind::Lead).then(|| SubAgentFiles {
            folder: split_path(path).0.to_owned(),
            depth: 1,
            name_parts: [".messages.json".to_owned(), String::new()],
            tie: Some(own),
        })
    }

    fn lead_keys(&self) -> [String; 2] {
        lead_keys(self.builder.source.path(), self.id().unwrap_or_default())
    }

    /// A request that fails leaves no message, so only the manifest tells why a last turn stops.
    fn end(self, lead: &mut ConversationBuilder) {
        let Kind::Manifest { status, prompt, ended } = self.kind else { return };
        let outcome = match status.as_str() {
            "failed" => Status::Failed.into(),
            "cancelled" => Status::Cancelled.into(),
            // A tool can end the run, and then no response follows its result.
            "completed" => Outcome { is_normal_end: true, ..Outcome::default() },
            _ => return,
        };
        lead.at(Stamp::new(self.builder.source, ended));
        if !lead.has_turns() && outcome.status.is_aborted() {
            lead.prompt(prompt.and_then(|prompt| typed(&prompt)));
        }
        if lead.open_turn().is_some_and(|it| it.ending().outcome.status == Status::Incomplete) {
            lead.end(outcome);
        }
    }
}

fn add(
    role: Role,
    message: Message,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    let (model, usage) = (message.model(), message.usage());
    let mut blocks = message.into_blocks();
    if role == Role::Assistant {
        builder.assume_request();
        builder.reply(Reply { model, usage, ..message::sort(blocks, unknown).into_reply() });
        return;
    }
    let mut attachment = None;
    for block in &mut blocks {
        match block {
            Block::ToolResult(result) => {
                let text = result.take_text(unknown);
                let flag = reports_failure(&text).then_some(true).or(result.is_error);
                let step = ToolStep::answering(result.tool_use_id.take(), Some(text.into()), false);
                builder.turn();
                builder.result(step.with_error_flag(flag));
            }
            Block::Image => attachment = attachment.or(Some("[image]")),
            Block::File => attachment = attachment.or(Some("[file]")),
            _ => {}
        }
    }
    let texts = message::sort(blocks, unknown).texts.into_iter().filter_map(|text| typed(&text));
    if let Some(text) = paragraphs(texts).or(attachment.map(Text::from)) {
        match builder.open_turn() {
            Some(turn) if !turn.has_steps() => builder.add_to_prompt(text),
            _ => builder.prompt(text),
        }
    }
    usage.into_iter().for_each(|usage| builder.tokens(usage));
}

/// Whether the result is JSON in which it, or one of its items, has `success: false`.
fn reports_failure(result: &str) -> bool {
    let json = Peek::new(result.as_bytes());
    json.items().chain([json]).any(|item| item.get("success").bytes() == b"false")
}

/// What the user typed, without what Cline adds about its mode.
fn typed(text: &str) -> Option<Text> {
    let text =
        split_element(text, "user_input").map_or(text.into(), |it| it.concat().trim().to_owned());
    let text = match split_element(&text, "mode_notice") {
        Some([before, _, after]) => [before, after].concat().trim().to_owned(),
        None => text,
    };
    (!text.is_empty()).then(|| text.into())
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
    link(sessions.into_iter().map(|session| session.builder).collect())
}
