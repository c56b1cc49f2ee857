//! Arranges a conversation in reading order, with each finding beside its evidence. Every view
//! shows this arrangement.

use std::collections::HashMap;

use super::phrases::position;
use crate::json::Text;
use crate::model::{
    AssistantStep, Call, Conversation, Finding, Origin, Report, Severity, Step, Turn,
};

/// One agent's turn. It differs from a [`Turn`] only where parallel agents were recorded into each
/// other's turns: those are taken apart again.
pub(super) struct TurnView<'a> {
    /// The position of the turn that it begins in.
    pub position: usize,
    /// The recorded turns that it stands for. Each is in exactly one view.
    pub turns: Vec<usize>,
    pub branch: Option<&'a str>,
    /// The turn that holds its outcome and totals, and that turn's position.
    pub ending: (usize, &'a Turn),
    pub parts: Vec<Part<'a>>,
    /// The findings that are about the whole turn and not one step.
    pub findings: Vec<&'a Finding>,
}

pub(super) struct Part<'a> {
    /// The position of the turn that it was recorded in.
    pub turn: usize,
    pub content: Content<'a>,
    pub findings: Vec<&'a Finding>,
    /// The first finding that has its origin here.
    pub planted: Option<&'a Finding>,
}

#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    /// A step, with its position in its turn.
    Step(usize, &'a Step),
    /// A call that got no result, with its position among those of its turn.
    Unfinished(usize, &'a Call),
    Text(Role, &'a Text),
}

/// What a text is that belongs to no step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Prompt,
    Reasoning,
    PartialReply,
    /// The final answer, where it is not simply the last response.
    Answer,
    Error,
    OriginalError,
}

/// Where something stands in its turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Spot {
    Step(usize),
    Unfinished(usize),
    Text(Role),
}

/// A spot, with the positions of its conversation and its turn.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub conversation: usize,
    pub turn: usize,
    pub spot: Spot,
}

impl TurnView<'_> {
    pub(super) fn is_faulty(&self) -> bool {
        has_fault(&self.findings) || self.parts.iter().any(Part::is_faulty)
    }

    pub(super) fn prompt(&self) -> Option<&str> {
        match self.parts.first()?.content {
            Content::Text(Role::Prompt, text) if !text.trim().is_empty() => Some(text),
            _ => None,
        }
    }

    pub(super) fn failed_calls(&self) -> usize {
        let has_failed = |step: &Step| step.tool().is_some_and(|tool| tool.has_failed());
        self.parts
            .iter()
            .filter(|it| matches!(it.content, Content::Step(_, step) if has_failed(step)))
            .count()
    }

    /// "Turn 2", or "Turn 2 · stock" for a parallel agent.
    pub(super) fn title(&self) -> String {
        let branch = self.branch.map(|branch| format!(" · {branch}")).unwrap_or_default();
        format!("Turn {}{branch}", self.position + 1)
    }
}

impl<'a> Part<'a> {
    fn new(turn: usize, content: Content<'a>) -> Self {
        Self { turn, content, findings: Vec::new(), planted: None }
    }

    pub(super) fn spot(&self) -> Spot {
        match self.content {
            Content::Step(position, _) => Spot::Step(position),
            Content::Unfinished(position, _) => Spot::Unfinished(position),
            Content::Text(role, _) => Spot::Text(role),
        }
    }

    pub(super) fn is_faulty(&self) -> bool {
        has_fault(&self.findings) || self.planted.is_some()
    }

    /// Whether it is a response that only makes calls, and that no finding is about.
    pub(super) fn is_silent(&self) -> bool {
        let Content::Step(_, step) = self.content else { return false };
        let only_calls = |it: &AssistantStep| it.call_count() > 0 && it.content.trim().is_empty();
        step.assistant().is_some_and(only_calls)
            && self.findings.is_empty()
            && self.planted.is_none()
    }
}

impl Role {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Prompt => "user",
            Self::Reasoning => "thinking",
            Self::PartialReply => "partial",
            Self::Answer => "answer",
            Self::Error => "error",
            Self::OriginalError => "original",
        }
    }
}

impl Spot {
    pub(super) fn step(self) -> Option<usize> {
        match self {
            Self::Step(step) => Some(step),
            Self::Unfinished(_) | Self::Text(_) => None,
        }
    }

    /// "turn 2, step 3".
    pub(super) fn in_turn(self, turn: usize) -> String {
        position(None, Some(turn), self.step())
    }
}

pub(super) fn has_fault(findings: &[&Finding]) -> bool {
    findings.iter().any(|finding| finding.severity > Severity::Info)
}

