//! The invokes in a browser's HAR file. No type here has a field for a header or a cookie.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::Deserialize;

use super::invoke::{INVOKE_PATH, Invoke};
use crate::build::Time;
use crate::dialect::agjson::event::{Block, Message, Role};
use crate::dialect::agjson::exchange::{Exchange, Link};
use crate::dialect::agjson::remarks::{Remark, Remarks};
use crate::dialect::agjson::text::paragraphs;
use crate::frame::sse::{Frame, Part, Parts};
use crate::frame::{Record, Source};
use crate::json::{self, Flaw, Peek, Text};
use crate::model::{Category, Outcome, Phase, Status};
use crate::place::Place;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    started_date_time: Option<Time>,
    /// In milliseconds.
    time: Option<f64>,
    request: Request,
    response: Option<Response>,
    /// Chrome's list of the frames, which it keeps even if it saves no body.
    #[serde(rename = "_eventSourceMessages")]
    frames: Option<Vec<ListedFrame>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedFrame {
    event_name: Option<String>,
    /// A sanitized export leaves it out.
    data: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    post_data: Option<Content>,
}

#[derive(Default, Deserialize)]
struct Response {
    /// 0 if none came.
    status: Option<u16>,
    content: Option<Content>,
    /// Chrome's error for a request that failed in the network.
    #[serde(rename = "_error")]
    error: Option<Text>,
}

#[derive(Default, Deserialize)]
struct Content {
    text: Option<String>,
    encoding: Option<String>,
}

/// A request's body, in the plain shape or as an AgJSON input.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    input: Option<Text>,
    messages: Option<Vec<Message>>,
    client_message_id: Option<Text>,
    turn_id: Option<Text>,
    thread_id: Option<Text>,
    session_id: Option<Text>,
}

/// An entry for `/agent/invoke`.
struct Attempt {
    exchange: Exchange,
    message_id: Option<Text>,
    place: Place,
    is_sanitized: bool,
}

pub(super) fn read(source: &mut Source, remarks: &mut Remarks) -> Vec<Exchange> {
    let parse = |record: Record| {
        let entry = is_invoke(record.peek().get("request")).then(|| record.parse::<Entry>());
        Ok(entry.transpose()?.map(|entry| (entry, record.place())))
    };
    let mut attempts = Vec::new();
    while source.next_document() {
        source.members(|source, key| {
            if key == "log" {
                source.members(|source, key| {
                    if key == "entries" {
                        let entries = source.map_items(parse).into_iter();
                        attempts.extend(entries.map(|(entry, place)| entry.read(place, remarks)));
                    }
                });
            }
        });
    }
    if attempts.is_empty() {
        let advice = "open the browser's network panel first, then send the message";
        source
            .log
            .note(&source.path, format!("a HAR file with no POST to {INVOKE_PATH}; {advice}"));
    }
    if let Some(Attempt { place, .. }) = attempts.iter().find(|attempt| attempt.is_sanitized) {
        let advice = "export the HAR file with sensitive data, and share only its report";
        source.log.warn(place, format!("Chrome left out the data of the frames; {advice}"));
    }
    if attempts.iter().all(|attempt| attempt.exchange.started.is_some()) {
        attempts.sort_by_key(|attempt| attempt.exchange.started);
    }
    without_retried(attempts, remarks)
}

fn is_invoke(request: Peek) -> bool {
    let has_path =
        |url: String| url.split(['?', '#']).next().is_some_and(|it| it.ends_with(INVOKE_PATH));
    request.get("method").str() == Some("POST")
        && json::parse(request.get("url").bytes()).is_ok_and(has_path)
}

fn without_retried(attempts: Vec<Attempt>, remarks: &mut Remarks) -> Vec<Exchange> {
    let ids = attempts.iter().enumerate().filter_map(|(at, it)| Some((it.message_id.clone()?, at)));
    let last_attempts: HashMap<_, _> = ids.collect();
    let mut exchanges = Vec::new();
    for (at, Attempt { exchange, message_id, place, .. }) in attempts.into_iter().enumerate() {
        let is_refused = exchange.outcome.phase == Some(Phase::PrepareTurn);
        if is_refused && message_id.is_some_and(|id| last_attempts[&id] > at) {
            remarks.add(Remark::Retried, &place);
        } else {
            exchanges.push(exchange);
        }
    }
    exchanges
}

