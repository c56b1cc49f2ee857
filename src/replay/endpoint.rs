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

/// What the socket's thread has to tell.
enum News {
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
    tell: &'a mut dyn FnMut(&str),
    news: Option<Receiver<News>>,
    pub attempt: Attempt,
}

impl<'a> EndpointTurn<'a> {
    pub(super) fn new(
        http: &'a Http,
        session: &'a mut Session,
        prompt: &'a str,
        tell: &'a mut dyn FnMut(&str),
        attempt: Attempt,
    ) -> Self {
        Self { http, session, prompt, tell, news: None, attempt }
    }

    /// Records the next news. `None` once `cancel` is raised.
    fn next(&mut self, cancel: &Signal) -> Result<Option<News>, StepError> {
        let news = loop {
            let Some(news) = self.news.as_ref().filter(|_| cancel.reason().is_none()) else {
                return Ok(None);
            };
            match news.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                news => break news?,
            }
        };
        match &news {
            // Only the last try is kept, and of its head only the status: headers may be secret.
            News::Status(status) => self.attempt.capture = format!("HTTP/1.1 {status}\n\n").into(),
            News::Bytes(bytes) => self.attempt.keep(bytes)?,
            News::Waiting(delay) => (self.tell)(&format!("refused; trying again in {delay:?}")),
            News::Tool(name) => (self.tell)(&format!("calls {name}")),
            News::Over(session, _) => self.session.clone_from(session),
        }
        Ok(Some(news))
    }
}

impl TurnSteps for EndpointTurn<'_> {
    type Started = Signal;

    fn build_prompt(&mut self) -> Result<(), StepError> {
        if self.prompt.is_empty() { Err("an empty prompt cannot be sent".into()) } else { Ok(()) }
    }

    /// The turn has started once the server has agreed to it.
    fn start(&mut self, abort: &Signal) -> Result<Signal, StepError> {
        let (sender, news) = mpsc::sync_channel(64);
        let tap = Tap { inner: self.http.clone(), sender };
        let (session, prompt) = (self.session.clone(), self.prompt.to_owned());
        thread::Builder::new().spawn(move || converse(tap, session, &prompt))?;
        self.news = Some(news);
        loop {
            match self.next(abort)?.ok_or_else(|| abort.reason().unwrap_or_default())? {
                News::Status(200..300) => return Ok(Signal::default()),
                News::Over(_, Err(error)) => {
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
        while let Some(news) = self.next(cancel)? {
            let News::Over(_, stream) = news else { continue };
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
        self.news = None;
        ending.into()
    }
}

const NO_STREAM: &str = "the server accepted the request, but its response is no event stream; check that the URL is the agent's";

fn converse(mut tap: Tap<Http>, mut session: Session, prompt: &str) {
    let sender = tap.sender.clone();
    let stream = invoke_turn(&mut tap, &mut session, prompt).map(|events| {
        let mut stream = Stream { has_events: false, broken_by: None };
        for event in events {
            stream.has_events |= event.is_ok();
            match event {
                Ok(TurnEvent::Message {
                    activity: Some(Activity::UsingTool(Some(name))), ..
                }) => {
                    let _ = sender.send(News::Tool(name.into()));
                }
                // A server may well keep the connection open.
                Ok(TurnEvent::Done { .. }) => break,
                Ok(_) => {}
                Err(error) => stream.broken_by = Some(error),
            }
        }
        stream
    });
    let _ = sender.send(News::Over(session, stream));
}

/// A transport or a body that tells of all that passes through it.
struct Tap<T> {
    inner: T,
    sender: SyncSender<News>,
}

impl<T> Tap<T> {
    fn send(&self, news: News) -> io::Result<()> {
        self.sender.send(news).map_err(|_| io::Error::other("the turn was given up"))
    }
}

impl<T: Transport> Transport for Tap<T> {
    type Body = Tap<T::Body>;

    fn post(&mut self, url: &str, body: &str) -> io::Result<Response<Self::Body>> {
        let Response { status, retry_after, body } = self.inner.post(url, body)?;
        self.send(News::Status(status))?;
        Ok(Response { status, retry_after, body: Tap { inner: body, sender: self.sender.clone() } })
    }

    fn wait(&mut self, delay: Duration) -> io::Result<()> {
        self.send(News::Waiting(delay))?;
        self.inner.wait(delay)?;
        // This fails if the turn was given up meanwhile.
        self.send(News::Bytes(Vec::new()))
    }
}

impl<R: Read> Read for Tap<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.send(News::Bytes(buffer[..length].to_vec()))?;
        Ok(length)
    }
}
