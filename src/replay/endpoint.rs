//! A turn against an HTTP endpoint. The socket has its own thread, so a cancel never waits for it.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use super::record::Attempt;
use super::signal::POLL;
use super::{
    Completion, Ending, Http, InvokeError, Response, Session, Signal, StepError, Terminal,
    Transport, TurnSteps, invoke_turn,
};
use crate::guuey::{Activity, TurnEvent};

/// What the socket's thread reports.
enum Update {
    Status(u16),
    Bytes(Vec<u8>),
    Waiting(Duration),
    Tool(String),
    Over(Session, Result<Stream, InvokeError>),
}

struct Stream {
    has_events: bool,
    broken_by: Option<io::Error>,
}

pub(super) struct EndpointTurn<'a> {
    http: &'a Http,
    session: &'a mut Session,
    prompt: &'a str,
    report_progress: &'a mut dyn FnMut(&str),
    updates: Option<Receiver<Update>>,
    pub attempt: Attempt,
}

impl<'a> EndpointTurn<'a> {
    pub(super) fn new(
        http: &'a Http,
        session: &'a mut Session,
        prompt: &'a str,
        report_progress: &'a mut dyn FnMut(&str),
        attempt: Attempt,
    ) -> Self {
        Self { http, session, prompt, report_progress, updates: None, attempt }
    }

    /// Waits for the next update and records it. `None` once `cancel` is raised.
    fn next(&mut self, cancel: &Signal) -> Result<Option<Update>, StepError> {
        let update = loop {
            let Some(updates) = self.updates.as_ref().filter(|_| cancel.reason().is_none()) else {
                return Ok(None);
            };
            match updates.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                update => break update?,
            }
        };
        match &update {
            // Only the last try is kept, and of its head only the status: headers may be secret.
            Update::Status(status) => {
                self.attempt.capture = format!("HTTP/1.1 {status}\n\n").into()
            }
            Update::Bytes(bytes) => self.attempt.keep(bytes)?,
            Update::Waiting(delay) => {
                (self.report_progress)(&format!("refused; trying again in {delay:?}"))
            }
            Update::Tool(name) => (self.report_progress)(&format!("calls {name}")),
            Update::Over(session, _) => self.session.clone_from(session),
        }
        Ok(Some(update))
    }
}

impl TurnSteps for EndpointTurn<'_> {
    type Started = Signal;

    fn build_prompt(&mut self) -> Result<(), StepError> {
        if self.prompt.is_empty() { Err("an empty prompt cannot be sent".into()) } else { Ok(()) }
    }

    /// The turn has started once the server has agreed to it.
    fn start(&mut self, abort: &Signal) -> Result<Signal, StepError> {
        let (sender, updates) = mpsc::sync_channel(64);
        let observed = Observed { inner: self.http.clone(), sender };
        let (session, prompt) = (self.session.clone(), self.prompt.to_owned());
        thread::Builder::new().spawn(move || post_turn(observed, session, &prompt))?;
        self.updates = Some(updates);
        loop {
            match self.next(abort)?.ok_or_else(|| abort.reason().unwrap_or_default())? {
                Update::Status(200..300) => return Ok(Signal::default()),
                Update::Over(_, Err(error)) => {
                    match &error {
                        InvokeError::Refused { .. } => self.attempt.is_refused = true,
                        InvokeError::Transport(error) => {
                            self.attempt.is_unreached = error.kind() == ErrorKind::NotConnected;
                        }
                    }
                    return Err(error.into());
                }
                _ => {}
            }
        }
    }

    fn relay_events(&mut self, cancel: &Signal) -> Result<Terminal, StepError> {
        while let Some(update) = self.next(cancel)? {
            let Update::Over(_, stream) = update else { continue };
            let Stream { has_events, broken_by } = stream?;
            self.attempt.warning =
                broken_by.as_ref().map(|it| format!("the connection broke: {it}"));
            return Ok(match &self.attempt.warning {
                // The capture says how far it got, as a saved one of the same stream would.
                _ if has_events => Terminal::Completed,
                Some(broken) => Terminal::ChannelLost(broken.clone()),
                None => Terminal::Failed(NO_STREAM.to_owned()),
            });
        }
        Ok(Terminal::Cancelled(cancel.reason().unwrap_or_default().to_owned()))
    }

    fn finalize(&mut self, ending: Ending) -> Completion {
        // With nobody to listen, the thread neither reads on nor tries again.
        self.updates = None;
        ending.into()
    }
}

const NO_STREAM: &str = "the server accepted the request, but its response is no event stream; check that the URL is the agent's";

fn post_turn(mut observed: Observed<Http>, mut session: Session, prompt: &str) {
    let sender = observed.sender.clone();
    let stream = invoke_turn(&mut observed, &mut session, prompt).map(|events| {
        let mut stream = Stream { has_events: false, broken_by: None };
        for event in events {
            stream.has_events |= event.is_ok();
            match event {
                Ok(TurnEvent::Message {
                    activity: Some(Activity::UsingTool(Some(name))), ..
                }) => {
                    let _ = sender.send(Update::Tool(name.into()));
                }
                // A server may well keep the connection open.
                Ok(TurnEvent::Done { .. }) => break,
                Ok(_) => {}
                Err(error) => stream.broken_by = Some(error),
            }
        }
        stream
    });
    let _ = sender.send(Update::Over(session, stream));
}

/// A transport or a body that sends an [`Update`] for everything that passes through it.
struct Observed<T> {
    inner: T,
    sender: SyncSender<Update>,
}

impl<T> Observed<T> {
    fn send(&self, update: Update) -> io::Result<()> {
        self.sender.send(update).map_err(|_| io::Error::other("the turn was given up"))
    }
}

impl<T: Transport> Transport for Observed<T> {
    type Body = Observed<T::Body>;

    fn post(&mut self, url: &str, body: &str) -> io::Result<Response<Self::Body>> {
        let Response { status, retry_after, body } = self.inner.post(url, body)?;
        self.send(Update::Status(status))?;
        Ok(Response {
            status,
            retry_after,
            body: Observed { inner: body, sender: self.sender.clone() },
        })
    }

    fn wait(&mut self, delay: Duration) -> io::Result<()> {
        self.send(Update::Waiting(delay))?;
        self.inner.wait(delay)?;
        // This fails if the turn was given up meanwhile.
        self.send(Update::Bytes(Vec::new()))
    }
}

impl<R: Read> Read for Observed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.send(Update::Bytes(buffer[..length].to_vec()))?;
        Ok(length)
    }
}
