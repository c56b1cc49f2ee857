//! `analysis.json`: how each turn ended, and the findings.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::fields::{LossyText, WriteOnly};
use super::serde_io::{read_item, write_json};
use super::termination::{self, TerminationV1};
use crate::analysis::ToolCoverage;
use crate::frame::Source;
use crate::json::{Text, Value};
use crate::model::{
    Call, Conversation, Finding, Known, Outcome, Phase, Report, RuleId, Severity, Side, Status,
    Termination, Turn, Usage, Verdict,
};

pub(crate) const ANALYSIS_FORMAT: &str = "turnscribe.analysis.v1";

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let analysis = AnalysisV1 {
        format: ANALYSIS_FORMAT.into(),
        verdict: report.verdict().into(),
        cause: report.cause().map(FindingV1::from).into(),
        conversations: report.conversations.iter().map(ConversationV1::from).collect(),
        findings: report.findings.iter().map(FindingV1::from).collect(),
    };
    write_json(&analysis, out)
}

/// Reads item by item, so that a damaged file keeps its whole conversations and findings.
pub(crate) fn read(source: &mut Source) -> AnalysisV1<'static> {
    let mut analysis = AnalysisV1::default();
    while source.next_document() {
        source.members(|source, key| match key {
            "conversations" => analysis.conversations = source.map_items(read_item),
            "findings" => analysis.findings = source.map_items(read_item),
            _ => {}
        });
    }
    analysis
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct AnalysisV1<'a> {
    format: WriteOnly<&'static str>,
    verdict: WriteOnly<Verdict>,
    cause: WriteOnly<Option<FindingV1<'a>>>,
    pub conversations: Vec<ConversationV1<'a>>,
    findings: Vec<FindingV1<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConversationV1<'a> {
    pub id: Cow<'a, str>,
    dialect: WriteOnly<&'a str>,
    source: WriteOnly<String>,
    pub parent: Option<Cow<'a, str>>,
    pub models: Cow<'a, [String]>,
    pub advertised_tools: Option<Cow<'a, [String]>>,
    tool_coverage: Option<WriteOnly<ToolCoverage<'a>>>,
    pub turns: Vec<TurnV1<'a>>,
}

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
    tools: WriteOnly<&'a [String]>,
    unfinished_calls: Vec<CallV1<'a>>,
    usage: Option<UsageV1>,
    #[serde(serialize_with = "whole_milliseconds")]
    #[schemars(with = "Option<u64>")]
    duration_ms: Option<f64>,
}

fn whole_milliseconds<S: Serializer>(duration: &Option<f64>, out: S) -> Result<S::Ok, S::Error> {
    duration.map(|duration| duration.round() as u64).serialize(out)
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CallV1<'a> {
    name: LossyText<'a>,
    tool_call_id: Option<LossyText<'a>>,
    args: Option<Cow<'a, Value>>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UsageV1 {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    /// Only where the model wrote more than the recording counts.
    output_tokens_is_lower_bound: Option<bool>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    /// Only where `inputTokens` leaves cached tokens out.
    total_input_tokens: Option<u64>,
    cost_usd: Option<f64>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
struct FindingV1<'a> {
    rule: Cow<'a, str>,
    // A word, so that a severity from a later release does not cost the finding.
    #[schemars(with = "Severity")]
    severity: Cow<'a, str>,
    message: Cow<'a, str>,
    side: WriteOnly<Side>,
    advice: WriteOnly<&'a str>,
    fingerprint: WriteOnly<&'a str>,
    known: Option<WriteOnly<&'a Known>>,
    conversation: Option<Cow<'a, str>>,
    turn: Option<usize>,
    step: Option<WriteOnly<usize>>,
    tool: Option<WriteOnly<&'a str>>,
    source: WriteOnly<String>,
}

impl AnalysisV1<'_> {
    /// The turns, by conversation id and position, that stop where their format normally does not.
    pub(crate) fn cut_off_turns(&self) -> HashSet<(Option<&str>, Option<usize>)> {
        (self.findings.iter())
            .filter(|it| {
                it.rule == RuleId::CutOff.as_str() && it.severity != Severity::Info.as_str()
            })
            .map(|it| (it.conversation.as_deref(), it.turn))
            .collect()
    }

    /// The failures outside any turn. This format has their errors only inside findings' messages.
    pub(crate) fn run_failures(&self) -> impl Iterator<Item = Outcome> {
        self.findings.iter().filter(|finding| finding.rule == RuleId::RunFailed.as_str()).map(
            |finding| {
                let error = Finding::quoted_in(&finding.message).map(Text::from);
                Outcome { error, ..Status::Failed.into() }
            },
        )
    }
}

