//! What `analysis.json` adds to a turn of `conversation.json`.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::step::StepV1;
use super::usage::UsageV1;
use crate::json::{Text, Value};
use crate::model::{Call, Outcome, Phase, Status, Termination, Turn};
use crate::wire::fields::{LossyText, UtcTime, WriteOnly, flag, whole_milliseconds};
use crate::wire::termination::{self, TerminationV1};

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TurnV1<'a> {
    ok: WriteOnly<bool>,
    status: Status,
    phase: Option<Phase>,
    timed_out: WriteOnly<bool>,
    error: Option<LossyText<'a>>,
    raw_error: Option<LossyText<'a>>,
    error_code: Option<LossyText<'a>>,
    #[serialize_always]
    #[serde(serialize_with = "termination::serialize")]
    #[schemars(with = "Option<TerminationV1>")]
    termination_reason: Option<Cow<'a, Termination>>,
    /// Only where the turn is incomplete, and its format normally stops so.
    pub normal_end: Option<bool>,
    #[serde(default)]
    pub tools: Cow<'a, [String]>,
    pub unfinished_calls: Vec<CallV1<'a>>,
    /// How many calls the recording reports as denied, and has no step for.
    pub unlisted_denials: Option<u64>,
    /// Only where a model call began and was not answered.
    pub awaits_model: Option<bool>,
    /// The text of a response that never finished.
    pub partial_reply: Option<LossyText<'a>>,
    /// How many model calls were tried again.
    pub retries: Option<u64>,
    pub last_retry_error: Option<LossyText<'a>>,
    pub usage: Option<UsageV1>,
    #[serde(serialize_with = "whole_milliseconds")]
    #[schemars(with = "Option<u64>")]
    pub duration_ms: Option<f64>,
    pub start_time: Option<UtcTime>,
    pub end_time: Option<UtcTime>,
    /// Only where it differs from the conversation's.
    pub version: Option<Cow<'a, str>>,
    /// The parallel agent that began it.
    pub branch: Option<Cow<'a, str>>,
    /// The parallel agent that ended it.
    pub ending_branch: Option<Cow<'a, str>>,
    /// One for each step in `conversation.json`. Reports of version 0.1.0 have no such list.
    pub steps: Option<Vec<StepV1<'a>>>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallV1<'a> {
    name: LossyText<'a>,
    tool_call_id: Option<LossyText<'a>>,
    args: Option<Cow<'a, Value>>,
    pub start_time: Option<UtcTime>,
}

impl<'a> TurnV1<'a> {
    /// `usual_version` is the conversation's.
    pub(super) fn without_steps(turn: &'a Turn, usual_version: Option<&str>) -> Self {
        let outcome = &turn.outcome;
        let text = |text: &'a Option<Text>| text.as_ref().map(LossyText::from);
        Self {
            ok: (outcome.status == Status::Completed).into(),
            status: outcome.status,
            phase: outcome.phase,
            timed_out: (outcome.status == Status::TimedOut).into(),
            error: text(&outcome.error),
            raw_error: text(&outcome.raw_error),
            error_code: text(&outcome.error_code),
            termination_reason: outcome.termination.as_ref().map(Cow::Borrowed),
            normal_end: flag(outcome.status == Status::Incomplete && outcome.is_normal_end),
            tools: Cow::from(&turn.tools),
            unfinished_calls: turn.unfinished_calls_since().map(CallV1::from).collect(),
            unlisted_denials: Some(turn.unlisted_denials).filter(|&count| count > 0),
            awaits_model: flag(turn.open_requests > 0),
            partial_reply: text(&turn.partial_reply),
            retries: Some(turn.retries.count).filter(|&count| count > 0),
            last_retry_error: text(&turn.retries.last_error),
            usage: turn.usage.map(UsageV1::from),
            duration_ms: turn.duration_ms,
            start_time: turn.started_ms.and_then(UtcTime::new),
            end_time: turn.ended_ms.and_then(UtcTime::new),
            version: turn.version.as_deref().filter(|&it| Some(it) != usual_version).map(Cow::from),
            branch: turn.branch.as_deref().map(Cow::from),
            ending_branch: turn.ending_branch.as_deref().map(Cow::from),
            steps: Some(Vec::new()),
        }
    }

    pub(crate) fn outcome(&self) -> Outcome {
        Outcome {
            phase: self.phase,
            error: self.error.clone().map(Text::from),
            raw_error: self.raw_error.clone().map(Text::from),
            error_code: self.error_code.clone().map(Text::from),
            termination: self.termination_reason.as_deref().cloned(),
            is_termination_recorded: true,
            is_normal_end: self.normal_end == Some(true),
            ..self.status.into()
        }
    }
}

impl<'a> From<(&'a Call, Option<i64>)> for CallV1<'a> {
    fn from((call, started_ms): (&'a Call, Option<i64>)) -> Self {
        Self {
            name: LossyText::from(&call.name),
            tool_call_id: call.id.as_ref().map(LossyText::from),
            args: call.args.as_ref().map(Cow::Borrowed),
            start_time: started_ms.and_then(UtcTime::new),
        }
    }
}

impl From<CallV1<'_>> for Call {
    fn from(CallV1 { name, tool_call_id, args, .. }: CallV1) -> Self {
        Self {
            name: name.into(),
            id: tool_call_id.map(Text::from),
            args: args.map(Cow::into_owned),
        }
    }
}
