//! One response of `/agent/invoke`: its frames, or its refusal, and how the turn ended.

use std::borrow::Cow;

use serde::Deserialize;

use super::bypass;
use crate::dialect::agjson::event::{Event, Numbered};
use crate::dialect::agjson::exchange::{Exchange, Link};
use crate::dialect::agjson::remarks::{Remark, Remarks};
use crate::dialect::agjson::run::Run;
use crate::dialect::agjson::text::{begin_paragraph, paragraphs};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::sse::Frame;
use crate::json::{self, Flaw, Peek, Text};
use crate::model::{Category, Outcome, Phase, Status};
use crate::place::Place;

pub(crate) const INVOKE_PATH: &str = "/agent/invoke";

/// How much is kept of a refusal's body, which may be a whole web page.
const BODY_BYTES: usize = 1 << 20;

pub(super) struct Invoke {
    pub status: Option<u16>,
    /// The thread that the request asked for.
    pub requested_thread: Option<Text>,
    is_refused: bool,
    /// A keep-alive or another unknown frame does not count.
    has_frames: bool,
    /// What came instead of frames.
    body: Vec<u8>,
    run: Run,
    session: Option<Control>,
    error: Option<(Control, Place)>,
    done: Option<(Control, Place)>,
    offer: Option<Vec<String>>,
    /// The text of frames that look like AgJSON and are not: a chat window still shows it.
    reply: Text,
}

/// The data of a `session`, `error` or `done` frame, or the body of a refusal.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Control {
    thread_id: Option<Text>,
    session_id: Option<Text>,
    stop_reason: Option<Text>,
    code: Option<Text>,
    message: Option<Text>,
    /// The dev server's word for `message`.
    error: Option<Text>,
}

impl Invoke {
    pub(super) fn new(place: &Place, status: Option<u16>) -> Self {
        Self {
            status,
            requested_thread: None,
            is_refused: status.is_some_and(|status| !(200..300).contains(&status)),
            has_frames: false,
            body: Vec::new(),
            run: Run::new(place),
            session: None,
            error: None,
            done: None,
            offer: None,
            reply: Text::default(),
        }
    }

    /// A refusal whose status was not saved.
    pub(super) fn refused(place: &Place) -> Self {
        Self { is_refused: true, ..Self::new(place, None) }
    }

    pub(super) fn start(&self) -> &Place {
        &self.run.start
    }

    pub(super) fn is_refused(&self) -> bool {
        self.is_refused
    }

    pub(super) fn has_frames(&self) -> bool {
        self.has_frames
    }

    pub(super) fn is_done(&self) -> bool {
        self.done.is_some()
    }

    /// Whether this is a 1xx, a redirect or a proxy's response, which is dropped if another
    /// follows.
    pub(super) fn is_preliminary(&self) -> bool {
        matches!(self.status, Some(100..400 | 407)) && !self.has_frames && !self.is_foreign()
    }

    /// Nothing shows that a request was made.
    pub(super) fn is_blank(&self) -> bool {
        self.status.is_none() && !self.is_refused && !self.has_frames
    }

    /// A success with some other body than an event stream.
    pub(super) fn is_foreign(&self) -> bool {
        !self.is_refused && !self.has_frames && !self.body.is_empty()
    }

    pub(super) fn add_body(&mut self, line: &[u8]) {
        if self.body.len() < BODY_BYTES {
            self.body.extend(line.iter().chain(b"\n"));
        }
    }

    pub(super) fn take(&mut self, frame: Frame, place: &Place, remarks: &mut Remarks) {
        (self.run.place, self.run.records) = (place.clone(), self.run.records + 1);
        let data = String::from_utf8_lossy(&frame.data);
        // Data need not be JSON. But if the blank line after a frame is missing, only valid JSON
        // shows that the frame was not cut off.
        let must_parse = !frame.is_finished || data.starts_with(['{', '[']);
        let control = || match json::parse(data.as_bytes()) {
            Err(flaw) if must_parse => Err(flaw),
            control => Ok(control.unwrap_or_default()),
        };
        let taken = match frame.name.as_str() {
            "session" => control().map(|control| self.session = Some(control)),
            "done" => control().map(|control| self.done = Some((control, place.clone()))),
            "error" => control().map(|control| {
                self.error.get_or_insert((control, place.clone()));
            }),
            "message" if must_parse => self.take_messages(data.as_bytes(), remarks),
            "profile-link-needed" => control().map(drop),
            _ if !frame.is_finished && json::check(data.as_bytes()).is_err() => Err(Flaw::Syntax),
            name => return remarks.unknown.add(UnknownKind::new(name, Peek::new(&frame.data))),
        };
        self.has_frames = true;
        match (taken, data) {
            (Err(flaw), _) => remarks.add(Remark::Frame(flaw), place),
            (Ok(()), Cow::Owned(_)) => remarks.add(Remark::NotUtf8, place),
            (Ok(()), Cow::Borrowed(_)) => {}
        }
    }

