//! The conversation and the turns that a user asks for.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::families::{Families, Stretch};
use crate::model::Report;

/// A part of a report. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only the conversation with this id, in place of each one that no other started.
    pub conversation: Option<String>,
    /// Only the turns at these positions, from 0.
    pub turns: Option<RangeInclusive<usize>>,
}

/// Why a [`Selection`] holds nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NotFound {
    /// No conversation has this id.
    #[error("there is no conversation {0}")]
    Conversation(String),
    /// No conversation is that long.
    #[error("there is no turn {}", wanted + 1)]
    Turn {
        /// The position of the first turn that was asked for, from 0.
        wanted: usize,
        /// How many turns the longest conversation has.
        count: usize,
        /// How many turns `pack` left out before its first.
        skipped: usize,
    },
}

impl Selection {
    /// Fails if `report` lacks the conversation or the first of the turns.
    pub fn check(&self, report: &Report) -> Result<(), NotFound> {
        // A parent that has no turn is not in the report, so its sub-agents stand alone.
        let ids: HashSet<_> = report.conversations.iter().map(|it| &it.id).collect();
        let chosen = report.conversations.iter().filter(|it| match &self.conversation {
            Some(id) => it.id == *id,
            None => it.parent.as_ref().is_none_or(|parent| !ids.contains(parent)),
        });
        let sizes = chosen.map(|it| (it.turns.len(), it.excerpt.map_or(0, |it| it.first_turn)));
        let (count, skipped) = sizes.max().unwrap_or_default();
        match (&self.conversation, self.turns.as_ref().map(|turns| *turns.start())) {
            (Some(id), _) if count == 0 => Err(NotFound::Conversation(id.clone())),
            (_, Some(wanted)) if wanted >= count => Err(NotFound::Turn { wanted, count, skipped }),
            _ => Ok(()),
        }
    }

    /// The chosen turns of each session, or of the chosen conversation, without their sub-agents.
    pub(crate) fn sessions(&self, families: &Families) -> Vec<Stretch> {
        let chosen: Vec<_> = match &self.conversation {
            Some(id) => Vec::from_iter(families.position(id)),
            None => families.sessions(),
        };
        let narrowed = chosen.into_iter().map(|at| families.whole(at)).filter_map(|whole| {
            let Some(turns) = &self.turns else { return Some(whole) };
            let turns = *turns.start()..turns.end().saturating_add(1).min(whole.turns.end);
            (!turns.is_empty()).then_some(Stretch { turns, ..whole })
        });
        narrowed.collect()
    }
}
