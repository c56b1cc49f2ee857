//! What one record says, whether it comes from a session file or from a stream.

use serde::Deserialize;

use crate::build::{Ending, Reply, Stamp};
use crate::dialect::claude_sdk::RunResult;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::Text;
use crate::model::{Call, Outcome, ToolStep, UnavailableServer, Usage};

pub(super) struct Line {
    pub entry: Entry,
    pub stamp: Stamp,
    pub links: Links,
    pub version: Option<String>,
    /// The record itself, or those of its blocks that were not read.
    pub unknown: Vec<UnknownKind>,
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
    /// The marker of an interrupt, and the prompt that follows it in the same message.
    Interrupt(Option<Text>),
    /// A command that Claude Code runs by itself has printed something.
    CommandOutput {
        error: Option<Text>,
        /// No person saw the error, so that the command was all that the run did.
        is_headless: bool,
    },
    Results {
        results: Vec<ToolStep>,
        /// The sub-agent that the call started.
        launch: Option<Box<Launch>>,
        /// The model is not asked again after this result.
        ends_turn: bool,
    },
    /// One line's part of a response.
    Reply(Box<Reply>, Option<Box<ServerWork>>),
    /// The model said nothing, and is asked once more. An empty response has no record of its own.
    EmptyReply,
    /// Streamed text that a later reply repeats.
    Delta(Text),
    ApiError(Box<Outcome>),
    Retry(Option<Text>),
    /// The turn ends like this once the calls under way have returned.
    Stop(Box<Ending>),
    /// A hook kept a prompt from the model, and only its notice records that prompt.
    Blocked {
        prompt: Option<Text>,
        outcome: Box<Outcome>,
    },
    /// The id of a call that was not allowed to run.
    Denial(Text),
    /// In US dollars, what the run may cost, and what the session has cost when a run ends.
    CostLimit(f64),
    SessionCost(f64),
    TaskStart(Box<Task>),
    TaskEnd(Box<Task>),
    TurnDuration(Option<f64>),
    Init {
        tools: Option<Vec<String>>,
        model: Option<String>,
        servers: Vec<UnavailableServer>,
        is_qwen: bool,
    },
    /// What a session file has in place of the servers in `Init`.
    Servers(Vec<UnavailableServer>),
    RunResult(Box<RunResult>),
    Other,
}

impl Entry {
    /// It adds nothing to a turn, so it does not say which conversation is under way.
    pub(super) fn is_aside(&self) -> bool {
        matches!(
            self,
            Self::Other
                | Self::CostLimit(_)
                | Self::SessionCost(_)
                | Self::Denial(_)
                | Self::Servers(_)
                | Self::TaskStart(_)
                | Self::TaskEnd(_)
        )
    }
}

/// What a call's result says of the sub-agent that it started.
#[derive(Clone, Default)]
pub(super) struct Launch {
    pub agent_id: Text,
    /// The sub-agent is still running.
    pub is_background: bool,
    /// Its closing answer, without the notices that the result puts around it.
    pub report: Option<Text>,
    /// The tokens of that answer.
    pub usage: Option<Usage>,
}

/// What the API did by itself within a response.
#[derive(Default)]
pub(super) struct ServerWork {
    pub calls: Vec<Call>,
    pub results: Vec<ToolStep>,
    /// The models that it consulted.
    pub advisors: Vec<String>,
}

/// A stream's notice that a sub-agent or a background command has begun or ended.
#[derive(Clone, Deserialize)]
pub(super) struct Task {
    pub task_id: Option<Text>,
    pub tool_use_id: Option<Text>,
    pub prompt: Option<Text>,
    #[serde(default)]
    pub is_backgrounded: bool,
    pub status: Option<Text>,
    pub summary: Option<Text>,
    /// Set if a later process found the task unfinished.
    pub reason: Option<Text>,
}
