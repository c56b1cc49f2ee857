//! Finds each span's ancestors, without recursion, and even if parents are missing or form cycles.

use std::collections::HashMap;

use super::operation::Operation;
use super::span::Span;
use crate::build::find_cycles;

/// The ancestors that matter, as positions among the spans.
#[derive(Clone, Copy, Default)]
pub(super) struct Ancestry {
    /// The agent span of the turn that the span belongs to, which may be the span itself.
    pub agent: Option<usize>,
    /// The nearest tool span above. For the agent span of a turn, that is who called it.
    pub tool: Option<usize>,
    /// The nearest span that names a session, this one included.
    pub session: Option<usize>,
    /// An ancestor is a model span for the same call, as when both a framework and its SDK record
    /// it.
    pub is_in_model: bool,
    /// The outermost span above that ended in error, up to the nearest tool or model span. One that
    /// says what went wrong is preferred.
    pub failed: Option<usize>,
}

pub(super) struct Tree {
    pub ancestries: Vec<Ancestry>,
    /// The spans whose parent is not in the input.
    pub orphans: Vec<usize>,
    /// One span of each cycle of parents, which was taken for a root.
    pub cycles: Vec<usize>,
}

impl Tree {
    pub(super) fn new(spans: &[Span]) -> Self {
        let positions: HashMap<_, _> =
            spans.iter().enumerate().map(|(at, span)| ((span.trace, span.id), at)).collect();
        let find = |span: &Span| positions.get(&(span.trace, Some(span.parent?))).copied();
        let mut parents: Vec<_> = spans.iter().map(find).collect();
        let is_orphan = |&at: &usize| spans[at].parent.is_some() && parents[at].is_none();
        let orphans = (0..spans.len()).filter(is_orphan).collect();
        let cycles: Vec<_> =
            find_cycles(&parents).into_iter().map(|at| first_of_cycle(&parents, at)).collect();
        cycles.iter().for_each(|&root| parents[root] = None);

        let mut known = vec![None; spans.len()];
        let mut path = Vec::new();
        for first in 0..spans.len() {
            let upwards = std::iter::successors(Some(first), |&at| parents[at]);
            path.extend(upwards.take_while(|&at| known[at].is_none()));
            while let Some(at) = path.pop() {
                let above = parents[at].and_then(|it| Some(below(spans, it, known[it]?)));
                known[at] = Some(own(spans, at, above.unwrap_or_default()));
            }
        }
        Self { ancestries: known.into_iter().flatten().collect(), orphans, cycles }
    }
}

/// What the span at `at` passes on to its children.
fn below(spans: &[Span], at: usize, own: Ancestry) -> Ancestry {
    let is_telling = |outer: &usize| spans[*outer].error.is_some() || spans[at].error.is_none();
    let failed =
        if spans[at].is_error { own.failed.filter(is_telling).or(Some(at)) } else { own.failed };
    match spans[at].facts.operation {
        Operation::Agent(_) => Ancestry { tool: None, is_in_model: false, failed, ..own },
        Operation::Tool(_) => Ancestry { tool: Some(at), is_in_model: false, failed: None, ..own },
        Operation::Model(_) => Ancestry { is_in_model: true, failed: None, ..own },
        Operation::Other => Ancestry { failed, ..own },
    }
}

/// An agent directly inside another is a hand-off. Below a tool, it has a turn of its own.
fn own(spans: &[Span], at: usize, above: Ancestry) -> Ancestry {
    let opens_turn = spans[at].agent().is_some() && (above.agent.is_none() || above.tool.is_some());
    Ancestry {
        agent: if opens_turn { Some(at) } else { above.agent },
        session: if spans[at].facts.session.is_some() { Some(at) } else { above.session },
        ..above
    }
}

/// The earliest span of the cycle that `member` is in.
fn first_of_cycle(parents: &[Option<usize>], member: usize) -> usize {
    let cycle = std::iter::successors(Some(member), |&at| parents[at].filter(|&it| it != member));
    cycle.min().unwrap_or(member)
}
