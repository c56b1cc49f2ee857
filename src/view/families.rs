//! Which conversation started which, at what call, and what a sub-agent is called.

use std::collections::HashMap;
use std::ops::Range;

use super::phrases::position;
use super::reading_order::{ReadingOrder, Spot, TurnView};
use super::runs::Runs;
use crate::model::{Call, Conversation, Report, Turn};
use crate::words::excerpt;

const NAME_CHARS: usize = 60;

/// Conversations go by their positions in the report.
pub(crate) struct Families<'a> {
    report: &'a Report,
    pub(super) runs: Runs<'a>,
    order: ReadingOrder<'a>,
    pub conversations: &'a [Conversation],
    positions: HashMap<&'a String, usize>,
    callers: Vec<Option<Caller<'a>>>,
    /// The sub-agents of each, by the turns that started them.
    children: Vec<Vec<usize>>,
}

/// Where a sub-agent was started.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub parent: usize,
    pub turn: usize,
    /// `None` if the recording does not say which call it was.
    pub(super) call: Option<(Spot, &'a Call)>,
}

/// Some turns of one conversation.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub conversation: usize,
    pub turns: Range<usize>,
}

impl<'a> Families<'a> {
    pub(crate) fn new(report: &'a Report) -> Self {
        let conversations = &report.conversations[..];
        let (mut callers, mut children) = (Vec::new(), vec![Vec::new(); conversations.len()]);
        let (mut positions, mut calls) = (HashMap::new(), HashMap::new());
        for (at, conversation) in conversations.iter().enumerate() {
            let parent = conversation.parent.as_ref().and_then(|id| positions.get(id)).copied();
            positions.insert(&conversation.id, at);
            callers.push(parent.map(|parent: usize| {
                children[parent].push(at);
                let turns = &conversations[parent].turns;
                let calls = calls.entry(parent).or_insert_with(|| calls_by_id(turns));
                match conversation.parent_call.as_ref().and_then(|id| calls.get(id.as_str())) {
                    Some(&(turn, spot, call)) => Caller { parent, turn, call: Some((spot, call)) },
                    None => Caller { parent, turn: running_turn(turns, conversation), call: None },
                }
            }));
        }
        for siblings in &mut children {
            siblings.sort_by_key(|&at| callers[at].map(|caller: Caller| caller.turn));
        }
        Self {
            report,
            runs: Runs::new(report),
            order: ReadingOrder::new(report),
            conversations,
            positions,
            callers,
            children,
        }
    }

    pub(crate) fn position(&self, id: &String) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The conversations that no other started, in the order in which the views show them.
    pub(super) fn sessions(&self) -> Vec<usize> {
        let all =
            self.report.in_view_order().filter_map(|it| self.conversations.element_offset(it));
        all.filter(|&at| self.callers[at].is_none()).collect()
    }

    pub(crate) fn caller(&self, at: usize) -> Option<Caller<'a>> {
        self.callers[at]
    }

    pub(super) fn whole(&self, conversation: usize) -> Stretch {
        Stretch { conversation, turns: 0..self.conversations[conversation].turns.len() }
    }

    pub(super) fn turns(&self, stretch: &Stretch) -> impl Iterator<Item = (usize, &'a Turn)> {
        stretch
            .turns
            .clone()
            .zip(&self.conversations[stretch.conversation].turns[stretch.turns.clone()])
    }

    /// Those turns in reading order.
    pub(super) fn turn_views(
        &self,
        Stretch { conversation, turns }: &Stretch,
    ) -> Vec<TurnView<'a>> {
        let mut turn_views = self.order.turn_views(&self.conversations[*conversation]);
        turn_views.retain(|it| turns.contains(&it.position) || turns.contains(&it.ending.0));
        turn_views
    }

    /// The sub-agents that these turns of a conversation started.
    pub(super) fn started_in(&self, conversation: usize, turns: Range<usize>) -> &[usize] {
        let children = &self.children[conversation];
        let before = |turn| {
            children.partition_point(|&at| self.callers[at].is_some_and(|it| it.turn < turn))
        };
        &children[before(turns.start)..before(turns.end)]
    }

    /// `main`, and then every sub-agent below its turns.
    pub(crate) fn with_sub_agents(&self, main: Stretch) -> Vec<Stretch> {
        // A stack in place of recursion, since a recording can nest to any depth.
        let (mut members, mut pending) = (Vec::new(), vec![main]);
        while let Some(Stretch { conversation, turns }) = pending.pop() {
            // A parent may have no turn at all.
            let started = self.started_in(conversation, turns.start..turns.end.max(1));
            pending.extend(started.iter().rev().map(|&child| self.whole(child)));
            members.push(Stretch { conversation, turns });
        }
        members
    }

    /// A session's id or file, or what its call named a sub-agent, or else how that one's prompt begins.
    pub(super) fn name(&self, at: usize) -> String {
        let conversation = &self.conversations[at];
        let Some(caller) = self.callers[at] else {
            return self.runs.names.of(&conversation.id).to_owned();
        };
        let given = caller.call.and_then(|(_, call)| call.sub_agent_name());
        let prompt = conversation.turns.iter().find_map(|turn| turn.user.as_deref());
        excerpt(given.as_deref().or(prompt).unwrap_or(&conversation.id), NAME_CHARS)
    }
}

impl Caller<'_> {
    /// "turn 2, step 3".
    pub(super) fn position(&self) -> String {
        position(None, Some(self.turn), self.call.and_then(|(spot, _)| spot.step()))
    }
}

/// The calls of a turn, finished or not.
pub(super) fn calls_of(turn: &Turn) -> impl Iterator<Item = (Spot, &Call)> {
    let unfinished = turn.unfinished_calls.iter().enumerate();
    (turn.tool_steps().map(|(at, tool)| (Spot::Step(at), &tool.call)))
        .chain(unfinished.map(|(at, call)| (Spot::Unfinished(at), call)))
}

fn calls_by_id(turns: &[Turn]) -> HashMap<&str, (usize, Spot, &Call)> {
    let calls = turns.iter().enumerate().flat_map(|(turn, it)| {
        calls_of(it).filter_map(move |(spot, call)| Some((call.id.as_deref()?, (turn, spot, call))))
    });
    calls.collect()
}

/// The turn in which a sub-agent began, going by the time. Without times it is the last.
fn running_turn(turns: &[Turn], sub_agent: &Conversation) -> usize {
    let began = sub_agent.turns.first().and_then(|turn| turn.started_ms).unwrap_or(i64::MAX);
    turns.partition_point(|turn| turn.started_ms <= Some(began)).saturating_sub(1)
}
