//! Adds one turn's spans to a builder, in the order in which things happened.

use std::collections::HashMap;

use super::calls::{KnownCall, KnownCalls};
use super::ending::{self, OUTPUT_TOOL};
use super::group::Turn;
use super::operation::Library;
use super::span::{MILLISECOND, Nanos, Span};
use crate::build::{ConversationBuilder, Ending, Stamp, Time, TurnStart};
use crate::json::{Text, Value};
use crate::model::{Status, ToolStep};

/// One point in a turn's timeline: a span's start or end, and what happened then.
struct Moment<'a> {
    time: Nanos,
    span: &'a Span,
    kind: Kind,
}

/// A number is a position among the [`KnownCalls`].
#[derive(Clone, Copy)]
enum Kind {
    Asked {
        is_retried: bool,
    },
    Responded,
    Called(usize),
    Ran(usize),
    /// A later request holds the result of a call that has no span of its own.
    Replayed(usize),
}

/// Also notes in `call_ids` which call each tool span ran.
pub(super) fn add_turn(
    turn: &Turn,
    builder: &mut ConversationBuilder,
    call_ids: &mut HashMap<usize, Text>,
) {
    let Some(first) = turn.all_spans().next() else { return };
    let agent = turn.agent.and_then(Span::agent);
    let prompt = turn.models().next().and_then(|(_, model)| model.history.prompt.as_deref());
    let user = prompt.or_else(|| agent?.prompt.as_ref()).cloned();
    let start = TurnStart { user, is_derived: agent.is_none(), index: None };
    builder.at(stamp(first, first.start)).begin_turn(start);
    if let Some(offer) = agent.and_then(|agent| agent.offer.as_ref()) {
        builder.offer(&**offer);
    }

    let (moments, calls) = timeline(turn, call_ids);
    let ending = ending::of(turn, &calls);
    let status = ending.outcome.status;
    add_timeline(&moments, &calls, status == Status::Completed, builder);

    let last = turn.agent.or_else(|| turn.all_spans().max_by_key(|span| span.end)).unwrap_or(first);
    let duration_ms = milliseconds(first.start, last.end);
    builder.at(stamp(last, last.end)).end(Ending { duration_ms, ..ending });
    if let Some((span, outcome)) = ending::later_failure(turn, status) {
        builder.at(stamp(span, span.end)).fail_run(outcome);
    }
}

fn timeline<'a>(
    turn: &Turn<'a>,
    call_ids: &mut HashMap<usize, Text>,
) -> (Vec<Moment<'a>>, Vec<KnownCall<'a>>) {
    let last_model = turn.spans.iter().rfind(|(_, span)| span.model().is_some()).map(|it| it.0);
    let (mut moments, mut calls) = (Vec::new(), KnownCalls::default());
    for (index, &(position, span)) in turn.spans.iter().enumerate() {
        let end = turn.spans.get(index + 1).map_or(span.end, |(_, next)| end_before(span, next));
        let mut at = |time, kind| moments.push(Moment { time, span, kind });
        if let Some(model) = span.model() {
            let replayed = model
                .history
                .results
                .iter()
                .filter_map(|result| calls.replay(result, model.is_history_from_events));
            replayed.for_each(|call| at(span.start, Kind::Replayed(call)));
            let has_responded = span.responded().is_some();
            let is_retried = !has_responded && Some(position) != last_model;
            at(span.start, Kind::Asked { is_retried });
            if has_responded {
                // While a response streams, its first tools may already run and finish.
                calls
                    .request(&model.response.calls)
                    .for_each(|call| at(span.start, Kind::Called(call)));
                at(end, Kind::Responded);
                let served =
                    model.response.results.iter().filter_map(|result| calls.replay(result, false));
                served.for_each(|call| at(end, Kind::Replayed(call)));
            }
        } else if let Some(tool) = span.tool() {
            let unasked = calls.all.len();
            let call = calls.run(span, tool);
            if call == unasked {
                at(span.start, Kind::Called(call));
            }
            if !span.is_waiting() {
                at(end, Kind::Ran(call));
            }
            call_ids.extend(calls.all[call].call.id.clone().map(|id| (position, id)));
        }
    }
    let calls = calls.all;
    moments.retain(|it| !matches!(it.kind, Kind::Replayed(call) if calls[call].run.is_some()));
    moments.sort_by_key(|moment| moment.time);
    (moments, calls)
}

/// When `span` ended, or the start of `next` if the two only seem to overlap.
fn end_before(span: &Span, next: &Span) -> Nanos {
    let are_tools = span.tool().is_some() && next.tool().is_some();
    let is_rounded =
        next.start.is_multiple_of(MILLISECOND) && span.end.saturating_sub(next.start) < MILLISECOND;
    // The AI SDK keeps a streamed response's span open until its tools have run.
    let waits = span.facts.library == Some(Library::AiSdk) && next.tool().is_some();
    if !are_tools && (is_rounded || waits) { span.end.min(next.start) } else { span.end }
}

fn add_timeline(
    moments: &[Moment],
    calls: &[KnownCall],
    is_completed: bool,
    builder: &mut ConversationBuilder,
) {
    let mut begun = vec![None; calls.len()];
    for &Moment { time, span, kind } in moments {
        builder.at(stamp(span, time));
        let duration_ms = milliseconds(span.start, span.end);
        match (kind, span.model()) {
            (Kind::Asked { is_retried }, Some(model)) => {
                model.offer.iter().for_each(|offer| builder.offer(&**offer));
                match is_retried {
                    true => builder.retry(span.error.clone()),
                    false => builder.request(model.name.clone()),
                }
                if let (None, Some(usage)) = (span.responded(), model.usage) {
                    builder.tokens(usage);
                }
            }
            (Kind::Responded, Some(model)) => {
                let step = builder.response(model.step());
                builder.set_duration(step, duration_ms);
            }
            (Kind::Called(at), _) => {
                let known = &calls[at];
                if !(is_completed && known.is_open() && &*known.call.name == OUTPUT_TOOL) {
                    begun[at] = Some(builder.at(stamp(span, span.end)).call(known.call.clone()));
                }
            }
            (Kind::Ran(at) | Kind::Replayed(at), _) => {
                let call = begun[at].expect("a call begins before the spans that answer it");
                let step = builder.answer(call, result(&calls[at]));
                builder.set_duration(step, duration_ms.filter(|_| matches!(kind, Kind::Ran(_))));
            }
            (Kind::Asked { .. } | Kind::Responded, None) => {}
        }
    }
}

fn result(known: &KnownCall) -> ToolStep {
    let failed = known.run.filter(|span| span.is_error);
    let recorded = known.run.and_then(|span| span.tool()?.result.as_ref());
    let replayed = recorded.or_else(|| known.result?.value()).cloned();
    let error = failed.and_then(|span| span.error.clone()).map(Value::from);
    // A failure keeps its fingerprint whether or not the log records are among the inputs.
    let prefers_error = recorded.is_none() && known.is_result_from_events;
    let result = if prefers_error { error.or(replayed) } else { replayed.or(error) };
    let is_error = known.run.map(|span| span.is_error).or_else(|| known.result?.is_error);
    ToolStep { result, ..ToolStep::default() }.with_error_flag(is_error)
}

fn stamp(span: &Span, time: Nanos) -> Stamp {
    Stamp::new(span.place.clone(), (time > 0).then_some(Time((time / 1_000_000) as i64)))
}

/// To the microsecond. `None` if the span has no times.
fn milliseconds(start: Nanos, end: Nanos) -> Option<f64> {
    (start > 0).then(|| (end.saturating_sub(start) / 1_000) as f64 / 1e3)
}
