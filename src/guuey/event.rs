//! The events of the fold, and their JSON.

use std::fmt::Write;

use serde::Deserialize;

use crate::json::{Text, Value, print};

/// What one frame means to a chat window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TurnEvent {
    /// The turn was admitted.
    #[non_exhaustive]
    Session {
        /// What the next turn sends to go on with this conversation.
        thread_id: Option<Text>,
        /// What it sends instead to the dev server, which has no threads. Not part of the JSON.
        session_id: Option<Text>,
    },
    /// The agent did something.
    #[non_exhaustive]
    Message {
        /// What it is doing now, if that has changed.
        activity: Option<Activity>,
        /// The whole reply so far.
        assistant_text: Text,
        /// The valid AgJSON events in the frame.
        ag_events: Vec<Value>,
    },
    /// The turn failed. More events may follow.
    #[non_exhaustive]
    Error {
        /// What the server said, or else `agent error`.
        message: Text,
        /// Such as `TIMEOUT`.
        code: Option<Text>,
    },
    /// The user is invited to link an account.
    #[non_exhaustive]
    ProfileLink {
        /// The app that asks.
        app_id: Text,
        /// What it asks for.
        requested: Access,
    },
    /// The turn is over.
    #[non_exhaustive]
    Done {
        /// `end_turn`, `max_turns` or `error`.
        stop_reason: Option<Text>,
    },
}

/// What an agent is doing: guuey's `status` and `activeTool`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// It called a tool, of this name if the frame gave one.
    UsingTool(Option<Text>),
    /// A tool returned, so none is active.
    Thinking,
    /// It is writing its reply. The active tool stays as it was.
    Responding,
}

/// How much of a user's profile an app asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Access {
    /// `read`
    Read,
    /// `read-write`
    ReadWrite,
}

impl TurnEvent {
    /// The event as guuey's client yields it, on one line that is safe in a terminal or job log.
    pub fn to_json(&self) -> String {
        inert(&match self {
            Self::Session { thread_id, .. } => {
                format!(r#"{{"kind":"session","threadId":{}}}"#, quoted(thread_id))
            }
            Self::Message { activity, assistant_text, ag_events } => {
                let change = match activity {
                    None => "",
                    Some(Activity::Responding) => r#""status":"responding","#,
                    Some(Activity::Thinking) => r#""status":"thinking","activeTool":null,"#,
                    Some(Activity::UsingTool(name)) => {
                        &format!(r#""status":"using-tool","activeTool":{},"#, quoted(name))
                    }
                };
                let events: Vec<_> = ag_events.iter().map(Value::to_json).collect();
                let (text, events) = (quoted(assistant_text), events.join(","));
                format!(
                    r#"{{"kind":"message",{change}"assistantText":{text},"agEvents":[{events}]}}"#
                )
            }
            Self::Error { message, code } => {
                let (message, code) = (quoted(message), quoted(code));
                format!(r#"{{"kind":"error","message":{message},"code":{code}}}"#)
            }
            Self::ProfileLink { app_id, requested } => {
                let access = match requested {
                    Access::Read => "read",
                    Access::ReadWrite => "read-write",
                };
                let request = format!(r#"{{"appId":{},"requested":"{access}"}}"#, quoted(app_id));
                format!(r#"{{"kind":"profile-link","request":{request}}}"#)
            }
            Self::Done { stop_reason } => {
                format!(r#"{{"kind":"done","stopReason":{}}}"#, quoted(stop_reason))
            }
        })
    }
}

/// A JSON string, or `null`.
fn quoted<'a>(text: impl Into<Option<&'a Text>>) -> String {
    let mut json = String::new();
    match text.into() {
        Some(text) => print::text(&mut json, text),
        None => json.push_str("null"),
    }
    json
}

/// The same JSON, with what a terminal or CI runner would act on escaped. All of it is in strings.
fn inert(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for char in json.chars() {
        let is_active = match char {
            '[' => safe.ends_with("##"),
            '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
            _ => char.is_control(),
        };
        if is_active {
            let _ = write!(safe, "\\u{:04x}", u32::from(char));
        } else {
            safe.push(char);
        }
    }
    safe
}
