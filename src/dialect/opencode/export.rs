//! What `opencode export` prints, and the bare list of messages that OpenCode's server returns.

use std::io::Read;

use serde::Deserialize;

use super::message::{Error, Finish, Part, Span, Tokens};
use super::session::{AssistantMessage, Session};
use crate::build::Stamp;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::frame::{Record, Source};
use crate::json::{Flaw, Peek, Text};
use crate::place::Place;

#[derive(Default, Deserialize)]
struct Header {
    id: Option<Text>,
    #[serde(rename = "parentID")]
    parent_id: Option<Text>,
    version: Option<String>,
    time: Option<Span>,
}

#[derive(Deserialize)]
struct Message {
    info: Info,
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Info {
    role: Role,
    id: Option<String>,
    #[serde(rename = "sessionID")]
    session_id: Option<Text>,
    time: Option<Span>,
    #[serde(rename = "modelID")]
    model: Option<String>,
    finish: Option<Text>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
    error: Option<Error>,
    /// A prompt has an object here, which reads as false.
    #[serde(default)]
    summary: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    User,
    Assistant,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

pub(super) fn is_message(value: Peek) -> bool {
    let info = value.get("info");
    info.has("role") && info.has("sessionID") && value.has("parts")
}

/// The length of the announcement that `text` starts with. The command prints it on stderr.
pub(super) fn announcement_length(text: &[u8]) -> Option<usize> {
    text.starts_with(b"Exporting session").then(|| memchr::memchr2(b'\n', b'{', text))?
}

pub(super) fn read(source: &mut Source, unknown: &mut UnknownKinds) -> Vec<Session> {
    let mut exports = Vec::<(Header, Vec<_>)>::new();
    let parse = |record: Record| Ok::<_, Flaw>(Some((record.place(), record.parse()?)));
    while next_document(source) {
        let (mut header, mut messages) = (Header::default(), Vec::<(Place, Message)>::new());
        if source.peek().is_array() {
            messages = source.map_items(parse);
        } else if source.peek().get("info").has("role") {
            messages.extend(source.hold(parse).flatten());
        } else {
            source.members(|source, key| match key {
                "info" => header = source.parse().unwrap_or_default(),
                "messages" => messages = source.map_items(parse),
                _ => {}
            });
        }
        let is_bare = header.id.is_none();
        header.id = header.id.or_else(|| messages.first()?.1.info.session_id.clone());
        match exports.last_mut() {
            Some((last, earlier)) if is_bare && last.id == header.id => earlier.extend(messages),
            _ => exports.push((header, messages)),
        }
    }

    let into_session = |(header, messages): (Header, Vec<(Place, Message)>)| {
        let mut session = Session::new(Place::file(&source.path), header.id);
        let meta = &mut session.builder.meta;
        (meta.version, meta.started) = (header.version, Span::limits(header.time).0);
        meta.records = messages.len() as u64;
        session.parent_id = header.parent_id;
        for (place, message) in messages {
            message.add_to(&mut session, place, unknown);
        }
        session
    };
    exports.into_iter().map(into_session).collect()
}

fn next_document(source: &mut Source) -> bool {
    if let Some(length) = announcement_length(source.peek().onwards()) {
        source.text().bytes().take(length).for_each(drop);
    }
    source.next_document()
}

impl Message {
    fn add_to(self, session: &mut Session, place: Place, unknown: &mut UnknownKinds) {
        let Self { info, parts } = self;
        let (created, completed) = Span::limits(info.time);
        let (began, ended) = (Stamp::new(place.clone(), created), Stamp::new(place, completed));
        match info.role {
            Role::User => session.add_prompt(began, parts, unknown),
            Role::Assistant => {
                let message = AssistantMessage {
                    id: info.id,
                    model: info.model,
                    totals: Finish { reason: info.finish, tokens: info.tokens, cost: info.cost },
                    error: info.error,
                    is_summary: info.summary,
                    parts: parts.into_iter().map(|part| (ended.place.clone(), part)).collect(),
                    began,
                    ended,
                };
                session.add_answer(message, unknown);
            }
            Role::Unknown(kind) => unknown.add(kind),
        }
    }
}
