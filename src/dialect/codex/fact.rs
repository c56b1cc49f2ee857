//! What one line of a rollout says about the conversation, in either layout.

use serde::Deserialize;

use super::output::Output;
use super::tokens::TokenCount;
use crate::build::{Ending, Time};
use crate::json::Text;
use crate::model::{Call, Outcome, ToolStep};

pub(super) struct Line {
    pub time: Option<Time>,
    pub fact: Fact,
}

pub(super) enum Fact {
    Meta(Box<Meta>),
    Model(String),
    TaskStart(Option<String>),
    TaskEnd {
        id: Option<String>,
        ending: Box<Ending>,
    },
    Prompt(Text),
    /// A message in the user's role. It repeats a [`Fact::Prompt`], where a file has those.
    UserItem(Text),
    Reasoning(Text),
    Message(Text),
    Call(Call),
    Output(Output),
    /// A call that the provider ran itself, so that no output follows.
    ServerCall(ToolStep),
    Count(TokenCount),
    Retry(Option<Text>),
    Error(Box<Outcome>),
    RolledBack(u64),
    Other,
}

#[derive(Default, Deserialize)]
pub(super) struct Meta {
    pub id: Option<Text>,
    pub cli_version: Option<String>,
    pub forked_from_id: Option<Text>,
    parent_thread_id: Option<Text>,
    source: Option<Origin>,
}

/// A sub-agent's `source`. Any other session has a string there.
#[derive(Deserialize)]
struct Origin {
    subagent: SubAgent,
}

#[derive(Deserialize)]
struct SubAgent {
    thread_spawn: Spawn,
}

#[derive(Deserialize)]
struct Spawn {
    parent_thread_id: Text,
}

impl Meta {
    /// For a sub-agent, the session that started it.
    pub(super) fn parent(&self) -> Option<&Text> {
        let spawned_by = self.source.as_ref().map(|it| &it.subagent.thread_spawn.parent_thread_id);
        self.parent_thread_id.as_ref().or(spawned_by)
    }
}
