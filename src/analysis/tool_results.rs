//! Questions about failed calls that several rules ask.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::json::Value;
use crate::model::{Conversation, ToolFault, ToolStep, Turn};
use crate::words::excerpt;

/// Tells whether a tool succeeded in a turn.
pub(super) struct Successes<'a> {
    turn: &'a Turn,
    /// The position of each tool's last successful step. Most turns have no failed call to ask
    /// about, so this is only filled in when it is needed.
    last: OnceCell<HashMap<&'a str, usize>>,
}

impl<'a> Successes<'a> {
    pub(super) fn of(turn: &'a Turn) -> Self {
        Self { turn, last: OnceCell::new() }
    }

    /// Whether this step's tool succeeded anywhere in the turn.
    pub(super) fn ever(&self, tool: &ToolStep) -> bool {
        self.last_of(tool).is_some()
    }

    fn last_of(&self, tool: &ToolStep) -> Option<usize> {
        let last = self.last.get_or_init(|| {
            let succeeded = self.turn.tool_steps().filter(|(_, tool)| tool.has_succeeded());
            succeeded.map(|(at, tool)| (tool.call.name.as_str(), at)).collect()
        });
        last.get(tool.call.name.as_str()).copied()
    }
}

/// The positions of a turn, and of a step in it.
pub(super) type Position = (usize, usize);

pub(super) fn calls(
    conversation: &Conversation,
) -> impl DoubleEndedIterator<Item = (Position, &ToolStep)> {
    let turns = conversation.turns.iter().enumerate();
    turns.flat_map(|(at, turn)| turn.tool_steps().map(move |(step, tool)| ((at, step), tool)))
}

/// Tells whether the very call that failed was made again, and worked.
pub(super) struct Recoveries<'a> {
    conversation: &'a Conversation,
    /// Where each call, by its name and arguments, last succeeded. It is filled in when it is needed.
    last: OnceCell<HashMap<(&'a str, &'a Value), Position>>,
}

impl<'a> Recoveries<'a> {
    pub(super) fn of(conversation: &'a Conversation) -> Self {
        Self { conversation, last: OnceCell::new() }
    }

    pub(super) fn worked_later(&self, failed: &'a ToolStep, position: Position) -> bool {
        let key = |tool: &'a ToolStep| Some((tool.call.name.as_str(), tool.call.known_args()?));
        let last = self.last.get_or_init(|| {
            // Long arguments are slow to hash, and nearly all differ in length from any that failed.
            let length = |tool: &ToolStep| tool.call.args.as_ref().map(|args| args.as_str().len());
            let failures = calls(self.conversation).filter(|(_, tool)| tool.has_failed());
            let lengths: HashSet<_> = failures.map(|(_, tool)| length(tool)).collect();
            let succeeded = calls(self.conversation)
                .filter(|(_, tool)| tool.has_succeeded() && lengths.contains(&length(tool)));
            succeeded.filter_map(|(at, tool)| Some((key(tool)?, at))).collect()
        });
        key(failed).and_then(|key| last.get(&key)).is_some_and(|&last| last > position)
    }
}

/// A call that failed.
pub(super) struct Failed<'a> {
    pub step: usize,
    pub tool: &'a ToolStep,
    pub is_denied: bool,
}

pub(super) fn failed_calls(turn: &Turn) -> impl Iterator<Item = Failed<'_>> {
    let successes = Successes::of(turn);
    turn.tool_steps().filter(|(_, tool)| tool.has_failed()).map(move |(step, tool)| {
        // Where the format does not mark a denial, the error's text is the only evidence. That is weak,
        // and does not count if the same tool succeeded later.
        let is_denied = tool.fault == Some(ToolFault::Denied)
            || (has_own_fault(tool)
                && error_start(tool).contains("permission denied")
                && successes.last_of(tool).is_none_or(|last| last < step));
        Failed { step, tool, is_denied }
    })
}

/// Whether the call failed, and the recording does not say that someone kept it from running.
pub(super) fn has_own_fault(tool: &ToolStep) -> bool {
    tool.fault.map_or(tool.is_error, |fault| fault == ToolFault::Failed)
}

/// The start of a tool's result, in lower case. The rest is left out because it mostly quotes other
/// output, in which a telltale phrase could appear by chance.
pub(super) fn error_start(tool: &ToolStep) -> String {
    // The phrases that are looked for are ASCII, and other letters are slow to look up.
    let mut start = excerpt(tool.result.as_ref().map_or("", |result| result.as_str()), 160);
    start.make_ascii_lowercase();
    start
}
