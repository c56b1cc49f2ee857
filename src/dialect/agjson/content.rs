//! The messages of a run, and the passages and results that they have given so far.

use std::collections::HashMap;

use crate::json::Text;
use crate::model::{Call, ToolStep};
use crate::place::Place;

/// Everything that a `messages.snapshot` event replaces. Messages and entries are known by their
/// positions.
#[derive(Default)]
pub(super) struct Content {
    pub messages: Vec<MessageHeader>,
    pub passages: Vec<Passage>,
    pub entries: Vec<Entry>,
    pub message_ids: HashMap<Text, usize>,
    /// The message that last began a block with this id.
    pub block_ids: HashMap<Text, usize>,
    pub calls: HashMap<Text, CallState>,
    /// The message that collects text frames which belong to no message, until anything else
    /// arrives.
    pub loose_text: Option<usize>,
}

/// A message, without its content.
#[derive(Default)]
pub(super) struct MessageHeader {
    pub author: Author,
    pub model: Option<String>,
    pub is_removed: bool,
    pub round: usize,
    pub has_ended: bool,
    /// It is one response even if results arrive in the middle of it.
    pub is_one_response: bool,
    /// Its latest passage.
    pub passage: Option<usize>,
    /// By block id: the passage, and the position among its texts.
    pub blocks: HashMap<Text, (usize, usize)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Author {
    User,
    Assistant,
    /// Only its calls and results count: a tool's message, a notice, Claude's list of denials.
    #[default]
    Tools,
    /// Nothing in it counts: a subagent's, or a second candidate.
    Hidden,
}

/// The part of one message that lies between two tool results.
#[derive(Default)]
pub(super) struct Passage {
    pub texts: Vec<Text>,
    pub reasoning: Text,
    pub calls: Vec<Call>,
    pub entry: usize,
}

pub(super) struct Entry {
    pub kind: EntryKind,
    pub round: usize,
    pub message: Option<usize>,
    pub place: Place,
    /// How many results there were up to and including it.
    pub results: usize,
}

pub(super) enum EntryKind {
    Passage(usize),
    Result(Box<ToolStep>),
}

#[derive(Clone, Copy)]
pub(super) enum CallState {
    Hidden,
    /// The passage that made it, and its position among that one's calls.
    Open(usize, usize),
    /// The entry of its result.
    Answered(usize),
}