/// Each finding, and its origin unless the finding before it has the same.
pub(super) fn with_new_origins<'a>(
    findings: &[&'a Finding],
) -> impl Iterator<Item = (&'a Finding, Option<&'a Origin>)> {
    findings.iter().enumerate().map(|(at, &finding)| {
        let is_told = findings[..at].last().is_some_and(|before| before.has_origin_of(finding));
        (finding, finding.origin.as_ref().filter(|_| !is_told))
    })
}

/// A conversation's id, and the positions of a turn and a step.
type Position<'a> = (&'a str, usize, Option<usize>);

/// Arranges conversations. It holds the report's findings by where they are, and by their origin.
pub(super) struct ReadingOrder<'a> {
    findings: HashMap<Position<'a>, Vec<&'a Finding>>,
    origins: HashMap<Position<'a>, &'a Finding>,
}

impl<'a> ReadingOrder<'a> {
    pub(super) fn new(report: &'a Report) -> Self {
        let (mut findings, mut origins) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for finding in &report.findings {
            if let (Some(conversation), Some(turn)) = (&finding.conversation, finding.turn) {
                findings
                    .entry((conversation.as_str(), turn, finding.step))
                    .or_default()
                    .push(finding);
            }
            if let Some(origin) = &finding.origin {
                origins.entry((&*origin.conversation, origin.turn, origin.step)).or_insert(finding);
            }
        }
        Self { findings, origins }
    }

    pub(super) fn turn_views(&self, conversation: &'a Conversation) -> Vec<TurnView<'a>> {
        let id = conversation.id.as_str();
        let findings =
            |turn, step| self.findings.get(&(id, turn, step)).cloned().unwrap_or_default();
        let planted = |turn, step| self.origins.get(&(id, turn, step)).copied();
        let mut turn_views: Vec<TurnView> = Vec::new();
        // The turn that each parallel agent is in the middle of.
        let mut running = HashMap::new();
        let mut beginnings = 0;
        for (at, turn) in conversation.turns.iter().enumerate() {
            let mut open = |branch: Option<&'a str>| {
                let (parts, findings) = (Vec::new(), Vec::new());
                turn_views.push(TurnView {
                    position: at,
                    turns: Vec::new(),
                    branch,
                    ending: (at, turn),
                    parts,
                    findings,
                });
                turn_views.len() - 1
            };
            let branch = turn.branch.as_deref();
            let own = running
                .get(&branch)
                .copied()
                .filter(|_| turn.is_derived)
                .unwrap_or_else(|| open(branch));
            running.insert(branch, own);
            let mut of = |branch: &'a Option<std::sync::Arc<str>>| match branch.as_deref() {
                None => own,
                branch => *running.entry(branch).or_insert_with(|| open(branch)),
            };
            let owners: Vec<_> = turn.steps.iter().map(|step| of(&step.branch)).collect();
            let last = of(&turn.ending_branch);
            running.remove(&turn.ending_branch.as_deref());
            running.remove(&None);

            turn_views[own].parts.extend(turn.user.iter().map(|text| Part {
                planted: planted(at, None),
                ..Part::new(at, Content::Text(Role::Prompt, text))
            }));
            for (position, (step, owner)) in turn.steps.iter().zip(owners).enumerate() {
                turn_views[owner].parts.push(Part {
                    turn: at,
                    content: Content::Step(position, step),
                    findings: findings(at, Some(position)),
                    planted: planted(at, Some(position)),
                });
            }
            // A turn belongs to the first view that begins in it, or else to the one that it ends.
            let owner = if turn_views.len() > beginnings { beginnings } else { last };
            beginnings = turn_views.len();
            turn_views[owner].turns.push(at);
            turn_views[last].ending = (at, turn);
            turn_views[last].findings.extend(findings(at, None));
            let parts = &mut turn_views[last].parts;
            let last_response = parts.iter().rev().find_map(|part| match part.content {
                Content::Step(_, step) => step.assistant().map(|response| &response.content),
                _ => None,
            });
            parts.extend(closing(turn, last_response).map(|content| Part::new(at, content)));
        }
        turn_views
    }
}

/// What follows a turn's steps.
fn closing<'a>(
    turn: &'a Turn,
    last_response: Option<&'a Text>,
) -> impl Iterator<Item = Content<'a>> {
    let is_new = |answer: &&Text| Some(*answer) != last_response && !answer.is_empty();
    let texts = [
        (Role::Reasoning, turn.partial_reasoning.as_ref()),
        (Role::PartialReply, turn.partial_reply.as_ref()),
        (Role::Answer, turn.final_answer.as_ref().filter(is_new)),
        (Role::Error, turn.outcome.error.as_ref()),
        (Role::OriginalError, turn.outcome.raw_error.as_ref()),
    ];
    let calls = turn.unfinished_calls.iter().enumerate();
    (calls.map(|(position, call)| Content::Unfinished(position, call)))
        .chain(texts.into_iter().filter_map(|(role, text)| Some(Content::Text(role, text?))))
}
