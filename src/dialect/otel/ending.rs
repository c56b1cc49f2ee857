//! How a turn ended, by the statuses of its spans.

use super::calls::KnownCall;
use super::group::Turn;
use super::operation::Library;
use super::span::Span;
use crate::build::Ending;
use crate::error_text::exception_in;
use crate::json::Text;
use crate::model::{Outcome, Status};

/// The call in which pydantic-ai has a model give structured output. No tool runs for it.
pub(super) const OUTPUT_TOOL: &str = "final_result";

pub(super) fn of(turn: &Turn, calls: &[KnownCall]) -> Ending {
    let has_usage = turn.models().any(|(_, model)| model.usage.is_some());
    let totals = turn.agent.and_then(Span::agent).filter(|_| !has_usage).map(|agent| agent.totals);
    Ending { totals: totals.unwrap_or_default(), ..Ending::new(outcome(turn, calls), answer(turn)) }
}

/// The error that the program around an agent ended with, after the agent's turn had completed.
pub(super) fn later_failure<'a>(turn: &Turn<'a>, status: Status) -> Option<(&'a Span, Outcome)> {
    let span = turn.failure.filter(|_| status == Status::Completed)?.span;
    let outcome = Outcome::failed(span.error.clone(), span.error_code.clone());
    (!is_cancelled(span)).then_some((span, outcome))
}

fn outcome(turn: &Turn, calls: &[KnownCall]) -> Outcome {
    let last_model = turn.models().next_back().map(|(span, _)| span);
    let waiting = || calls.iter().filter(|it| it.is_open()).filter_map(|it| it.waits_in);
    let is_resumed = |pause| last_model.is_some_and(|model| model.follows(pause));
    let is_interrupted = waiting().chain(turn.pause).any(|it| it.is_paused && !is_resumed(it));
    let is_deferred = waiting().filter_map(Span::tool).any(|tool| tool.is_deferred);
    // The exception of a pause marks each span that it passes, and not all of them name it.
    let is_failure = |span: &&Span| !is_interrupted || span.error_code.is_some();
    let last_response = turn.models().rev().find_map(|(span, _)| span.responded());
    let is_answered = last_response.is_some_and(|it| !it.asks_for_tools());
    let around = turn.failure.filter(|it| !(it.is_outside && is_answered)).map(|it| it.span);
    let deciding = [turn.agent.filter(is_failure), last_model, around.filter(is_failure)];
    let failed = deciding.into_iter().flatten().find(|span| span.is_error);
    // In a cancelled run, the interrupted tool's span may be the only one that records the
    // cancellation.
    let last_tool = turn.spans.last().map(|&(_, span)| span).filter(|span| span.tool().is_some());
    let cancelled = [failed, last_tool].into_iter().flatten().find(|span| is_cancelled(span));

    let (status, cause) = match (failed, cancelled) {
        (Some(span), _) if is_timed_out(span) => (Status::TimedOut, failed),
        (_, Some(_)) => (Status::Cancelled, failed.or(cancelled)),
        (Some(_), _) => (Status::Failed, failed),
        _ if is_interrupted || is_deferred || awaits_caller(turn, calls) => (Status::Paused, None),
        _ if turn.agent.is_none() && !is_answered => (Status::Incomplete, None),
        _ => (Status::Completed, None),
    };
    Outcome {
        status,
        error: cause.and_then(|span| span.error.clone()),
        error_code: cause.and_then(|span| span.error_code.clone()),
        ..Outcome::default()
    }
}

/// The AI SDK returns to its caller with the call of a tool that needs approval, or that it has no
/// code for.
fn awaits_caller(turn: &Turn, calls: &[KnownCall]) -> bool {
    let offer = turn.models().next_back().and_then(|(_, model)| model.offer.as_deref());
    let is_offered = |name: &str| offer.unwrap_or_default().iter().any(|it| it == name);
    turn.agent.is_some_and(|agent| agent.facts.library == Some(Library::AiSdk))
        && calls.last().is_some_and(|it| it.is_open() && is_offered(&it.call.name))
}

fn answer(turn: &Turn) -> Option<Text> {
    let agent = turn.agent.and_then(Span::agent);
    match turn.models().rev().find_map(|(span, _)| span.responded()) {
        // The agent ran elsewhere, and its own span is all that there is.
        None => agent?.answer.clone(),
        Some(last) if last.response.calls.iter().any(|call| &*call.name == OUTPUT_TOOL) => {
            agent?.structured_answer.clone()
        }
        Some(last) => last.is_response_recorded().then(|| last.response.content.clone()),
    }
}

fn is_timed_out(span: &Span) -> bool {
    // The frames of a traceback quote paths and source code, such as `timeout=timeout`.
    let error = span.error.as_deref().unwrap_or_default();
    let frames = ["Traceback (most recent call last)", "\n    at "];
    let before_frames = frames.iter().filter_map(|start| error.find(start)).min();
    let thrown = exception_in(error).and_then(|exception| exception.onwards.lines().next());
    let message = &error[..before_frames.unwrap_or(error.len())];
    [span.error_code.as_deref(), Some(message), thrown]
        .into_iter()
        .any(|text| mentions(text, &["timeout", "timed out", "deadline"]))
}

fn is_cancelled(span: &Span) -> bool {
    mentions(span.error_code.as_deref(), &["cancel", "keyboardinterrupt", "aborterror"])
}

fn mentions(text: Option<&str>, words: &[&str]) -> bool {
    let text = text.unwrap_or_default().to_lowercase();
    words.iter().any(|word| text.contains(word))
}