impl<'a> From<&'a Conversation> for ConversationV1<'a> {
    fn from(conversation: &'a Conversation) -> Self {
        Self {
            id: Cow::from(&conversation.id),
            dialect: conversation.dialect.into(),
            source: conversation.source.to_string().into(),
            parent: conversation.parent.as_ref().map(Cow::from),
            models: Cow::from(&conversation.models),
            advertised_tools: conversation.advertised_tools.as_ref().map(Cow::from),
            tool_coverage: ToolCoverage::of(conversation).map(WriteOnly::from),
            turns: conversation.turns.iter().map(TurnV1::from).collect(),
        }
    }
}

impl<'a> From<&'a Turn> for TurnV1<'a> {
    fn from(turn: &'a Turn) -> Self {
        let outcome = &turn.outcome;
        Self {
            ok: (outcome.status == Status::Completed).into(),
            status: outcome.status,
            phase: outcome.phase,
            timed_out: (outcome.status == Status::TimedOut).into(),
            error: outcome.error.as_ref().map(LossyText::from),
            raw_error: outcome.raw_error.as_ref().map(LossyText::from),
            error_code: outcome.error_code.as_ref().map(LossyText::from),
            termination_reason: outcome.termination.as_ref().map(Cow::Borrowed),
            tools: turn.tools.as_slice().into(),
            unfinished_calls: turn.unfinished_calls.iter().map(CallV1::from).collect(),
            usage: turn.usage.map(UsageV1::from),
            duration_ms: turn.duration_ms,
        }
    }
}

/// What `analysis.json` adds to a turn of `conversation.json`, in the model's types.
pub(crate) struct TurnEnding {
    pub outcome: Outcome,
    pub unfinished_calls: Vec<Call>,
    pub usage: Option<Usage>,
    pub duration_ms: Option<f64>,
}

impl From<TurnV1<'_>> for TurnEnding {
    fn from(turn: TurnV1) -> Self {
        Self {
            outcome: Outcome {
                phase: turn.phase,
                error: turn.error.map(Text::from),
                raw_error: turn.raw_error.map(Text::from),
                error_code: turn.error_code.map(Text::from),
                termination: turn.termination_reason.map(Cow::into_owned),
                is_termination_recorded: true,
                ..turn.status.into()
            },
            unfinished_calls: turn.unfinished_calls.into_iter().map(Call::from).collect(),
            usage: turn.usage.map(Usage::from),
            duration_ms: turn.duration_ms,
        }
    }
}

impl<'a> From<&'a Call> for CallV1<'a> {
    fn from(call: &'a Call) -> Self {
        Self {
            name: LossyText::from(&call.name),
            tool_call_id: call.id.as_ref().map(LossyText::from),
            args: call.args.as_ref().map(Cow::Borrowed),
        }
    }
}

impl From<CallV1<'_>> for Call {
    fn from(CallV1 { name, tool_call_id, args }: CallV1) -> Self {
        Self {
            name: name.into(),
            id: tool_call_id.map(Text::from),
            args: args.map(Cow::into_owned),
        }
    }
}

impl From<Usage> for UsageV1 {
    fn from(usage: Usage) -> Self {
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            output_tokens_is_lower_bound: usage.is_output_lower_bound.then_some(true),
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            total_input_tokens: usage.total_input_tokens().filter(|_| usage.uncounted_input > 0),
            cost_usd: usage.cost_usd,
        }
    }
}

impl From<UsageV1> for Usage {
    fn from(usage: UsageV1) -> Self {
        let total = usage.total_input_tokens.unwrap_or(0);
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            is_output_lower_bound: usage.output_tokens_is_lower_bound == Some(true),
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            cost_usd: usage.cost_usd,
            uncounted_input: total.saturating_sub(usage.input_tokens.unwrap_or(0)),
        }
    }
}

impl<'a> From<&'a Finding> for FindingV1<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            rule: finding.rule.into(),
            severity: finding.severity.as_str().into(),
            message: Cow::from(&finding.message),
            side: finding.side.into(),
            advice: finding.advice.into(),
            fingerprint: finding.fingerprint.as_str().into(),
            known: finding.known.as_ref().map(WriteOnly::from),
            conversation: finding.conversation.as_ref().map(Cow::from),
            turn: finding.turn,
            step: finding.step.map(WriteOnly::from),
            tool: finding.tool.as_deref().map(WriteOnly::from),
            source: finding.source.to_string().into(),
        }
    }
}