    /// The dev server sends lists. One that is cut off still gives its whole events.
    fn take_messages(&mut self, data: &[u8], remarks: &mut Remarks) -> Result<(), Flaw> {
        let list = Peek::new(data);
        if !list.is_array() {
            return self.take_message(data, remarks);
        }
        let items = list.items().take_while(|item| !item.bytes().is_empty());
        let taken = items.map(|item| self.take_message(item.bytes(), remarks));
        taken.fold(json::check(data), Result::and)
    }

    fn take_message(&mut self, data: &[u8], remarks: &mut Remarks) -> Result<(), Flaw> {
        let name = Peek::new(data).get("type").str().unwrap_or_default();
        if bypass::is_type(name) || bypass::is_progress(name) {
            let offer = bypass::take(data, &mut self.run, remarks)?;
            offer.into_iter().for_each(|tools| self.offer.get_or_insert_default().extend(tools));
            return Ok(());
        }
        match Numbered::parse(data)? {
            Numbered { seq: None, event: Event::TextStart(_) } => begin_paragraph(&mut self.reply),
            Numbered { seq: None, event: Event::TextDelta(piece) } => {
                self.reply.push(&piece.delta.unwrap_or_default());
            }
            event @ (Numbered { seq: Some(_), .. } | Numbered { event: Event::Unknown(_), .. }) => {
                self.run.take(event, remarks);
            }
            Numbered { seq: None, event: Event::Ignored } => {}
            Numbered { seq: None, .. } => {
                let name = format!("{name} without seq");
                remarks.unknown.add(UnknownKind::new(&name, Peek::new(data)));
            }
        }
        Ok(())
    }

    pub(super) fn into_exchange(self) -> Exchange {
        let session = self.session.unwrap_or_default();
        let done_thread = self.done.as_ref().and_then(|(done, _)| done.thread_id.clone());
        let keys = [session.thread_id, done_thread, self.requested_thread, session.session_id];
        let key = keys.into_iter().flatten().find(|key| !key.is_empty());

        let mut exchange = self.run.into_exchange();
        exchange.link = key.map_or(Link::Previous, Link::Session);
        (exchange.offer, exchange.reply) = (self.offer, paragraphs([self.reply]));
        // A refusal or an `error` frame overrides the agent's own ending. A `done` frame does so
        // only if the agent succeeded or recorded no ending.
        let is_undecided = exchange.outcome.status == Status::Completed || !exchange.is_closed;
        if self.is_refused {
            exchange.outcome = refusal(self.status, &self.body);
        } else if let Some((Control { message, code: error_code, .. }, place)) = self.error {
            let is_timeout = error_code.as_deref() == Some("TIMEOUT");
            let status = if is_timeout { Status::TimedOut } else { Status::Failed };
            let error = message.or_else(|| Some("agent error".into()));
            (exchange.outcome, exchange.end) =
                (Outcome { error, error_code, ..status.into() }, place);
        } else if let Some((Control { stop_reason, .. }, place)) =
            self.done.filter(|_| is_undecided)
        {
            if matches!(stop_reason.as_deref(), Some("error" | "max_turns")) {
                exchange.outcome = Outcome { error_code: stop_reason, ..Status::Failed.into() };
            } else {
                let outcome = &mut exchange.outcome;
                outcome.status = Status::Completed;
                let is_usual = matches!(stop_reason.as_deref(), None | Some("end_turn"));
                if !is_usual && outcome.likely_category.is_none() {
                    outcome.stop_reason = stop_reason;
                    outcome.likely_category = Some(Category::Unknown);
                }
            }
            exchange.end = place;
        } else if is_undecided && exchange.awaits_tool() {
            // Some producers close a round after each response, so this success is not the end.
            exchange.outcome = Status::Incomplete.into();
        }
        exchange
    }
}

/// Whether a line is the whole body of a refusal.
pub(super) fn is_refusal(line: &[u8]) -> bool {
    let body = Peek::new(line);
    body.get("code").is_string() && body.get("message").is_string()
}

fn refusal(status: Option<u16>, body: &[u8]) -> Outcome {
    let json = Peek::new(body).bytes();
    let Control { message, error, code, .. } =
        json::parse(String::from_utf8_lossy(json).as_bytes()).unwrap_or_default();
    let text = [message, error].into_iter().flatten().find(|text| !text.is_empty());
    Outcome {
        phase: Some(Phase::PrepareTurn),
        error: text.or(status.map(|status| format!("agent responded {status}").into())),
        error_code: code,
        likely_category: status.and_then(|status| match status {
            401 | 403 => Some(Category::AuthFailed),
            408 | 504 => Some(Category::Timeout),
            429 => Some(Category::RateLimited),
            400 => Some(Category::InvalidRequest),
            500.. => Some(Category::ProviderError),
            _ => None,
        }),
        ..Status::Failed.into()
    }
}
