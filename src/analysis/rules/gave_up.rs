//! The run ends with an answer in which the agent says that it cannot do something.

use crate::analysis::draft::Draft;
use crate::analysis::prose::outside_code;
use crate::analysis::rule::{Rule, Scope};
use crate::matching::starts_with_any;
use crate::model::{Category, Conversation, RuleId, Severity, Side};

pub(super) const RULE: Rule = Rule {
    explained_by: &[
        RuleId::PermissionDenied,
        RuleId::RepeatedError,
        RuleId::ServerUnavailable,
        RuleId::ToolError,
        RuleId::ToolLoop,
        RuleId::UnknownTool,
    ],
    scope: Scope::Conversation(check),
};

#[rustfmt::skip]
const ADMISSIONS: [&str; 13] = [
    "I cannot ", "I can't ", "I can not ", "I couldn't ", "I could not ", "I am unable to ", "I'm unable to ",
    "I was unable to ", "I am not able to ", "I'm not able to ", "I wasn't able to ",
    "I don't have access ", "I do not have access ",
];
/// After these an admission is a result or a figure of speech, as in "I couldn't find any fault".
#[rustfmt::skip]
const HARMLESS: [&str; 10] = [
    "find any", "see any", "spot ", "think of", "wait", "guarantee", "be sure", "be certain", "rule out", "help but",
];
/// A longer sentence is not quoted, since a secret in it could no longer be masked once it is cut.
const QUOTED_BYTES: usize = 400;
const ADVICE: &str = "Check whether it lacked a tool, a permission or a fact. If it was right to decline, there is nothing to do.";

fn check(conversation: &Conversation) -> Vec<(usize, Draft)> {
    let found = || {
        let turn = conversation.turns.last().filter(|_| conversation.parent.is_none())?;
        let is_normal = turn.outcome.category() == Some(Category::Completed);
        let prose = outside_code(turn.final_answer.as_ref().filter(|_| is_normal)?);
        let sentence =
            prose.flat_map(|line| line.split_inclusive(". ")).find(|it| admits(it))?.trim();
        let quoted =
            if sentence.len() <= QUOTED_BYTES { format!(": {sentence}") } else { String::new() };
        // The sentence is part of the lead, so that all runs that gave up share one fingerprint.
        let lead = format!("The agent ended by saying what it could not do{quoted}");
        let draft = Draft::new(Severity::Warning, lead, (Side::Agent, ADVICE));
        Some((conversation.turns.len() - 1, draft.at_last_response(turn)))
    };
    Vec::from_iter(found())
}

fn admits(sentence: &str) -> bool {
    if !sentence.contains('I') {
        return false;
    }
    let sentence = sentence.replace('’', "'");
    sentence.match_indices('I').any(|(at, _)| {
        let (before, from) = sentence.split_at(at);
        let is_quoted = before.ends_with(['"', '“', '\'', '`']) || before.starts_with('>');
        let is_condition =
            ["if ", "If ", "when ", "When "].iter().any(|word| before.ends_with(word));
        let what = ADMISSIONS.iter().find_map(|admission| from.strip_prefix(admission));
        !is_quoted && !is_condition && what.is_some_and(|what| !starts_with_any(what, &HARMLESS))
    })
}
