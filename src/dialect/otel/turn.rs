//! Tells a turn's spans as events, in the order in which things happened.

use std::collections::{HashMap, VecDeque};

use super::calls::{Entry, Ledger};
use super::ending::{self, OUTPUT_TOOL};
use super::group::Turn;
use super::span::{Nanos, Span};
use crate::json::{Text, Value};
use crate::model::{Event, EventKind, Status, ToolStep, TurnStart};

/// Something that a span shows to have happened.
struct Moment<'a> {
    time: Nanos,
    span: &'a Span,
    what: What,
}

/// A number is the position of an entry in the [`Ledger`].
#[derive(Clone, Copy)]
enum What {
    Asked { is_retried: bool },
    Responded,
    Called(usize),
    Ran(usize),
    Replayed(usize),
}

/// Appends the turn's events, and notes in `call_ids` which call each tool span ran.
pub(super) fn tell(turn: &Turn, events: &mut Vec<Event>, call_ids: &mut HashMap<usize, Text>) {
    let Some(first) = turn.all_spans().next() else { return };
    let agent = turn.agent.and_then(Span::agent);
    let prompt = turn.models().next().and_then(|(_, model)| model.history.prompt.as_deref());
    let user = prompt.or_else(|| agent?.prompt.as_ref()).cloned();
    let start = TurnStart { user, is_derived: agent.is_none(), index: None };
    events.push(event(EventKind::TurnStart(start), first, first.start));
    if let Some(offer) = agent.and_then(|agent| agent.offer.as_ref()) {
        events.push(event(EventKind::Offer(offer.to_vec()), first, first.start));
    }

    let (moments, calls) = timeline(turn, call_ids);
    let end = ending::end(turn, &calls);
    tell_moments(&moments, &calls, end.outcome.status == Status::Completed, events);

    let last = turn.agent.or_else(|| turn.all_spans().max_by_key(|span| span.end)).unwrap_or(first);
    let duration_ms = milliseconds(first.start, last.end);
    events.push(Event { duration_ms, ..event(end.into(), last, last.end) });
}

fn timeline<'a>(
    turn: &Turn<'a>,
    call_ids: &mut HashMap<usize, Text>,
) -> (Vec<Moment<'a>>, Vec<Entry<'a>>) {
    let last_model = turn.spans.iter().rfind(|(_, span)| span.model().is_some()).map(|it| it.0);
    let (mut moments, mut ledger) = (Vec::new(), Ledger::default());
    for &(position, span) in &turn.spans {
        let mut at = |time, what| moments.push(Moment { time, span, what });
        if let Some(model) = span.model() {
            let replayed = model.history.answers.iter().filter_map(|answer| ledger.answer(answer));
            replayed.for_each(|entry| at(span.start, What::Replayed(entry)));
            let has_responded = span.responded().is_some();
            let is_retried = !has_responded && Some(position) != last_model;
            at(span.start, What::Asked { is_retried });
            if has_responded {
                // While a response streams, its first tools may already run and finish.
                ledger.request(&model.calls).for_each(|entry| at(span.start, What::Called(entry)));
                at(span.end, What::Responded);
                let served = model.answers.iter().filter_map(|answer| ledger.answer(answer));
                served.for_each(|entry| at(span.end, What::Replayed(entry)));
            }
        } else if let Some(tool) = span.tool() {
            let unasked = ledger.entries.len();
            let entry = ledger.run(span, tool);
            if entry == unasked {
                at(span.start, What::Called(entry));
            }
            if !tool.is_deferred {
                at(span.end, What::Ran(entry));
            }
            call_ids.extend(ledger.entries[entry].call.id.clone().map(|id| (position, id)));
        }
    }
    let calls = ledger.entries;
    moments.retain(|it| !matches!(it.what, What::Replayed(entry) if calls[entry].run.is_some()));
    moments.sort_by_key(|moment| moment.time);
    (moments, calls)
}

fn tell_moments(moments: &[Moment], calls: &[Entry], is_completed: bool, events: &mut Vec<Event>) {
    let mut without_id = in_order_of_results(moments, calls);
    let mut offered = None;
    for &Moment { time, span, what } in moments {
        let mut push = |kind, time, duration_ms| {
            events.push(Event { duration_ms, ..event(kind, span, time) });
        };
        let duration_ms = milliseconds(span.start, span.end);
        match (what, span.model()) {
            (What::Asked { is_retried }, Some(model)) => {
                if let Some(offer) = model.offer.as_ref().filter(|&it| Some(it) != offered) {
                    push(EventKind::Offer(offer.to_vec()), time, None);
                    offered = Some(offer);
                }
                let asked = match is_retried {
                    true => EventKind::Retry(span.error.clone()),
                    false => EventKind::Request { model: model.response.model.clone() },
                };
                push(asked, time, None);
                if let (None, Some(usage)) = (span.responded(), model.response.usage) {
                    push(EventKind::from(usage), time, None);
                }
            }
            (What::Responded, Some(model)) => {
                push(EventKind::from(model.response.clone()), time, duration_ms);
            }
            (What::Called(entry), _) => {
                let call = &calls[entry].call;
                let queue = without_id.get_mut(&call.name).filter(|_| call.id.is_none());
                let entry = &calls[queue.and_then(VecDeque::pop_front).unwrap_or(entry)];
                if !(is_completed && entry.is_open() && &*call.name == OUTPUT_TOOL) {
                    push(EventKind::from(entry.call.clone()), span.end, None);
                }
            }
            (What::Ran(entry), _) => push(result(&calls[entry]), time, duration_ms),
            (What::Replayed(entry), _) => push(result(&calls[entry]), time, None),
            (What::Asked { .. } | What::Responded, None) => {}
        }
    }
}

/// The calls without an id, by tool. The walk pairs those with results first come, first served,
/// so they are told in the order in which they finished, and the unfinished ones last.
fn in_order_of_results<'a>(
    moments: &[Moment],
    calls: &'a [Entry],
) -> HashMap<&'a Text, VecDeque<usize>> {
    let finished = moments.iter().filter_map(|moment| match moment.what {
        What::Ran(entry) | What::Replayed(entry) => Some(entry),
        _ => None,
    });
    let unfinished = (0..calls.len()).filter(|&entry| calls[entry].is_open());
    let mut queues = HashMap::<_, VecDeque<_>>::new();
    for entry in finished.chain(unfinished).filter(|&entry| calls[entry].call.id.is_none()) {
        queues.entry(&calls[entry].call.name).or_default().push_back(entry);
    }
    queues
}

fn result(entry: &Entry) -> EventKind {
    let failed = entry.run.filter(|span| span.is_error);
    let recorded = entry.run.and_then(|span| span.tool()?.result.as_ref());
    let result = recorded.or_else(|| entry.answer?.value()).cloned();
    EventKind::from(ToolStep {
        call: entry.call.clone(),
        result: result.or_else(|| failed?.error.clone().map(Value::from)),
        is_error: failed.is_some(),
        ..ToolStep::default()
    })
}

fn event(kind: EventKind, span: &Span, time: Nanos) -> Event {
    let time_ms = (time > 0).then_some((time / 1_000_000) as i64);
    Event { time_ms, ..Event::new(kind, span.place.clone()) }
}

/// To the microsecond. `None` if the span has no times.
fn milliseconds(start: Nanos, end: Nanos) -> Option<f64> {
    (start > 0).then(|| (end.saturating_sub(start) / 1_000) as f64 / 1e3)
}
