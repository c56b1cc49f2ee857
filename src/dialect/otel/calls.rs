//! Ties together, within one turn, a call, the tool span that ran it and its replayed result.

use std::collections::{HashMap, VecDeque};

use super::digest;
use super::message::Answer;
use super::operation::Tool;
use super::span::Span;
use crate::json::Text;
use crate::model::Call;

/// One call, and the accounts of it so far.
pub(super) struct Entry<'a> {
    pub call: Call,
    /// The tool span that finished it.
    pub run: Option<&'a Span>,
    pub answer: Option<&'a Answer>,
    pub is_deferred: bool,
}

impl Entry<'_> {
    pub(super) fn is_open(&self) -> bool {
        self.run.is_none() && self.answer.is_none()
    }
}

/// Takes the spans of a turn in order of their start.
#[derive(Default)]
pub(super) struct Ledger<'a> {
    /// In call order.
    pub entries: Vec<Entry<'a>>,
    /// The latest call with each id.
    by_id: HashMap<Text, usize>,
    /// By a digest of name and arguments, and of the name alone. Closed calls drop out when met.
    by_likeness: HashMap<u64, VecDeque<usize>>,
    /// The last response's calls that have no id, which results without one answer in order.
    without_id: VecDeque<usize>,
}

impl<'a> Ledger<'a> {
    /// Enters the calls of one response.
    pub(super) fn request(&mut self, calls: &[Call]) -> std::ops::Range<usize> {
        let first = self.entries.len();
        self.without_id.clear();
        for call in calls {
            let at = self.enter(call.clone());
            self.without_id.extend(call.id.is_none().then_some(at));
            for likeness in likenesses(call) {
                self.by_likeness.entry(likeness).or_default().push_back(at);
            }
        }
        first..self.entries.len()
    }

    /// The entry of the call that a tool span ran, which is a new one if no response asked for it.
    pub(super) fn run(&mut self, span: &'a Span, tool: &Tool) -> usize {
        let known = match &tool.call.id {
            Some(id) => self.by_id.get(id).copied().or_else(|| {
                self.most_alike(&tool.call).filter(|&at| self.entries[at].call.id.is_none())
            }),
            None => self.most_alike(&tool.call),
        };
        let at = match known {
            Some(at) if self.entries[at].run.is_none() => at,
            _ => self.enter(tool.call.clone()),
        };
        let entry = &mut self.entries[at];
        entry.call.id = entry.call.id.take().or_else(|| tool.call.id.clone());
        entry.call.args = entry.call.args.take().or_else(|| tool.call.args.clone());
        entry.is_deferred = tool.is_deferred;
        entry.run = (!tool.is_deferred).then_some(span);
        at
    }

    /// The entry of the call that `answer` is the first replay of, if any.
    pub(super) fn answer(&mut self, answer: &'a Answer) -> Option<usize> {
        let at = match answer.call_id() {
            Some(id) => *self.by_id.get(id)?,
            None => self.without_id.pop_front()?,
        };
        let slot = &mut self.entries[at].answer;
        slot.is_none().then(|| {
            *slot = Some(answer);
            at
        })
    }

    fn enter(&mut self, call: Call) -> usize {
        let at = self.entries.len();
        self.by_id.extend(call.id.clone().map(|id| (id, at)));
        self.entries.push(Entry { call, run: None, answer: None, is_deferred: false });
        at
    }

    /// The earliest open call with this name and equal arguments, or else with this name.
    fn most_alike(&mut self, call: &Call) -> Option<usize> {
        let is_taken = |&at: &usize| !self.entries[at].is_open() || self.entries[at].is_deferred;
        likenesses(call).into_iter().find_map(|likeness| {
            let queue = self.by_likeness.get_mut(&likeness)?;
            while queue.front().is_some_and(is_taken) {
                queue.pop_front();
            }
            queue.front().copied()
        })
    }
}

/// The closer likeness first. As a tree, arguments hash alike in any order of their keys.
fn likenesses(call: &Call) -> [u64; 2] {
    let arguments = call.args.as_ref().and_then(|args| args.parse::<serde_json::Value>());
    [digest((&call.name, arguments)), digest(&call.name)]
}
