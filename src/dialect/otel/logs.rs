//! Gives spans the content that was sent as events, and stands in for spans that are missing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::event::{Event, Logged};
use super::history::{History, Repeats};
use super::message::Message;
use super::model::{Detail, Model};
use super::operation::{Facts, Operation};
use super::span::Span;

/// Adds the events of one span to what its attributes say.
pub(super) fn fill(facts: &mut Facts, events: impl IntoIterator<Item = Event>) {
    let (mut input, mut choice) = (Vec::new(), None);
    for event in events {
        match event {
            Event::Input(message) => input.push(Arc::unwrap_or_clone(message)),
            Event::Choice(message) => choice = choice.or(Some(message)),
            Event::Details(details) => facts.fill_from(*details),
            Event::Garbled => facts.is_garbled = true,
            Event::Unknown(kind) => facts.unknown_parts.push(kind),
            Event::Exception(_) | Event::Other => {}
        }
    }
    if !input.is_empty() || choice.is_some() {
        let model = Model {
            history: History::new(input),
            stop_reason: choice.as_ref().and_then(|it: &Message| it.finish_reason.clone()),
            response: choice.map(Into::into).unwrap_or_default(),
            ..Model::default()
        };
        facts.operation.fill_from(Operation::Model(model.into()));
    }
}

/// Joins `logs` to their spans. Returns a span for each model call that only the logs tell of.
pub(super) fn join(spans: &mut [Span], mut logs: Vec<Logged>) -> Vec<Span> {
    if logs.is_empty() {
        return Vec::new();
    }
    let positions: HashMap<_, _> =
        spans.iter().enumerate().map(|(at, span)| ((span.trace, span.id), at)).collect();
    let with_models: HashSet<_> =
        spans.iter().filter(|span| span.model().is_some()).map(|span| span.trace).collect();
    logs.sort_by_key(|it| (it.trace, it.span, it.time));
    let (mut stand_ins, mut repeats) = (Vec::new(), Repeats::default());
    let mut logs = logs.into_iter().peekable();
    while let Some(first) = logs.next() {
        let key = (first.trace, first.span);
        let mut own = vec![first];
        own.extend(std::iter::from_fn(|| logs.next_if(|it| (it.trace, it.span) == key)));
        let span = positions.get(&key).filter(|_| key.1.is_some()).map(|&at| &mut spans[at]);
        match span {
            // A library that makes no spans logs under whichever span the program has open.
            Some(span) if span.is_structure() && !with_models.contains(&span.trace) => {
                stand_ins.extend(calls(own).filter_map(|call| stand_in(call, Some(&*span))));
            }
            Some(span) => {
                add_to(span, own);
                repeats.share(&mut span.facts);
            }
            None => stand_ins.extend(calls(own).filter_map(|call| stand_in(call, None))),
        }
    }
    stand_ins
}

fn add_to(span: &mut Span, logs: Vec<Logged>) {
    let has_only_a_code = span.is_error && span.error == span.error_code;
    for log in logs.iter().filter(|_| has_only_a_code) {
        if let Event::Exception(thrown) = &log.event {
            span.error = thrown.message.clone().or(span.error.take());
            span.error_code = span.error_code.take().or_else(|| thrown.r#type.clone());
        }
    }
    fill(&mut span.facts, logs.into_iter().map(|it| it.event));
}

/// Cuts the records of one span into model calls: input that follows an ending opens the next.
fn calls(logs: Vec<Logged>) -> impl Iterator<Item = Vec<Logged>> {
    let mut calls: Vec<Vec<Logged>> = Vec::new();
    let mut has_ended = true;
    for log in logs {
        if calls.is_empty()
            || (has_ended && matches!(log.event, Event::Input(_) | Event::Details(_)))
        {
            calls.push(Vec::new());
            has_ended = false;
        }
        has_ended |= ends_call(&log.event);
        calls.last_mut().expect("one was just opened").push(log);
    }
    calls.into_iter()
}

fn ends_call(event: &Event) -> bool {
    match event {
        Event::Choice(_) => true,
        Event::Details(facts) => {
            facts.error_type.is_some()
                || matches!(&facts.operation, Operation::Model(model)
                    if model.response.detail > Detail::Unrecorded || model.stop_reason.is_some())
        }
        _ => false,
    }
}

/// `None` if the records are not those of a model call.
fn stand_in(logs: Vec<Logged>, parent: Option<&Span>) -> Option<Span> {
    let first = logs.iter().find(|it| match &it.event {
        Event::Details(facts) => matches!(facts.operation, Operation::Model(_)),
        event => matches!(event, Event::Input(_) | Event::Choice(_) | Event::Garbled),
    })?;
    let mut model = Model::default();
    if !logs.iter().any(|it| ends_call(&it.event)) {
        model.response.detail = Detail::Pending;
    }
    let error = logs.iter().find_map(|it| match &it.event {
        Event::Details(facts) => facts.error_type.clone(),
        _ => None,
    });
    let mut span = Span {
        trace: first.trace,
        id: None,
        parent: parent.and_then(|parent| parent.id),
        start: first.time,
        end: logs.last()?.time,
        facts: Facts { operation: Operation::Model(model.into()), ..Facts::default() },
        is_error: error.is_some(),
        is_paused: false,
        error_code: error.clone(),
        error,
        place: first.place.clone()?,
        origin: parent.map(|parent| parent.origin.clone()).unwrap_or_default(),
    };
    add_to(&mut span, logs);
    Some(span)
}
