//! Pairs results with the calls that are waiting for them.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

use super::Call;
use crate::json::Text;

/// The calls of one conversation that have no result yet. They outlast their turns.
#[derive(Default)]
pub(super) struct OpenCalls {
    /// By the order in which they began.
    waiting: BTreeMap<usize, OpenCall>,
    by_id: HashMap<Text, usize>,
    without_id: HashMap<Text, VecDeque<usize>>,
    begun: usize,
}

pub(super) struct OpenCall {
    pub call: Call,
    /// The position of the turn that made it.
    pub turn: usize,
    pub time_ms: Option<i64>,
}

impl OpenCalls {
    pub(super) fn begin(&mut self, open: OpenCall) {
        self.begun += 1;
        match &open.call.id {
            None => {
                self.without_id.entry(open.call.name.clone()).or_default().push_back(self.begun)
            }
            Some(id) => {
                // In one turn, an id that comes again is the same call resumed. In a later turn it
                // is a new call, and the earlier one stays unfinished.
                if let Some(earlier) = self.by_id.insert(id.clone(), self.begun)
                    && self.waiting.get(&earlier).is_some_and(|earlier| earlier.turn == open.turn)
                {
                    self.waiting.remove(&earlier);
                }
            }
        }
        self.waiting.insert(self.begun, open);
    }

    /// Takes the call that a result in `turn` answers. Without an id it must be of the same turn.
    pub(super) fn finish(&mut self, answered: &Call, turn: usize) -> Option<OpenCall> {
        let position = match &answered.id {
            Some(id) => self.by_id.remove(id)?,
            None => {
                let queue = self.without_id.get_mut(&answered.name)?;
                std::iter::from_fn(|| queue.pop_front()).find(|at| self.waiting[at].turn == turn)?
            }
        };
        self.waiting.remove(&position)
    }

    /// Leaves every waiting call unfinished for good.
    pub(super) fn lapse(&mut self) {
        (self.by_id, self.without_id) = Default::default();
    }

    pub(super) fn into_unfinished(self) -> impl Iterator<Item = OpenCall> {
        self.waiting.into_values()
    }
}
