//! The ids that links point to. They are made of positions, so recorded text never enters them.

use maud::{Markup, html};

use crate::model::{Finding, Origin};
use crate::view::families::Families;
use crate::view::reading_order::{Role, Site, Spot};
use crate::view::safe::visible;

/// Makes links to the places that findings name.
#[derive(Clone, Copy)]
pub(super) struct Links<'a>(pub &'a Families<'a>);

impl Links<'_> {
    pub(super) fn to_finding(self, finding: &Finding) -> Markup {
        let conversation = finding.conversation.as_ref().and_then(|id| self.0.position(id));
        let anchor = conversation.map(|conversation| match (finding.turn, finding.step) {
            (Some(turn), Some(step)) => anchor(Site { conversation, turn, spot: Spot::Step(step) }),
            (Some(turn), None) => ending_anchor(conversation, turn),
            (None, _) => conversation_anchor(conversation),
        });
        link(anchor, &self.0.runs.names.location(finding))
    }

    pub(super) fn to_origin(self, origin: &Origin) -> Markup {
        let spot = origin.step.map_or(Spot::Text(Role::Prompt), Spot::Step);
        let site = |conversation| anchor(Site { conversation, turn: origin.turn, spot });
        link(self.0.position(&origin.conversation).map(site), &self.0.runs.names.origin(origin))
    }
}

pub(super) fn link(anchor: impl Into<Option<String>>, text: &str) -> Markup {
    html! { @if let Some(anchor) = anchor.into() { a href={ "#" (anchor) } { (visible(text)) } } @else { (visible(text)) } }
}

pub(super) fn conversation_anchor(conversation: usize) -> String {
    format!("c{}", conversation + 1)
}

pub(super) fn turn_anchor(conversation: usize, turn: usize) -> String {
    format!("c{}-t{}", conversation + 1, turn + 1)
}

pub(super) fn ending_anchor(conversation: usize, turn: usize) -> String {
    turn_anchor(conversation, turn) + "-end"
}

pub(super) fn anchor(Site { conversation, turn, spot }: Site) -> String {
    let turn = turn_anchor(conversation, turn);
    match spot {
        Spot::Step(step) => format!("{turn}-s{}", step + 1),
        Spot::Unfinished(call) => format!("{turn}-open{}", call + 1),
        Spot::Text(role) => format!("{turn}-{}", role.as_str()),
    }
}
