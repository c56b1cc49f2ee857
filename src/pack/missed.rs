//! Notices that the chosen turns miss the recording's cause, or the origin of the bundle's.

use super::cut::Kept;
use crate::analysis;
use crate::model::Report;
use crate::view::families::Families;
use crate::view::phrases::position;

pub(super) struct Missed {
    /// It quotes nothing from the turn, since it goes into the bundle.
    pub fact: String,
    /// How the reporter can add it.
    pub advice: String,
}

pub(super) fn cause_and_origin(report: &Report, families: &Families, kept: &Kept) -> Vec<Missed> {
    let missed = |what: String, conversation: Option<&String>, turn: Option<usize>| {
        let named = conversation.filter(|_| report.conversations.len() > 1);
        let place = position(named.map(String::as_str), turn, None);
        let turn =
            conversation.zip(turn).and_then(|(id, turn)| turn_to_add(families, kept, id, turn));
        let advice = match turn.zip(kept.selection.turns.as_ref()) {
            Some((turn, turns)) => {
                let last = turns.end().max(&turn).checked_add(1).map(|last| last.to_string());
                let first = turns.start().min(&turn) + 1;
                format!("pass --turns {first}-{} to include it", last.unwrap_or_default())
            }
            None => "leave out --conversation to include it".to_owned(),
        };
        Missed {
            fact: format!("{what} lies outside the chosen turns, at the recording's {place}"),
            advice,
        }
    };

    let cause = report.cause().filter(|cause| !kept.has(cause)).map(|cause| {
        missed(format!("The cause ({})", cause.rule), cause.conversation.as_ref(), cause.turn)
    });
    let own_cause = analysis::cause(report.findings.iter().filter(|finding| kept.has(finding)));
    let origin = own_cause.and_then(|cause| cause.origin.as_ref());
    let origin = origin.filter(|it| !kept.has_turn(&it.conversation, it.turn)).map(|origin| {
        let what = format!("The failure's origin ({})", origin.description);
        missed(what, Some(&origin.conversation), Some(origin.turn))
    });
    cause.into_iter().chain(origin).collect()
}

/// The turn that would have to be chosen for this one to stay: itself, or the one that started its
/// sub-agent. `None` if it is not below the chosen conversation.
fn turn_to_add(families: &Families, kept: &Kept, id: &String, turn: usize) -> Option<usize> {
    let caller = |&(at, _): &(usize, usize)| families.caller(at).map(|it| (it.parent, it.turn));
    let mut upwards = std::iter::successors(Some((families.position(id)?, turn)), caller);
    let (_, turn) = match &kept.selection.conversation {
        Some(chosen) => upwards.find(|&(at, _)| families.conversations[at].id == *chosen),
        None => upwards.last(),
    }?;
    Some(turn)
}