impl Entry {
    fn read(self, place: Place, remarks: &mut Remarks) -> Attempt {
        let sent = self.request.post_data.unwrap_or_default().into_bytes(&place, remarks);
        let input = json::parse(&sent).unwrap_or_else(|_| {
            remarks.add(Remark::NoPrompt, &place);
            Input::default()
        });
        let Response { status, content, error } = self.response.unwrap_or_default();
        let body = content.unwrap_or_default().into_bytes(&place, remarks);
        let mut invoke = Invoke::new(&place, status.filter(|&status| status > 0));
        invoke.requested_thread = input.thread_id.filter(|id| !id.is_empty()).or(input.session_id);
        read_body(&body, &mut invoke, remarks);

        let is_body_enough = invoke.has_frames() || invoke.is_refused();
        let listed = self.frames.filter(|_| !is_body_enough).unwrap_or_default();
        let is_sanitized = listed.iter().any(|frame| frame.data.is_none());
        let is_over = invoke.is_done() || listed.iter().any(|frame| frame.name() == "done");
        for frame in listed.into_iter().filter_map(ListedFrame::into_frame) {
            invoke.take(frame, &place, remarks);
        }

        let is_answered = invoke.status.is_some() || invoke.has_frames();
        let is_lost = !invoke.has_frames() && !invoke.is_refused() && !is_sanitized;
        // A page may also abort a stream that is over, and with no frames that cannot be told.
        let is_telling =
            |error: &Text| !(error.is_empty() || is_answered && is_lost && is_abort(error));
        let failure = error.filter(|error| !is_over && is_telling(error));
        if is_lost && failure.is_none() {
            remarks.add(if body.is_empty() { Remark::NoBody } else { Remark::NoStream }, &place);
        }
        let mut exchange = invoke.into_exchange();
        if let Some(error) = failure.filter(|_| exchange.outcome.status == Status::Incomplete) {
            let phase = if is_answered { Phase::Turn } else { Phase::PrepareTurn };
            exchange.outcome = network_failure(error, phase);
        }
        if matches!(exchange.link, Link::Previous) {
            exchange.link = Link::First;
        }
        exchange.user = input.input.or_else(|| prompt(input.messages?)).or(exchange.user);
        exchange.started = self.started_date_time;
        exchange.duration_ms = self.time.filter(|&time| time >= 0.0);
        let message_id = input.client_message_id.or(input.turn_id).filter(|id| !id.is_empty());
        Attempt { exchange, message_id, place, is_sanitized }
    }
}

impl ListedFrame {
    fn name(&self) -> &str {
        self.event_name.as_deref().filter(|name| !name.is_empty()).unwrap_or("message")
    }

    /// Without its data, only an `error` frame still says how the turn ended.
    fn into_frame(self) -> Option<Frame> {
        let name = self.name().to_owned();
        let data = self.data.or_else(|| (name == "error").then(String::new))?;
        Some(Frame { name, data: data.trim().into(), is_finished: true })
    }
}

fn read_body(body: &[u8], invoke: &mut Invoke, remarks: &mut Remarks) {
    if invoke.is_refused() {
        return invoke.add_body(body);
    }
    let place = invoke.start().clone();
    for (_, part) in Parts::mending(body).flatten() {
        match part {
            Part::Frame(frame) => invoke.take(frame, &place, remarks),
            Part::TooLarge => remarks.add(Remark::Frame(Flaw::TooLarge), &place),
            Part::Text(_) | Part::Status(_) if invoke.has_frames() => {
                remarks.add(Remark::Text, &place);
            }
            Part::Text(_) | Part::Status(_) => {}
        }
    }
}

fn prompt(messages: Vec<Message>) -> Option<Text> {
    let message = messages.into_iter().rfind(|message| message.role == Some(Role::User))?;
    paragraphs(message.content?.into_iter().filter_map(Block::into_text))
}

fn is_abort(error: &str) -> bool {
    error.ends_with("ERR_ABORTED")
}

fn network_failure(error: Text, phase: Phase) -> Outcome {
    let status = if is_abort(&error) { Status::Cancelled } else { Status::Failed };
    Outcome {
        phase: Some(phase),
        error: Some(error),
        likely_category: Some(Category::NetworkError),
        ..status.into()
    }
}

impl Content {
    /// Damaged base64 gives what comes before the damage.
    fn into_bytes(self, place: &Place, remarks: &mut Remarks) -> Vec<u8> {
        let mut text = self.text.unwrap_or_default().into_bytes();
        if self.encoding.as_deref() != Some("base64") {
            return text;
        }
        text.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
        STANDARD_NO_PAD.decode(&text).unwrap_or_else(|_| {
            remarks.add(Remark::NotBase64, place);
            let sound =
                text.iter().take_while(|it| it.is_ascii_alphanumeric() || b"+/".contains(it));
            STANDARD_NO_PAD.decode(&text[..sound.count() / 4 * 4]).unwrap_or_default()
        })
    }
}
