//! A request was refused for something in the saved history, and so were the later ones.

use crate::analysis::draft::Draft;
use crate::analysis::errors::{Diagnosis, HistoryFlaw};
use crate::analysis::poison::{Poisoning, poisonings};
use crate::analysis::rule::{Rule, Scope};
use crate::model::{Conversation, Outcome};

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Conversation(check) };

fn check(conversation: &Conversation) -> Vec<(usize, Draft)> {
    let repeated = poisonings(&conversation.turns).into_iter().filter(|it| it.refused.len() > 1);
    let drafts = repeated.map(|Poisoning { refused, flaw, origin }| {
        let culprit = match flaw {
            HistoryFlaw::Size => "Something large",
            HistoryFlaw::Pairing => "An unpaired call",
            HistoryFlaw::Image => "An image",
            HistoryFlaw::ForeignReasoning | HistoryFlaw::AlteredReasoning => "A thinking block",
            HistoryFlaw::EmptyText => "An empty message",
            HistoryFlaw::Malformed => "A malformed message",
        };
        let lead = format!("{culprit} in the saved history made {} turns fail", refused.len());
        let draft = draft(&lead, &conversation.turns[refused[0]].outcome);
        (refused[0], Draft { origin: Some(origin), ..draft })
    });
    drafts.collect()
}

pub(super) fn draft(lead: &str, refusal: &Outcome) -> Draft {
    Draft::of_failure(lead, refusal, Diagnosis::of_ending(refusal))
}
