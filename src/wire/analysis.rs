//! `analysis.json`. It has types of its own, so that a change to the model cannot change the file.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::analysis::ToolCoverage;
use crate::json::Value;
use crate::model::{
    Basis, Call, Category, Conversation, Finding, Known, Phase, Report, Severity, Side, Status,
    Termination, Turn, Usage, Verdict,
};

pub(crate) const ANALYSIS_FORMAT: &str = "turnscribe.analysis.v1";

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let analysis = AnalysisV1 {
        format: ANALYSIS_FORMAT,
        verdict: report.verdict(),
        cause: report.cause().map(FindingV1::from),
        conversations: report.conversations.iter().map(ConversationV1::from).collect(),
        findings: report.findings.iter().map(FindingV1::from).collect(),
    };
    super::write_json(&analysis, out)
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct AnalysisV1<'a> {
    format: &'static str,
    verdict: Verdict,
    cause: Option<FindingV1<'a>>,
    conversations: Vec<ConversationV1<'a>>,
    findings: Vec<FindingV1<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ConversationV1<'a> {
    id: &'a str,
    dialect: &'a str,
    source: String,
    parent: Option<&'a str>,
    models: &'a [String],
    advertised_tools: Option<&'a [String]>,
    tool_coverage: Option<ToolCoverage<'a>>,
    turns: Vec<TurnV1<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TurnV1<'a> {
    ok: bool,
    status: Status,
    phase: Option<Phase>,
    timed_out: bool,
    error: Option<&'a str>,
    raw_error: Option<&'a str>,
    error_code: Option<&'a str>,
    #[serialize_always]
    termination_reason: Option<TerminationV1<'a>>,
    tools: &'a [String],
    unfinished_calls: Vec<CallV1<'a>>,
    usage: Option<UsageV1>,
    duration_ms: Option<u64>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(crate) enum TerminationV1<'a> {
    Derived {
        category: Category,
        source: &'static str,
        retryable_as_is: bool,
        retryable_after_remedy: bool,
        remedy: Option<&'static str>,
        provider: Option<&'static str>,
        detail: Option<&'a str>,
    },
    Recorded(&'a Value),
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CallV1<'a> {
    name: &'a str,
    tool_call_id: Option<&'a str>,
    args: Option<&'a Value>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UsageV1 {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    /// Only where `inputTokens` leaves cached tokens out.
    total_input_tokens: Option<u64>,
    cost_usd: Option<f64>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct FindingV1<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    side: Side,
    advice: &'a str,
    fingerprint: &'a str,
    known: Option<&'a Known>,
    conversation: Option<&'a str>,
    turn: Option<usize>,
    step: Option<usize>,
    tool: Option<&'a str>,
    source: String,
}

impl<'a> From<&'a Conversation> for ConversationV1<'a> {
    fn from(conversation: &'a Conversation) -> Self {
        Self {
            id: &conversation.id,
            dialect: conversation.dialect,
            source: conversation.source.to_string(),
            parent: conversation.parent.as_deref(),
            models: &conversation.models,
            advertised_tools: conversation.advertised_tools.as_deref(),
            tool_coverage: ToolCoverage::of(conversation),
            turns: conversation.turns.iter().map(TurnV1::from).collect(),
        }
    }
}

impl<'a> From<&'a Turn> for TurnV1<'a> {
    fn from(turn: &'a Turn) -> Self {
        let outcome = &turn.outcome;
        Self {
            ok: outcome.status == Status::Completed,
            status: outcome.status,
            phase: outcome.phase,
            timed_out: outcome.status == Status::TimedOut,
            error: outcome.error.as_deref(),
            raw_error: outcome.raw_error.as_deref(),
            error_code: outcome.error_code.as_deref(),
            termination_reason: outcome.termination.as_ref().map(TerminationV1::from),
            tools: &turn.tools,
            unfinished_calls: turn.unfinished_calls.iter().map(CallV1::from).collect(),
            usage: turn.usage.map(UsageV1::from),
            duration_ms: turn.duration_ms.map(|duration| duration.round() as u64),
        }
    }
}

impl<'a> From<&'a Termination> for TerminationV1<'a> {
    fn from(Termination { category, detail, provider, basis }: &'a Termination) -> Self {
        Self::Derived {
            source: match basis {
                Basis::Recorded(recorded) => return Self::Recorded(recorded),
                Basis::FinishReason => "metadata",
                Basis::Error => "exception",
                Basis::Control => "control",
            },
            category: *category,
            retryable_as_is: category.is_retryable_as_is(),
            retryable_after_remedy: category.remedy().is_some(),
            remedy: category.remedy(),
            provider: *provider,
            detail: detail.as_deref(),
        }
    }
}

impl<'a> From<&'a Call> for CallV1<'a> {
    fn from(call: &'a Call) -> Self {
        Self { name: &call.name, tool_call_id: call.id.as_deref(), args: call.args.as_ref() }
    }
}

impl From<Usage> for UsageV1 {
    fn from(usage: Usage) -> Self {
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            total_input_tokens: usage.total_input_tokens().filter(|_| usage.uncounted_input > 0),
            cost_usd: usage.cost_usd,
        }
    }
}

impl<'a> From<&'a Finding> for FindingV1<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            rule: finding.rule,
            severity: finding.severity,
            message: &finding.message,
            side: finding.side,
            advice: finding.advice,
            fingerprint: &finding.fingerprint,
            known: finding.known.as_ref(),
            conversation: finding.conversation.as_deref(),
            turn: finding.turn,
            step: finding.step,
            tool: finding.tool.as_deref(),
            source: finding.source.to_string(),
        }
    }
}
