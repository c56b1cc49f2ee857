//! Eval cases, batch cells and turn results: what a run kept of each turn, without its model calls.

use std::collections::HashSet;

use serde::Deserialize;

use super::fields::{Loose, Named, each, names, recorded_reason, status_by_reason};
use super::notices;
use crate::build::{ConversationBuilder, Ending};
use crate::json::{self, Text, Value};
use crate::model::{AssistantStep, Call, Outcome, Phase, Status, ToolStep, Usage};
use crate::place::Place;

const RUN_FAILED: &str = "SUT run failed: ";

/// A case, a cell or a turn. They share their fields, as a single-shot case is its own turn.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::dialect) struct Entry {
    pub(super) id: Option<String>,
    pub(super) identity: Option<String>,
    pub(super) retries: Option<u64>,
    turns: Option<Vec<Entry>>,
    /// The cases that a repeated case stands for.
    runs: Option<Vec<Entry>>,
    /// Where it starts, if that is known apart from the case that holds it.
    #[serde(skip)]
    place: Option<Place>,
    ok: Option<bool>,
    sut_ok: Option<bool>,
    user: Option<Text>,
    answer: Option<Text>,
    error: Option<Text>,
    reasons: Loose<String>,
    #[serde(default, deserialize_with = "json::present")]
    termination_reason: Option<Value>,
    tokens_input: Option<u64>,
    tokens_output: Option<u64>,
    cost_usd: Option<f64>,
    duration_ms: Option<f64>,
    model: Option<String>,
    tools: Loose<Text>,
    tool_results: Loose<ToolResult>,
    advertised_tools: Option<Inventory>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    name: Text,
    content: Option<Value>,
    error_payload: Option<Value>,
    #[serde(default)]
    is_error: bool,
}

#[derive(Deserialize)]
struct Inventory {
    tools: Loose<Named>,
}

impl Entry {
    /// Puts back the turns or runs that were read apart from the rest.
    pub(super) fn with_streamed(mut self, entries: Vec<(Place, Self)>) -> Self {
        if let Some(list) = self.runs.as_mut().or(self.turns.as_mut()) {
            list.extend(entries.into_iter().map(|(at, entry)| Self { place: Some(at), ..entry }));
        }
        self
    }

    /// The turns of each conversation that this case or cell had.
    pub(super) fn into_conversations(mut self, place: &Place) -> Vec<Vec<(Place, Self)>> {
        let placed =
            |entry: Self, outer: &Place| (entry.place.as_ref().unwrap_or(outer).clone(), entry);
        let turns = |(place, mut run): (Place, Self)| match run.turns.take() {
            Some(turns) => turns.into_iter().map(|turn| placed(turn, &place)).collect(),
            None => vec![(place, run)],
        };
        let runs = self.runs.take().filter(|runs| !runs.is_empty()).unwrap_or_else(|| vec![self]);
        runs.into_iter().map(|run| turns(placed(run, place))).collect()
    }

    /// Whether the agent ran to its end. The eval's verdict is ignored, as a wrong answer is still
    /// an answer.
    fn is_ok(&self) -> bool {
        self.ok.or(self.sut_ok).unwrap_or(false)
    }

    fn outcome(&mut self, is_first: bool) -> Outcome {
        let recorded = recorded_reason(self.termination_reason.as_ref());
        let is_termination_recorded = recorded.is_some();
        let answer = self.answer.as_deref().filter(|_| self.is_ok());
        let termination = recorded.unwrap_or_else(|| notices::reason_in(answer?));
        let exception = answer.and_then(notices::tool_exception_in);
        let by_ok = if self.is_ok() { Status::Completed } else { Status::Failed };
        let status = termination.as_ref().and_then(status_by_reason).unwrap_or(by_ok);
        let never_started = is_first && !self.is_ok() && self.answer.is_none();
        let mut reasons = each(self.reasons.take());
        Outcome {
            phase: Some(if never_started { Phase::PrepareTurn } else { Phase::Turn }),
            error: (self.error.take().or(exception))
                .or_else(|| reasons.find_map(|it| it.strip_prefix(RUN_FAILED).map(Text::from))),
            is_termination_recorded,
            termination,
            ..status.into()
        }
    }

    fn add_to(mut self, builder: &mut ConversationBuilder) {
        let (is_ok, outcome) = (self.is_ok(), self.outcome(!builder.has_turns()));
        builder.prompt(self.user);
        if let Some(tools) = self.advertised_tools.and_then(|inventory| names(inventory.tools)) {
            builder.offer(tools);
        }
        if outcome.phase == Some(Phase::Turn) {
            builder.request(self.model);
        }
        // Only the distinct names of the calls are kept, so they cannot be paired with the results.
        let answered: Option<HashSet<_>> = (self.tool_results.as_ref())
            .map(|results| results.iter().flatten().map(|result| &result.name).collect());
        for name in each(self.tools) {
            match answered.as_ref().is_some_and(|answered| !answered.contains(&name)) {
                true => _ = builder.call(Call { name, ..Call::default() }),
                false => builder.tool_used(name),
            }
        }
        for ToolResult { name, content, error_payload, is_error } in each(self.tool_results) {
            let (call, result) = (Call { name, ..Call::default() }, content.or(error_payload));
            builder.result(ToolStep { call, result, is_error, ..ToolStep::default() });
        }
        let answer = self.answer.filter(|_| is_ok);
        if let Some(content) = answer.clone() {
            builder.response(AssistantStep { content, ..AssistantStep::default() });
        }
        let totals =
            Usage::of_tokens(self.tokens_input, self.tokens_output).with_cost(self.cost_usd);
        builder.end(Ending { outcome, answer, totals, duration_ms: self.duration_ms });
    }
}

/// Adds the turns up to the first that failed, and returns how many never ran.
pub(super) fn add_turns(
    mut turns: Vec<(Place, Entry)>,
    builder: &mut ConversationBuilder,
) -> usize {
    let scripted = turns.len();
    let ran = turns.iter().position(|(_, turn)| !turn.is_ok()).map_or(scripted, |at| at + 1);
    builder.meta.records = scripted as u64;
    turns.drain(..ran).for_each(|(place, turn)| turn.add_to(builder.at(place)));
    scripted - ran
}
