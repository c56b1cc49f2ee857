//! `show --grep`: a line for each line that holds a text, with its file and its place.

use std::borrow::Cow;
use std::io;

use super::Terminal;
use super::screen::{CYAN, DIM, Overflow, PLAIN, RED};
use crate::json::Value;
use crate::model::{Call, Conversation, StepKind};
use crate::view::call::colours::uncoloured;
use crate::view::call::readable;
use crate::view::reading_order::{Content, Part, Role, TurnView};
use crate::words::excerpt;

/// How many characters show on either side of a match, unless nothing is folded.
const AROUND: usize = 60;

impl Terminal<'_> {
    pub(super) fn grep(
        &mut self,
        wanted: &str,
        conversation: &Conversation,
        turn_views: &[TurnView],
    ) -> io::Result<()> {
        let (wanted, around) = (lower(wanted), self.most(AROUND));
        for part in turn_views.iter().flat_map(|turn_view| &turn_view.parts) {
            let turn = &conversation.turns[part.turn];
            let place = match part.content {
                Content::Step(_, step) => &step.place,
                Content::Text(Role::Prompt, _) => &turn.place,
                _ => &turn.end,
            };
            for (what, text) in texts(part) {
                for line in matching_lines(text, &wanted) {
                    let position = part.spot().in_turn(part.turn);
                    let [place, position] = [
                        format!("{place}: "),
                        format!("{}, {position}, {what}: ", conversation.id),
                    ];
                    let [before, found, after] = split_at_match(&line, &wanted, around);
                    let runs = [
                        (DIM, &*place),
                        (CYAN, &position),
                        (PLAIN, &before),
                        (RED, &found),
                        (PLAIN, &after),
                    ];
                    self.screen.line(None, &runs, Overflow::Leave)?;
                }
            }
        }
        Ok(())
    }
}

/// The recorded texts of a part, each with what it is.
fn texts<'a>(part: &Part<'a>) -> Vec<(String, &'a str)> {
    let of_call = |call: &'a Call, result: Option<&'a Value>| {
        let name = excerpt(&call.name, 60);
        let values = [("arguments", call.args.as_ref()), ("result", result)].into_iter();
        let values = values.filter_map(|(what, it)| Some((format!("{name} {what}"), it?.as_str())));
        [("tool".to_owned(), call.name.as_str())].into_iter().chain(values).collect()
    };
    match part.content {
        Content::Text(role, text) => vec![(role.as_str().to_owned(), text)],
        Content::Unfinished(_, call) => of_call(call, None),
        Content::Step(_, step) => match &step.kind {
            StepKind::Tool(tool) => of_call(&tool.call, tool.result.as_ref()),
            StepKind::Assistant(response) => {
                let reasoning = response.reasoning.iter().map(|it| (Role::Reasoning.as_str(), it));
                let texts = reasoning.chain([("model", &response.content)]);
                texts.map(|(what, text)| (what.to_owned(), text.as_str())).collect()
            }
        },
    }
}

/// The lines as a reader sees them, or failing that as they are stored, such as in compact JSON.
/// `wanted` has been through [`lower`].
pub(crate) fn matching_lines(text: &str, wanted: &str) -> Vec<String> {
    let in_lines = |text: &str| {
        let lines = text.lines().filter(|line| lower(line).contains(wanted));
        lines.map(|line| line.to_owned()).collect::<Vec<_>>()
    };
    let seen = uncoloured(&readable(text));
    let lines = in_lines(&seen);
    if lines.is_empty() && seen != text { in_lines(text) } else { lines }
}

/// Each letter goes by itself, since a part of a word must change as it does within the word.
pub(crate) fn lower(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).map(|it| if it == 'ς' { 'σ' } else { it }).collect()
}

/// What stands before the first match, the match, and what follows, with an ellipsis for what is too far.
fn split_at_match<'a>(line: &'a str, wanted: &str, around: usize) -> [Cow<'a, str>; 3] {
    let start = lower(line).find(wanted).unwrap_or(0);
    // A character can have another length in lower case.
    let [start, end] = [start, start + wanted.len()].map(|lower_offset| {
        let mut lower_bytes = 0;
        let is_reached = |char: char| {
            let is_reached = lower_bytes >= lower_offset;
            lower_bytes += char.to_lowercase().map(char::len_utf8).sum::<usize>();
            is_reached
        };
        line.find(is_reached).unwrap_or(line.len())
    });
    let (before, after) = (line[..start].trim_start(), line[end..].trim_end());
    let before = match before.char_indices().nth_back(around) {
        Some((at, char)) => format!("…{}", &before[at + char.len_utf8()..]).into(),
        None => before.into(),
    };
    let after = match after.char_indices().nth(around) {
        Some((at, _)) => format!("{}…", &after[..at]).into(),
        None => after.into(),
    };
    [before, line[start..end].into(), after]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sigma_is_found_wherever_it_stands() {
        assert_eq!(matching_lines("ΣΊΣΥΦΟΣ", &lower("σίς")), ["ΣΊΣΥΦΟΣ"]);
    }

    #[test]
    fn a_match_is_found_after_letters_that_change_their_length() {
        assert_eq!(split_at_match("  İİİ far LAMP oil can", "lamp", 4), ["…far ", "LAMP", " oil…"]);
    }
}
