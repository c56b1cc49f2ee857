//! Cuts a report down to the chosen turns and their sub-agents, and moves its findings along.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::{Conversation, Excerpt, Finding, Report, RuleId};
use crate::view::families::Families;
use crate::view::phrases::position;
use crate::view::{Selection, cost};
use crate::words::counted;

/// The turns that stay.
pub(super) struct Kept<'a> {
    pub selection: &'a Selection,
    /// By the id of their conversation.
    turns: HashMap<String, Range<usize>>,
}

#[derive(Clone, Copy)]
pub(super) struct LeftOut {
    pub conversations: usize,
    /// Of the conversations that stay.
    pub turns: usize,
}

impl<'a> Kept<'a> {
    pub(super) fn new(selection: &'a Selection, families: &Families) -> Self {
        let all =
            selection.sessions(families).into_iter().flat_map(|it| families.with_sub_agents(it));
        let turns = all.map(|it| (families.conversations[it.conversation].id.clone(), it.turns));
        Self { selection, turns: turns.collect() }
    }

    pub(super) fn has_turn(&self, conversation: &str, turn: usize) -> bool {
        self.turns.get(conversation).is_some_and(|turns| turns.contains(&turn))
    }

    /// A failure outside any turn stays with its conversation, since no choice of turns could add it.
    pub(super) fn has(&self, finding: &Finding) -> bool {
        let Some(id) = &finding.conversation else { return self.selection.conversation.is_none() };
        self.turns.get(id).is_some_and(|turns| match finding.turn {
            // It stands at the first turn that lacked the server, and holds for the later ones.
            Some(turn) if finding.rule_id == RuleId::ServerUnavailable => turn < turns.end,
            Some(turn) => turns.contains(&turn),
            None => true,
        })
    }

    pub(super) fn cut(&self, report: &mut Report) -> LeftOut {
        let stale_notes = cost::notes(report);
        report.findings.retain(|finding| self.has(finding));
        report.findings.iter_mut().for_each(|finding| self.move_finding(finding));

        let is_left_out = |it: &mut Conversation| !self.turns.contains_key(&it.id);
        let conversations = report.conversations.extract_if(.., is_left_out).count();
        let turns = report.conversations.iter_mut().map(|it| self.cut_conversation(it)).sum();

        let counts = &mut report.manifest.counts;
        counts.conversations = report.conversations.len() as u64;
        counts.turns = report.conversations.iter().map(|it| it.turns.len() as u64).sum();
        report.manifest.notes.retain(|note| !stale_notes.contains(note));
        let cost_notes = cost::notes(report);
        report.manifest.notes.extend(cost_notes);
        LeftOut { conversations, turns }
    }

    /// Returns how many of its turns are left out.
    fn cut_conversation(&self, conversation: &mut Conversation) -> usize {
        let (kept, total_turns) = (&self.turns[&conversation.id], conversation.turns.len());
        let is_orphaned = conversation.parent.take_if(|id| !self.turns.contains_key(id)).is_some();
        if is_orphaned || kept.len() < total_turns {
            let whole = conversation.excerpt.get_or_insert(Excerpt { first_turn: 0, total_turns });
            whole.first_turn = whole.first_turn.saturating_add(kept.start);
        }
        conversation.turns = conversation.turns.drain(kept.clone()).collect();
        conversation.unavailable_servers.retain(|server| server.turn < kept.end);
        let servers = conversation.unavailable_servers.iter_mut().map(|it| &mut it.turn);
        let failures = conversation.failures.iter_mut().map(|it| &mut it.after_turns);
        servers
            .chain(failures)
            .for_each(|turn| *turn = (*turn).min(kept.end).saturating_sub(kept.start));
        total_turns - kept.len()
    }

    fn move_finding(&self, finding: &mut Finding) {
        let Some(kept) = finding.conversation.as_ref().map(|id| &self.turns[id]) else { return };
        finding.turn = finding.turn.map(|turn| turn.saturating_sub(kept.start));
        if let Some(origin) = finding.origin.take_if(|it| !kept.contains(&it.turn)) {
            let place = position(None, Some(origin.turn), origin.step);
            finding.origin_left_out = Some(format!("{place}: {}", origin.description));
        }
        finding.origin.iter_mut().for_each(|origin| origin.turn -= kept.start);
    }
}

impl LeftOut {
    pub(super) fn sentence(self) -> Option<String> {
        let parts = [(self.turns, "turn"), (self.conversations, "conversation")];
        let parts = parts.into_iter().filter(|(count, _)| *count > 0);
        let parts = parts.map(|(count, noun)| counted(count, noun));
        Some(format!("The reporter left out {}.", parts.reduce(|a, b| format!("{a} and {b}"))?))
    }
}
