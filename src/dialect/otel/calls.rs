//! One call can appear in three spans: the response that asked for it, the tool span that ran it,
//! and a later request that replays its result. This finds, within one turn, which of those are one
//! call.

use std::collections::{HashMap, VecDeque};

use super::digest::digest;
use super::message::ToolResult;
use super::operation::Tool;
use super::span::Span;
use crate::json::Text;
use crate::model::Call;

/// One call, and the spans in which it has appeared so far.
pub(super) struct KnownCall<'a> {
    pub call: Call,
    /// The tool span that finished it.
    pub run: Option<&'a Span>,
    pub result: Option<&'a ToolResult>,
    pub is_result_from_events: bool,
    /// The tool span that left it waiting, until another finishes it.
    pub waits_in: Option<&'a Span>,
}

impl KnownCall<'_> {
    pub(super) fn is_open(&self) -> bool {
        self.run.is_none() && self.result.is_none()
    }
}

/// Takes the spans of a turn in order of their start.
#[derive(Default)]
pub(super) struct KnownCalls<'a> {
    /// In call order.
    pub all: Vec<KnownCall<'a>>,
    /// The latest call with each id.
    by_id: HashMap<Text, usize>,
    /// By a digest of name and arguments, and of the name alone. Closed calls are removed during a
    /// search.
    by_match_key: HashMap<u64, VecDeque<usize>>,
    /// The calls that a span left waiting, by a digest of that span's name and arguments.
    waiting: HashMap<u64, VecDeque<usize>>,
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
            for key in match_keys(call) {
                self.by_match_key.entry(key).or_default().push_back(at);
            }
        }
        first..self.all.len()
    }

    /// The position of the call that a tool span ran. It is a new one if no response asked for it.
    pub(super) fn run(&mut self, span: &'a Span, tool: &Tool) -> usize {
        let known = match &tool.call.id {
            Some(id) => self.by_id.get(id).copied().or_else(|| {
                self.best_match(&tool.call).filter(|&at| self.all[at].call.id.is_none())
            }),
            None => self.best_match(&tool.call).or_else(|| self.resumed_by(span, &tool.call)),
        };
        let at = match known {
            Some(at) if self.all[at].run.is_none() => at,
            _ => self.enter(tool.call.clone()),
        };
        let known = &mut self.all[at];
        known.call.id = known.call.id.take().or_else(|| tool.call.id.clone());
        known.call.args = known.call.args.take().or_else(|| tool.call.args.clone());
        if span.is_waiting() {
            known.waits_in = Some(span);
            self.waiting.entry(match_keys(&tool.call)[0]).or_default().push_back(at);
        } else {
            (known.waits_in, known.run) = (None, Some(span));
        }
        at
    }

    /// The position of the call that `result` belongs to, unless an earlier request replayed it
    /// too.
    pub(super) fn replay(&mut self, result: &'a ToolResult, is_from_events: bool) -> Option<usize> {
        let at = match result.call_id() {
            Some(id) => *self.by_id.get(id)?,
            None => self.without_id.pop_front()?,
        };
        let known = &mut self.all[at];
        known.result.is_none().then(|| {
            (known.result, known.is_result_from_events) = (Some(result), is_from_events);
            at
        })
    }

    fn enter(&mut self, call: Call) -> usize {
        let at = self.all.len();
        self.by_id.extend(call.id.clone().map(|id| (id, at)));
        self.all.push(KnownCall {
            call,
            run: None,
            result: None,
            is_result_from_events: false,
            waits_in: None,
        });
        at
    }

    /// The earliest waiting call that `span` runs again.
    fn resumed_by(&mut self, span: &Span, call: &Call) -> Option<usize> {
        let queue = self.waiting.get_mut(&match_keys(call)[0])?;
        queue.pop_front_if(|at| self.all[*at].waits_in.is_none_or(|pause| span.follows(pause)))
    }

    /// The earliest open call with this name and equal arguments, or else with this name.
    fn best_match(&mut self, call: &Call) -> Option<usize> {
        let is_taken = |&at: &usize| !self.all[at].is_open() || self.all[at].waits_in.is_some();
        match_keys(call).into_iter().find_map(|key| {
            let queue = self.by_match_key.get_mut(&key)?;
            while queue.front().is_some_and(is_taken) {
                queue.pop_front();
            }
            queue.front().copied()
        })
    }
}

/// Digests of the name with the arguments, and of the name alone. The arguments are parsed first,
/// so that the order of their keys does not matter.
fn match_keys(call: &Call) -> [u64; 2] {
    let arguments = call.args.as_ref().and_then(|args| args.parse::<serde_json::Value>());
    [digest((&call.name, arguments)), digest(&call.name)]
}
