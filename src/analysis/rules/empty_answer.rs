//! The turn ended with a blank answer.

use crate::analysis::draft::Draft;
use crate::analysis::errors::Diagnosis;
use crate::analysis::rule::{Rule, Scope};
use crate::model::{Category, Conversation, Severity, Turn};

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Conversation(check) };

fn check(conversation: &Conversation) -> Vec<(usize, Draft)> {
    let advice = Diagnosis::of_category(Category::EmptyResponse);
    let is_empty = |turn: &Turn| match turn.outcome.category() {
        Some(Category::EmptyResponse) => true,
        // If the recorder was set to leave text out, every answer looks blank.
        Some(Category::Completed) => !conversation.is_content_withheld && has_blank_answer(turn),
        _ => false,
    };
    let turns = conversation.turns.iter().enumerate().filter(|(_, turn)| is_empty(turn));
    let drafts = turns.map(|(position, turn)| {
        let draft = Draft::new(Severity::Warning, "The turn ended with an empty answer", advice);
        (position, draft.at_last_response(turn))
    });
    drafts.collect()
}

fn has_blank_answer(turn: &Turn) -> bool {
    let last_text = || Some(&turn.steps.last()?.assistant()?.content);
    let answer = turn.final_answer.as_ref().or_else(last_text);
    // Some agents give their answer by calling a tool such as `finish`, and write no text.
    // Where that call is not counted, the stop reason shows it.
    let ends_with_call = turn.last_response().is_some_and(|(_, last)| {
        last.call_count() > 0
            || (turn.final_answer.is_none() && last.stop_reason.as_deref() == Some("tool_calls"))
    });
    answer.is_some_and(|answer| answer.trim().is_empty()) && !ends_with_call
}
