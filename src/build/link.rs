//! What concerns several conversations: sessions that span files, copied history, and sub-agents.

use foldhash::{HashMap, HashSet, HashSetExt};

use super::builder::ConversationBuilder;
use crate::json::Text;
use crate::log::Log;
use crate::words::counted;

/// Sessions in order of first appearance, found by their ids.
pub(crate) struct Sessions<T = ConversationBuilder> {
    pub all: Vec<T>,
    by_key: HashMap<Text, usize>,
}

impl<T> Default for Sessions<T> {
    fn default() -> Self {
        Self { all: Vec::new(), by_key: HashMap::default() }
    }
}

impl<T> Sessions<T> {
    /// The position of the session that has this key. With a new key, or none, `begin` makes it.
    pub(crate) fn find_or_add(&mut self, key: Option<&Text>, begin: impl FnOnce() -> T) -> usize {
        let next = self.all.len();
        let at = key.map_or(next, |key| *self.by_key.entry(key.clone()).or_insert(next));
        if at == next {
            self.all.push(begin());
        }
        at
    }
}

/// A conversation and all the sub-agents below it, each after its parent.
///
/// A member's `meta.parent` is a position in the family.
pub(crate) struct Family(Vec<Member>);

/// A builder is large, and would be copied into each list on its way to the report.
pub(crate) type Member = Box<ConversationBuilder>;

impl Family {
    /// The conversation that started the others.
    pub(crate) fn root(&self) -> &ConversationBuilder {
        &self.0[0]
    }

    pub(crate) fn root_mut(&mut self) -> &mut ConversationBuilder {
        &mut self.0[0]
    }

    pub(crate) fn members_mut(&mut self) -> impl Iterator<Item = &mut ConversationBuilder> {
        self.0.iter_mut().map(Box::as_mut)
    }

    pub(crate) fn into_members(self) -> Vec<Member> {
        self.0
    }

    /// It has no turn, no failure and no sub-agent.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 1 && self.root().is_empty()
    }

    /// Takes the steps of `other`'s root into the open turn of this one's, and its sub-agents too.
    pub(crate) fn absorb(&mut self, other: Self) {
        let offset = self.0.len() - 1;
        for mut member in other.0 {
            match &mut member.meta.parent {
                None => self.root_mut().absorb(*member),
                Some(parent) => {
                    *parent += if *parent == 0 { 0 } else { offset };
                    self.0.push(member);
                }
            }
        }
    }
}

impl From<ConversationBuilder> for Family {
    fn from(alone: ConversationBuilder) -> Self {
        debug_assert!(alone.meta.parent.is_none());
        Self(vec![alone.into()])
    }
}

/// Puts each conversation under the one at the position that its `meta.parent` gives.
pub(crate) fn link(conversations: impl IntoIterator<Item = impl Into<Member>>) -> Vec<Family> {
    let conversations: Vec<Member> = conversations.into_iter().map(Into::into).collect();
    let mut parents: Vec<_> = conversations.iter().map(|it| it.meta.parent).collect();
    // One conversation of each cycle becomes a root, so that none is lost.
    find_cycles(&parents).into_iter().for_each(|at| parents[at] = None);
    let (mut children, mut roots) = (vec![Vec::new(); parents.len()], Vec::new());
    for (at, parent) in parents.into_iter().enumerate() {
        parent.map_or(&mut roots, |parent| &mut children[parent]).push(at);
    }
    for siblings in &mut children {
        siblings.sort_by_key(|&at| conversations[at].meta.started);
    }

    let mut unplaced: Vec<_> = conversations.into_iter().map(Some).collect();
    let family = |root| {
        // A stack in place of recursion, since a recording can nest to any depth.
        let (mut members, mut pending) = (Vec::new(), vec![(root, None)]);
        while let Some((at, parent)) = pending.pop() {
            let children: &Vec<usize> = &children[at];
            pending.extend(children.iter().rev().map(|&child| (child, Some(members.len()))));
            let mut member: Member = unplaced[at].take().expect("it has one parent");
            member.meta.parent = parent;
            members.push(member);
        }
        Family(members)
    };
    roots.into_iter().map(family).collect()
}

/// One member of each cycle, given the position of each item's parent.
pub(crate) fn find_cycles(parents: &[Option<usize>]) -> Vec<usize> {
    let (mut reached_from, mut members) = (vec![None; parents.len()], Vec::new());
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| reached_from[at].is_none()) {
            (reached_from[at], next) = (Some(start), parents[at]);
        }
        members.extend(next.filter(|&at| reached_from[at] == Some(start)));
    }
    members
}

/// A resumed or forked session copies its history into a new file. The steps stay in both, but a
/// response's tokens count only in the first conversation that has its id.
pub(crate) fn count_copies_once<'a>(
    conversations: impl IntoIterator<Item = &'a mut ConversationBuilder>,
    log: &mut Log,
) {
    let conversations = Vec::from_iter(conversations);
    let mut seen = HashSet::with_capacity(conversations.iter().map(|it| it.responses.len()).sum());
    let mut copies = 0_usize;
    for ConversationBuilder { responses, turns, .. } in conversations {
        for (id, at) in &*responses {
            if let Some(response) = turns[at.turn].turn.steps[at.step].assistant_mut()
                && response.usage.is_some_and(|usage| usage.output_tokens.is_some())
                && !seen.insert(id)
            {
                response.usage = None;
                copies += 1;
            }
        }
    }
    if copies > 0 {
        let copies = counted(copies, "response");
        log.notes
            .push(format!("Left out the tokens of {copies} copied from another conversation."));
    }
}
