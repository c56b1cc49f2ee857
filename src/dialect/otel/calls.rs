//! One call can stand in three spans: the response that asked for it, the tool span that ran it, and
//! a later request that replays its result. This finds, within one turn, which of those are one call.

use std::collections::{HashMap, VecDeque};

use super::digest::digest;
use super::message::Answer;
use super::operation::Tool;
use super::span::Span;
use crate::json::Text;
use crate::model::Call;

/// One call, and the spans that have told of it so far.
pub(super) struct KnownCall<'a> {
    pub call: Call,
    /// The tool span that finished it.
    pub run: Option<&'a Span>,
    pub answer: Option<&'a Answer>,
    pub is_deferred: bool,
}

impl KnownCall<'_> {
    pub(super) fn is_open(&self) -> bool {
        self.run.is_none() && self.answer.is_none()
    }
}

/// Takes the spans of a turn in order of their start.
#[derive(Default)]
pub(super) struct KnownCalls<'a> {
    /// In call order.
    pub all: Vec<KnownCall<'a>>,
    /// The latest call with each id.
    by_id: HashMap<Text, usize>,
    /// By a digest of name and arguments, and of the name alone. Closed calls drop out when met.
    by_likeness: HashMap<u64, VecDeque<usize>>,
    /// The last response's calls that have no id, which results without one answer in order.
    without_id: VecDeque<usize>,
}

impl<'a> KnownCalls<'a> {
    /// Enters the calls of one response.
    pub(super) fn request(&mut self, calls: &[Call]) -> std::ops::Range<usize> {
        let first = self.all.len();
        self.without_id.clear();
        for call in calls {
            let at = self.enter(call.clone());
            self.without_id.extend(call.id.is_none().then_some(at));
            for likeness in likenesses(call) {
                self.by_likeness.entry(likeness).or_default().push_back(at);
            }
        }
        first..self.all.len()
    }

    /// The position of the call that a tool span ran. It is a new one if no response asked for it.
    pub(super) fn run(&mut self, span: &'a Span, tool: &Tool) -> usize {
        let known = match &tool.call.id {
            Some(id) => self.by_id.get(id).copied().or_else(|| {
                self.most_alike(&tool.call).filter(|&at| self.all[at].call.id.is_none())
            }),
            None => self.most_alike(&tool.call),
        };
        let at = match known {
            Some(at) if self.all[at].run.is_none() => at,
            _ => self.enter(tool.call.clone()),
        };
        let known = &mut self.all[at];
        known.call.id = known.call.id.take().or_else(|| tool.call.id.clone());
        known.call.args = known.call.args.take().or_else(|| tool.call.args.clone());
        known.is_deferred = tool.is_deferred;
        known.run = (!tool.is_deferred).then_some(span);
        at
    }

    /// The position of the call that `answer` is the first replay of, if any.
    pub(super) fn answer(&mut self, answer: &'a Answer) -> Option<usize> {
        let at = match answer.call_id() {
            Some(id) => *self.by_id.get(id)?,
            None => self.without_id.pop_front()?,
        };
        let slot = &mut self.all[at].answer;
        slot.is_none().then(|| {
            *slot = Some(answer);
            at
        })
    }

    fn enter(&mut self, call: Call) -> usize {
        let at = self.all.len();
        self.by_id.extend(call.id.clone().map(|id| (id, at)));
        self.all.push(KnownCall { call, run: None, answer: None, is_deferred: false });
        at
    }

    /// The earliest open call with this name and equal arguments, or else with this name.
    fn most_alike(&mut self, call: &Call) -> Option<usize> {
        let is_taken = |&at: &usize| !self.all[at].is_open() || self.all[at].is_deferred;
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
