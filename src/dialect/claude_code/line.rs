//! What one record says, whether it comes from a session file or from a stream.

use crate::build::{Reply, Stamp};
use crate::dialect::claude_sdk::RunResult;
use crate::json::Text;
use crate::model::ToolStep;

pub(super) struct Line {
    pub entry: Entry,
    pub stamp: Stamp,
    pub links: Links,
    pub version: Option<String>,
}

/// The ids that say which conversation a line belongs to.
pub(super) struct Links {
    pub uuid: Option<String>,
    pub parent_uuid: Option<String>,
    pub session: Option<Text>,
    pub agent_id: Option<Text>,
    pub parent_call: Option<Text>,
    pub is_sidechain: bool,
    pub is_stream: bool,
    /// It has no parent, and is of a type that a conversation can begin with.
    pub is_root: bool,
}

pub(super) enum Entry {
    Prompt(Text),
    /// A command or notice, which is a prompt only if the model goes on to answer it.
    Tentative(Text),
    /// A prompt sent while the turn ran.
    Queued(Text),
    Interrupt,
    Results {
        results: Vec<ToolStep>,
        /// The sub-agent that the call started.
        agent_id: Option<Text>,
    },
    /// One line's part of a response.
    Reply(Box<Reply>),
    /// Streamed text that a later reply repeats.
    Delta(Text),
    ApiError {
        message: Option<Text>,
        code: Option<Text>,
    },
    Retry(Option<Text>),
    TurnDuration(Option<f64>),
    Init {
        tools: Option<Vec<String>>,
        model: Option<String>,
    },
    RunResult(Box<RunResult>),
    Other,
}
