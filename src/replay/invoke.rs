//! One turn over guuey's `/agent/invoke`: the request, its retries, and the thread that goes on.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::guuey::{TurnEvent, TurnEvents, to_invoke_url};
use crate::json::{self, Text};

/// A refusal is a sentence or a page. What goes beyond this much of one is not read.
const REFUSAL_BYTES: u64 = 1 << 20;

/// What carries a request to an agent.
pub trait Transport {
    /// A response's body, to be read as it arrives.
    type Body: Read;

    /// Posts the JSON `body`, and follows no redirect.
    fn post(&mut self, url: &str, body: &str) -> io::Result<Response<Self::Body>>;

    /// Waits before a retry. An error gives the turn up.
    fn wait(&mut self, delay: Duration) -> io::Result<()> {
        std::thread::sleep(delay);
        Ok(())
    }
}

/// An HTTP response whose body is still to come.
#[derive(Debug)]
#[non_exhaustive]
pub struct Response<B> {
    /// Such as 200.
    pub status: u16,
    /// The `Retry-After` header.
    pub retry_after: Option<String>,
    /// The rest.
    pub body: B,
}

impl<B> Response<B> {
    /// A response without `Retry-After`.
    pub fn new(status: u16, body: B) -> Self {
        Self { status, retry_after: None, body }
    }
}

/// One conversation with one endpoint. The server keeps the history, under the id held here.
#[derive(Clone, Debug)]
pub struct Session {
    url: String,
    thread_id: Option<String>,
    session_id: Option<String>,
}

impl Session {
    /// A new thread at `endpoint`, which is normalised by [`to_invoke_url`].
    pub fn new(endpoint: &str) -> Self {
        Self { url: to_invoke_url(endpoint), thread_id: None, session_id: None }
    }

    fn follow(&mut self, event: &TurnEvent) {
        if let TurnEvent::Session { thread_id, session_id } = event {
            for (kept, given) in
                [(&mut self.thread_id, thread_id), (&mut self.session_id, session_id)]
            {
                let given = given.as_deref().filter(|id| !id.is_empty());
                *kept = given.map(str::to_owned).or(kept.take());
            }
        }
    }
}

/// Why a turn got no stream.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvokeError {
    /// The server answered outside 2xx, after any retries.
    #[error("{message}")]
    #[non_exhaustive]
    Refused {
        /// The HTTP status.
        status: u16,
        /// Such as `QUOTA_EXCEEDED`.
        code: Option<String>,
        /// What the server said, or else `agent responded` and the status.
        message: String,
    },
    /// No response came.
    #[error(transparent)]
    Transport(#[from] io::Error),
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    input: &'a str,
    client_message_id: String,
    thread_id: Option<&'a str>,
    session_id: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct Refusal {
    code: Option<String>,
    message: Option<Text>,
    /// The dev server's word for `message`.
    error: Option<Text>,
}

/// Posts one turn, and yields its events as they arrive. They keep `session` up to date.
///
/// A saturated server is asked once more, and one that is starting cold up to three times, under
/// the same message id. Nothing is sent again once a stream has begun.
///
/// ```
/// use std::io;
/// use turnscribe::replay::{Response, Session, Transport, invoke_turn};
///
/// struct Canned(Vec<String>);
///
/// impl Transport for Canned {
///     type Body = &'static [u8];
///
///     fn post(&mut self, url: &str, body: &str) -> io::Result<Response<Self::Body>> {
///         assert_eq!(url, "http://localhost/agent/invoke");
///         self.0.push(body.to_owned());
///         Ok(Response::new(200, b"event: session\ndata: {\"threadId\":\"t1\"}\n\n"))
///     }
/// }
///
/// let (mut server, mut session) = (Canned(Vec::new()), Session::new("http://localhost"));
/// for prompt in ["Hello", "And then?"] {
///     for event in invoke_turn(&mut server, &mut session, prompt)? {
///         println!("{}", event?.to_json());
///     }
/// }
/// assert!(!server.0[0].contains("threadId"));
/// assert!(server.0[1].contains(r#""threadId":"t1""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn invoke_turn<'a, T: Transport>(
    transport: &mut T,
    session: &'a mut Session,
    input: &str,
) -> Result<impl Iterator<Item = io::Result<TurnEvent>> + use<'a, T>, InvokeError> {
    let thread_id = session.thread_id.as_deref();
    let session_id = session.session_id.as_deref().filter(|_| thread_id.is_none());
    let request = Request { input, client_message_id: message_id(), thread_id, session_id };
    let request = serde_json::to_string(&request).map_err(io::Error::from)?;
    let mut retries = Retries::default();
    loop {
        let Response { status, retry_after, body } = transport.post(&session.url, &request)?;
        if (200..300).contains(&status) {
            let events = TurnEvents::new(body);
            return Ok(events.inspect(|event| event.iter().for_each(|it| session.follow(it))));
        }
        let mut text = Vec::new();
        // The status stands even if the body breaks off.
        let _ = body.take(REFUSAL_BYTES).read_to_end(&mut text);
        let Refusal { code, message, error } = json::parse(&text).unwrap_or_default();
        let Some(delay) = retries.next(status, code.as_deref(), retry_after.as_deref()) else {
            let said = [message, error].into_iter().flatten().find(|text| !text.is_empty());
            let message = said.map_or_else(|| format!("agent responded {status}"), String::from);
            return Err(InvokeError::Refused { status, code, message });
        };
        transport.wait(delay)?;
    }
}

#[derive(Default)]
struct Retries {
    was_saturated: bool,
    cold_starts: u32,
}

impl Retries {
    /// How long to wait before the next try, if there is to be one.
    fn next(&mut self, status: u16, code: Option<&str>, after: Option<&str>) -> Option<Duration> {
        let (usual, longest) = match (status, code) {
            (503, Some("POD_SATURATED")) if !self.was_saturated => {
                self.was_saturated = true;
                (15, 30)
            }
            (503, None) if self.cold_starts < 3 => {
                self.cold_starts += 1;
                (1 << self.cold_starts, 10)
            }
            _ => return None,
        };
        let asked = after.and_then(|seconds| seconds.trim().parse::<u64>().ok());
        Some(Duration::from_secs(asked.unwrap_or(usual).min(longest)))
    }
}

/// Unique, but no secret.
fn message_id() -> String {
    let state = RandomState::new();
    format!("{:016x}{:016x}", state.hash_one(0), state.hash_one(1))
}
