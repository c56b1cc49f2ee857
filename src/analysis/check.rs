//! Runs every rule at its scope, and makes ordered findings of what the rules report.

use rayon::prelude::*;

use super::draft::{Advice, Draft, Quote};
use super::excerpt;
use super::good_runs::GoodRuns;
use super::rule::{Location, Scope, Subject};
use super::rules::rule;
use crate::error_text::gist;
use crate::model::{Conversation, Finding, Origin, RuleId};

/// A draft, with the rule that made it and what it is about.
pub(super) struct Reported {
    pub id: RuleId,
    pub subject: Subject,
    pub draft: Draft,
}

/// The findings of each conversation, in the order of its events. A spooled one has had its own.
pub(super) fn run_rules(conversations: &[Conversation], good_runs: &GoodRuns) -> Vec<Vec<Finding>> {
    let with_report_rules =
        conversations.par_iter().zip(run_report_rules(conversations, good_runs));
    with_report_rules
        .map(|(conversation, mut reported)| {
            if conversation.spooled.is_some() {
                return Vec::new();
            }
            run_turn_and_conversation_rules(conversation, &mut reported);
            excerpt::recall(conversation, &mut reported);
            sort_by_event(&mut reported, conversation);
            reported.into_iter().map(|it| it.into_finding(conversation)).collect()
        })
        .collect()
}

/// Returns one list for each conversation.
fn run_report_rules(conversations: &[Conversation], good_runs: &GoodRuns) -> Vec<Vec<Reported>> {
    let mut reported: Vec<_> = conversations.iter().map(|_| Vec::new()).collect();
    for &id in RuleId::ALL {
        if let Scope::Report(check) = rule(id).scope {
            for (Location { conversation, subject }, draft) in check(conversations, good_runs) {
                reported[conversation].push(Reported { id, subject, draft });
            }
        }
    }
    reported
}

fn run_turn_and_conversation_rules(conversation: &Conversation, reported: &mut Vec<Reported>) {
    for &id in RuleId::ALL {
        let in_turn = |turn, draft| Reported { id, subject: Subject::Turn(turn), draft };
        match rule(id).scope {
            Scope::Turn(check) => {
                for (position, turn) in conversation.turns.iter().enumerate() {
                    reported.extend(check(turn).into_iter().map(|draft| in_turn(position, draft)));
                }
            }
            Scope::Conversation(check) => {
                let drafts = check(conversation).into_iter();
                reported.extend(drafts.map(|(position, draft)| in_turn(position, draft)));
            }
            Scope::Report(_) => {}
        }
    }
}

/// When something happened, relative to one turn. The variants are in order of time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    /// Before the turn began. Holds a position in `Conversation::failures`.
    Before(usize),
    Step(usize),
    End,
}

fn sort_by_event(reported: &mut [Reported], conversation: &Conversation) {
    // The running maximum keeps the failures in their recorded order, whatever their turn counts say.
    let next_turns = conversation.failures.iter().scan(0, |next_turn, failure| {
        *next_turn = failure.after_turns.max(*next_turn);
        Some(*next_turn)
    });
    let next_turns: Vec<_> = next_turns.collect();
    reported.sort_by_key(|Reported { id, subject, draft }| match *subject {
        Subject::Failure(failure) => (next_turns[failure], Moment::Before(failure), *id),
        Subject::Turn(turn) => (turn, draft.step.map_or(Moment::End, Moment::Step), *id),
    });
}

impl Reported {
    fn into_finding(self, conversation: &Conversation) -> Finding {
        let Self { id, subject, draft } = self;
        let (turn, source, time_ms, version) = match subject {
            Subject::Turn(position) => {
                let turn = &conversation.turns[position];
                let step = draft.step.map(|at| &turn.steps[at]);
                let time_ms = step.and_then(|it| it.time_ms).or(turn.ended_ms).or(turn.started_ms);
                (Some(position), step.map_or(&turn.end, |it| &it.place), time_ms, &turn.version)
            }
            Subject::Failure(position) => {
                let failure = &conversation.failures[position];
                (None, &failure.place, failure.time_ms, &failure.version)
            }
        };
        let Draft {
            severity,
            lead,
            arguments,
            quote,
            advice,
            step,
            tool,
            origin,
            origin_left_out,
            variant,
            category,
            phase,
        } = draft;
        let (Quote { recorded, telling, exception }, Advice { side, next, retry }) =
            (quote, advice);
        let origin = origin.map(|planted| {
            let turn = &conversation.turns[planted.turn];
            Origin {
                conversation: conversation.id.clone(),
                turn: planted.turn,
                step: planted.step,
                description: planted.description,
                source: planted.step.map_or(&turn.place, |at| &turn.steps[at].place).clone(),
            }
        });
        let mut finding = Finding {
            rule: id.as_str(),
            rule_id: id,
            explained_by: rule(id).explained_by,
            severity,
            message: String::new(),
            lead,
            recorded,
            telling,
            arguments,
            exception,
            variant,
            side,
            advice: next,
            retry,
            // A conversation with no turns is left out of the report, so its id would lead nowhere.
            conversation: (!conversation.turns.is_empty()).then(|| conversation.id.clone()),
            turn,
            step,
            tool,
            source: source.clone(),
            origin,
            origin_left_out,
            time_ms,
            version: version.clone().or_else(|| conversation.version.clone()),
            category,
            phase,
            fingerprint: String::new(),
            known: None,
        };
        let gist = gist(&finding.telling);
        finding.fingerprint = finding.fingerprint_with(&gist);
        finding.message = finding.message_quoting(&gist);
        finding
    }
}
