//! Questions about failed calls that several rules ask.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::model::{ToolStep, Turn};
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

    /// Whether this step's tool succeeded after the step at `position`.
    pub(super) fn after(&self, position: usize, tool: &ToolStep) -> bool {
        self.last_of(tool).is_some_and(|last| last > position)
    }

    fn last_of(&self, tool: &ToolStep) -> Option<usize> {
        let last = self.last.get_or_init(|| {
            let succeeded = self.turn.tool_steps().filter(|(_, tool)| tool.has_succeeded());
            succeeded.map(|(at, tool)| (tool.call.name.as_str(), at)).collect()
        });
        last.get(tool.call.name.as_str()).copied()
    }
}

/// The start of a tool's result, in lower case. The rest is left out because it mostly quotes other
/// output, in which a telltale phrase could appear by chance.
pub(super) fn error_start(tool: &ToolStep) -> String {
    excerpt(tool.result.as_ref().map_or("", |result| result.as_str()), 160).to_lowercase()
}
