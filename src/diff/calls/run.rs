//! A run as one list of calls, whatever its turns, and the answer that it ended with.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::arguments::Arguments;
use crate::analysis::NewIds;
use crate::calls::CallRow;
use crate::json::Value;
use crate::model::{Call, Report, Status, StepKind, ToolStep};

pub(super) struct RunCall {
    pub row: CallRow,
    pub arguments: Option<Arguments>,
    pub is_write: bool,
    /// A number that it shares with the other calls of its response, if that made several.
    response: Option<usize>,
}

impl RunCall {
    /// Whether it returned, whether it failed, and whether anything else kept it from its work.
    pub(super) fn outcome(&self) -> [bool; 3] {
        [self.row.step.is_some(), self.row.failed, self.row.mishap.is_some()]
    }

    /// Whether it is chance which of the two came first: they were made at once, or by different agents.
    pub(super) fn is_parallel_to(&self, other: &Self) -> bool {
        self.row.conversation != other.row.conversation
            || (self.response.is_some() && self.response == other.response)
    }
}

/// The calls of each sub-agent follow those of its parent.
pub(super) fn calls(report: &Report) -> Vec<RunCall> {
    let (mut calls, mut new_ids) = (Vec::new(), NewIds::default());
    for conversation in &report.conversations {
        for (position, turn) in conversation.turns.iter().enumerate() {
            let run_call = |call: &Call, step, response, new_ids: &NewIds| RunCall {
                row: CallRow::new(conversation, position, step, call),
                arguments: Arguments::of(call, new_ids),
                is_write: call.is_write(),
                response,
            };
            new_ids.see(turn.user.as_deref().unwrap_or_default(), false);
            let mut response = None;
            for (at, step) in turn.steps.iter().enumerate() {
                match &step.kind {
                    StepKind::Assistant(it) => {
                        response = (it.call_count() > 1).then_some(calls.len())
                    }
                    StepKind::Tool(tool) => {
                        calls.push(run_call(&tool.call, Some(at), response, &new_ids));
                        see_ids(tool, &mut new_ids);
                    }
                }
            }
            let unfinished = turn.unfinished_calls.iter();
            calls.extend(unfinished.map(|call| run_call(call, None, response, &new_ids)));
        }
    }
    calls
}

fn see_ids<'a>(tool: &'a ToolStep, new_ids: &mut NewIds<'a>) {
    new_ids.see(tool.call.args.as_ref().map_or("", Value::as_str), false);
    new_ids.see(tool.output(), tool.has_succeeded() && tool.call.is_write());
}

/// How the main agent's last conversation ended.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub(super) struct Answer {
    /// The last answer that it gave. The user may have had the last word.
    pub text: Option<String>,
    /// The position of that answer's turn, from 0.
    pub turn: Option<usize>,
    /// How its last turn ended.
    pub status: Option<&'static str>,
    /// The error that its last turn ended with.
    pub error: Option<String>,
    /// Its last turn has no ending, as is usual for its kind of recording.
    #[serde(skip)]
    pub is_normal_end: bool,
}

impl Answer {
    pub(super) fn of(report: &Report) -> Self {
        let main = report.conversations.iter().rfind(|it| it.parent.is_none());
        let turns = main.or(report.conversations.first()).map_or(&[][..], |it| &it.turns);
        let mut answers = turns.iter().enumerate().rev().filter_map(|(at, turn)| {
            Some((at, turn.final_answer.as_ref().filter(|it| !it.trim().is_empty())?.to_string()))
        });
        let (turn, text) = answers.next().unzip();
        let outcome = turns.last().map(|turn| &turn.outcome);
        let failure = outcome.filter(|it| it.status != Status::Completed);
        Self {
            text,
            turn,
            status: outcome.map(|it| it.status.as_str()),
            error: failure.and_then(|it| it.best_error()).map(|it| it.to_string()),
            is_normal_end: outcome
                .is_some_and(|it| it.status == Status::Incomplete && it.is_normal_end),
        }
    }
}
