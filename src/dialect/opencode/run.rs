//! What `opencode run --format json` prints: the parts of the assistant's messages, one a line.

use serde::Deserialize;

use super::message::{Error, Finish, Part};
use super::session::{AssistantMessage, Session};
use crate::build::{Sessions, Stamp, Time};
use crate::dialect::records::for_each_record;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::frame::{Framing, Record, Source};
use crate::json::{Peek, Text};
use crate::model::Status;
use crate::place::Place;

#[derive(Deserialize)]
struct Line {
    timestamp: Option<i64>,
    #[serde(rename = "sessionID")]
    session_id: Option<Text>,
    part: Option<Part>,
    error: Option<Error>,
}

pub(super) fn is_line(record: Peek) -> bool {
    record.has("sessionID")
        && record.get("type").is_string()
        && (record.get("part").is_object() || record.get("error").is_object())
}

pub(super) fn read(
    source: &mut Source,
    framing: Framing,
    unknown: &mut UnknownKinds,
) -> Vec<Session> {
    let parse = |record: Record| {
        let line: Line = record.parse()?;
        let message_id = record.peek().get("part").get("messageID").str().map(String::from);
        let is_known = line.part.is_some() || line.error.is_some();
        Ok(is_known.then_some((line, message_id)).ok_or_else(|| UnknownKind::of(record.peek())))
    };
    let (file, mut runs) = (Place::file(&source.path), Sessions::<(Session, Vec<_>)>::default());
    for_each_record(source, framing, is_line, parse, |place, parsed| {
        let (Line { timestamp, session_id, part, error }, id) = match parsed {
            Ok(line) => line,
            Err(kind) => return unknown.add(kind),
        };
        let begin = || (Session::new(file.clone(), session_id.clone()), Vec::new());
        let at = runs.find_or_add(Some(&session_id.clone().unwrap_or_default()), begin);
        let (session, messages) = &mut runs.all[at];
        session.builder.meta.records += 1;
        // The prompt with which OpenCode goes on after a compaction is printed too.
        if !matches!(part, Some(Part::Text { synthetic: true, .. })) {
            let stamp = Stamp::new(place.clone(), timestamp.map(Time));
            let message = message_for(messages, id, part.as_ref(), stamp);
            message.parts.extend(part.map(|part| (place, part)));
            message.error = error.or(message.error.take());
        }
    });

    let into_session = |(mut session, messages): (Session, Vec<AssistantMessage>)| {
        for message in messages {
            // No prompt is printed, so only an ending tells that the next message has a new one.
            let builder = session.builder.at(&message.began);
            if builder.open_turn().is_none_or(|it| it.ending().outcome.status != Status::Incomplete)
            {
                builder.prompt(None);
            }
            session.add_answer(message, unknown);
        }
        session
    };
    runs.all.into_iter().map(into_session).collect()
}

/// The message that a line at `stamp` belongs to. An error names none, and is the last one's.
fn message_for<'a>(
    messages: &'a mut Vec<AssistantMessage>,
    id: Option<String>,
    part: Option<&Part>,
    stamp: Stamp,
) -> &'a mut AssistantMessage {
    /// How far back the message of a late part is looked for.
    const RECENT: usize = 4;
    let mut recent = (0..messages.len()).rev().take(RECENT);
    let known = match (&id, part) {
        (Some(_), _) => recent.find(|&at| messages[at].id == id),
        (None, Some(Part::StepStart)) => None,
        (None, _) => recent.next(),
    };
    let at = known.unwrap_or_else(|| {
        messages.push(AssistantMessage {
            id,
            model: None,
            totals: Finish::default(),
            error: None,
            is_summary: false,
            parts: Vec::new(),
            began: stamp.clone(),
            ended: stamp.clone(),
        });
        messages.len() - 1
    });
    messages[at].ended = stamp;
    &mut messages[at]
}
