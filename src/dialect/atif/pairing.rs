//! Matches the results of one step to its calls.

use std::collections::{HashMap, VecDeque};

use super::step::{Observed, ToolCall};
use crate::json::{Text, Value};
use crate::model::{Call, ToolStep};

/// The tool step that keeps output which belongs to no call.
const OBSERVATION: &str = "observation";

pub(super) struct Paired {
    pub calls: Vec<Call>,
    /// In the order of the results.
    pub steps: Vec<ToolStep>,
    pub has_unanswered: bool,
}

/// All the results for one call, or a result for none.
#[derive(Default)]
struct Answer {
    call: Option<usize>,
    texts: Vec<Text>,
    is_error: bool,
}

pub(super) fn pair(calls: Vec<ToolCall>, results: Vec<Observed>) -> Paired {
    let mut calls: Vec<_> = calls.into_iter().map(Call::from).collect();
    let mut by_id: HashMap<Text, VecDeque<usize>> = HashMap::new();
    for (at, call) in calls.iter_mut().enumerate() {
        let Some(id) = call.id.clone() else { continue };
        let sharers = by_id.entry(id).or_default();
        // Two open calls with one id would be taken for one.
        call.id.take_if(|_| !sharers.is_empty());
        sharers.push_back(at);
    }
    let owners = owners(calls.len(), &results, by_id);

    let (mut answers, mut positions) = (Vec::<Answer>::new(), HashMap::new());
    let mut results = results.into_iter();
    for call in owners {
        let next = answers.len();
        let at = call.map_or(next, |call| *positions.entry(call).or_insert(next));
        if at == next {
            answers.push(Answer { call, ..Answer::default() });
        }
        if let Some(result) = results.next() {
            answers[at].is_error |= result.is_error();
            answers[at].texts.extend(result.into_text());
        }
    }

    answers.retain(|answer| answer.call.is_some() || answer.is_error || !answer.texts.is_empty());
    let step = |Answer { call, texts, is_error }| {
        let named = |at: usize| (calls[at].name.clone(), calls[at].id.clone());
        let (name, id) = call.map_or_else(|| (OBSERVATION.into(), None), named);
        let result = (!texts.is_empty()).then(|| Value::from(Text::join(texts, "\n")));
        ToolStep { call: Call { name, id, args: None }, result, is_error, ..ToolStep::default() }
    };
    let steps = answers.into_iter().map(step).collect();
    Paired { has_unanswered: positions.len() < calls.len(), calls, steps }
}

/// The call that each result belongs to, and then the calls that share another's result.
fn owners(
    calls: usize,
    results: &[Observed],
    mut by_id: HashMap<Text, VecDeque<usize>>,
) -> Vec<Option<usize>> {
    let mut is_answered = vec![false; calls];
    let mut named = |result: &Observed| {
        let sharers = by_id.get_mut(result.source_call_id.as_ref()?)?;
        let call = if sharers.len() > 1 { sharers.pop_front()? } else { *sharers.front()? };
        is_answered[call] = true;
        Some(call)
    };
    let mut owners: Vec<_> = results.iter().map(&mut named).collect();

    let mut unanswered = (0..calls).filter(|&call| !is_answered[call]);
    let mut last = None;
    for (owner, result) in owners.iter_mut().zip(results) {
        if result.source_call_id.as_deref().is_none_or(str::is_empty) {
            last = unanswered.next().or(last);
            *owner = last;
        }
    }
    // A batch of commands is answered by one terminal screen.
    if last.is_some() {
        owners.extend(unanswered.map(Some));
    }
    owners
}

impl From<ToolCall> for Call {
    fn from(call: ToolCall) -> Self {
        Self {
            name: call.function_name.unwrap_or_else(|| "unknown".into()),
            id: call.tool_call_id.filter(|id| !id.is_empty()),
            args: call.arguments,
        }
    }
}
