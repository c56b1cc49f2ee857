//! Folds frames into events by the rules of guuey's `invokeTurn`, quirks included.

use std::io::{self, BufReader, Read};
use std::{fmt, mem};

use serde::Deserialize;

use super::{Access, Activity, TurnEvent};
use crate::dialect::agjson::{begin_paragraph, is_valid_event};
use crate::frame::sse::{Frame, Part, Parts};
use crate::json::{self, Fidelity, Flaw, Peek, Text, Value};

/// The events of a stream, each as soon as its frame has arrived, however the bytes are split.
///
/// Unlike guuey's client it also reads CRLF line ends and passes over HTTP header blocks. A failed
/// read is the last item.
pub struct TurnEvents<R> {
    parts: Parts<BufReader<R>>,
    text: Text,
    has_session: bool,
    dropped: Vec<Dropped>,
}

/// A frame that gave no event though it may have held one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dropped {
    /// The stream ended before the blank line of the frame that starts on this line.
    Unfinished(u64),
    /// The frame that starts on this line is past the limit on size or nesting.
    TooLarge(u64),
}

/// Every member of a frame's data that the fold consults.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    thread_id: Option<Text>,
    session_id: Option<Text>,
    stop_reason: Option<Text>,
    code: Option<Text>,
    message: Option<Value>,
    app_id: Option<Text>,
    requested: Option<Access>,
    r#type: Option<String>,
    name: Option<Text>,
    delta: Option<Text>,
    subtype: Option<String>,
    result: Option<Text>,
}

#[derive(Deserialize)]
struct SdkMessage {
    content: Vec<Option<SdkBlock>>,
}

#[derive(Deserialize)]
struct SdkBlock {
    r#type: String,
    text: Text,
}

impl<R: Read> TurnEvents<R> {
    /// Folds a UTF-8 stream. It is read only as events are asked for.
    pub fn new(stream: R) -> Self {
        let parts = Parts::new(BufReader::new(stream));
        Self { parts, text: Text::default(), has_session: false, dropped: Vec::new() }
    }

    /// The frames that were dropped so far.
    pub fn dropped(&self) -> &[Dropped] {
        &self.dropped
    }

    fn take(&mut self, line: u64, part: Part) -> Option<TurnEvent> {
        match part {
            Part::Status(_) => (self.text, self.has_session) = Default::default(),
            Part::Text(_) => {}
            Part::TooLarge => self.dropped.push(Dropped::TooLarge(line)),
            Part::Frame(Frame { is_finished: false, .. }) => {
                self.dropped.push(Dropped::Unfinished(line));
            }
            Part::Frame(Frame { name, data, .. }) => {
                let data = String::from_utf8_lossy(&data);
                match json::parse_as(data.as_bytes(), Fidelity::JavaScript) {
                    Err(Flaw::TooDeep) => self.dropped.push(Dropped::TooLarge(line)),
                    value => return self.fold(&name, value.unwrap_or_else(|_| "".into())),
                }
            }
        }
        None
    }

    fn fold(&mut self, name: &str, value: Value) -> Option<TurnEvent> {
        let data: Data = parse(&value).unwrap_or_default();
        Some(match name {
            "session" => {
                // A second session is a second invoke, in a file of several captures.
                if mem::replace(&mut self.has_session, true) {
                    self.text = Text::default();
                }
                TurnEvent::Session { thread_id: data.thread_id, session_id: data.session_id }
            }
            "message" => {
                let activity = self.message(data);
                let mut ag_events = parse(&value).unwrap_or_else(|| vec![value]);
                ag_events.retain(|event| is_valid_event(Peek::new(event.to_json().as_bytes())));
                TurnEvent::Message { activity, assistant_text: self.text.clone(), ag_events }
            }
            "error" => {
                let message = data.message.as_ref().and_then(Value::as_text).cloned();
                let message = message.unwrap_or_else(|| "agent error".into());
                TurnEvent::Error { message, code: data.code }
            }
            "profile-link-needed" => TurnEvent::ProfileLink {
                app_id: data.app_id.filter(|id| !id.is_empty())?,
                requested: data.requested?,
            },
            "done" => TurnEvent::Done { stop_reason: data.stop_reason },
            _ => return None,
        })
    }

    fn message(&mut self, data: Data) -> Option<Activity> {
        match data.r#type.as_deref()? {
            "tool.start" => return Some(Activity::UsingTool(data.name)),
            "tool.done" => return Some(Activity::Thinking),
            "text.start" => begin_paragraph(&mut self.text),
            "text.delta" => self.text.push(&data.delta.unwrap_or_default()),
            "assistant" => {
                let message = data.message.as_ref().and_then(parse::<SdkMessage>);
                let blocks = message.into_iter().flat_map(|message| message.content).flatten();
                let texts = blocks.filter(|block| block.r#type == "text" && !block.text.is_empty());
                let text = Text::join(texts.map(|block| block.text), "\n\n");
                if !text.is_empty() {
                    begin_paragraph(&mut self.text);
                    self.text.push(&text);
                }
            }
            // guuey's client loses the text of these.
            "text" => {}
            "result" if data.subtype.as_deref() == Some("success") => {
                self.text = data.result.filter(|result| !result.is_empty())?;
                return None;
            }
            _ => return None,
        }
        Some(Activity::Responding)
    }
}

/// Keeps half a surrogate pair, which the next delta may complete.
fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> Option<T> {
    json::parse_as(value.to_json().as_bytes(), Fidelity::JavaScript).ok()
}

impl<R: Read> Iterator for TurnEvents<R> {
    type Item = io::Result<TurnEvent>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let part = self.parts.next()?;
            if let Some(event) = part.map(|(line, part)| self.take(line, part)).transpose() {
                return Some(event);
            }
        }
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, why) = match self {
            Self::Unfinished(line) => (line, "the stream ends before its blank line"),
            Self::TooLarge(line) => (line, "it is too large or too deeply nested"),
        };
        write!(f, "dropped the frame at line {line}: {why}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Reset;

    impl Read for Reset {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }

    #[test]
    fn an_event_comes_before_the_next_read_and_a_failed_read_comes_last() {
        let mut events = TurnEvents::new(b"event: done\ndata: {}\n\ndata: {}\n".chain(Reset));
        assert_eq!(events.next().unwrap().unwrap(), TurnEvent::Done { stop_reason: None });
        assert_eq!(events.next().unwrap().unwrap_err().kind(), io::ErrorKind::ConnectionReset);
        assert!(events.next().is_none());
        assert_eq!(events.dropped(), [Dropped::Unfinished(4)]);
    }
}
