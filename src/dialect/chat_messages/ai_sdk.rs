//! The parts of the AI SDK's model messages, and of the UI messages that `useChat` keeps.

use serde::Deserialize;

use super::fact::{Fact, peek};
use crate::dialect::content::Parts;
use crate::json::{Text, Value};
use crate::model::{Call, ToolStep};

/// A call, a result, or in a UI message, both.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolPart {
    tool_call_id: Text,
    tool_name: Option<Text>,
    state: Option<String>,
    input: Option<Value>,
    /// What the model wrote, if it was no valid input.
    raw_input: Option<Value>,
    output: Option<Value>,
    error_text: Option<Value>,
    approval: Option<Approval>,
    #[serde(default)]
    provider_executed: bool,
    /// The output is a report of progress.
    #[serde(default)]
    preliminary: bool,
    /// The rest are the names of version 4.
    args: Option<Value>,
    result: Option<Value>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ApprovalPart {
    approval_id: Text,
    tool_call_id: Option<Text>,
    #[serde(default)]
    approved: bool,
}

#[derive(Deserialize)]
struct Approval {
    reason: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    tool_invocation: ToolPart,
}

/// The `output` of a model message's result.
#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "kebab-case")]
enum Output {
    #[serde(alias = "json")]
    Text {
        value: Option<Value>,
    },
    #[serde(alias = "error-json")]
    ErrorText {
        value: Option<Value>,
    },
    Content {
        value: Parts,
    },
    ExecutionDenied {
        reason: Option<Value>,
    },
}

/// `reasoning` is read with the Responses API's item of that name.
pub(super) fn part(kind: &str, part: &Value) -> Option<Fact> {
    let tool_part = || part.parse::<ToolPart>();
    Some(match kind {
        "step-start" => Fact::NextResponse,
        "tool-call" if !has_state(part) => tool_part()?.take_call(),
        "tool-result" if !has_state(part) => tool_part()?.into_result(),
        "tool-approval-request" => {
            let ApprovalPart { approval_id, tool_call_id, .. } = part.parse()?;
            Fact::ApprovalAsked { approval: approval_id, call: tool_call_id? }
        }
        "tool-approval-response" => match part.parse()? {
            ApprovalPart { approved: true, .. } => Fact::NOTHING,
            ApprovalPart { approval_id, .. } => Fact::ApprovalRefused(approval_id),
        },
        "tool-invocation" if !has_state(part) => part.parse::<Invocation>()?.tool_invocation.into(),
        "dynamic-tool" => tool_part()?.into(),
        "source" | "source-url" | "source-document" | "reasoning-file" | "redacted-reasoning" => {
            Fact::NOTHING
        }
        _ if kind.starts_with("data-") => Fact::NOTHING,
        _ => {
            let tool_name = Some(kind.strip_prefix("tool-")?.into());
            ToolPart { tool_name, ..tool_part()? }.into()
        }
    })
}

/// It is the UI part of a tool that happens to be named `call`, say.
fn has_state(part: &Value) -> bool {
    peek(part).has("state")
}

impl ToolPart {
    fn answered(&self) -> Call {
        Call::new(self.tool_name.clone(), Some(self.tool_call_id.clone()), None)
    }

    fn take_call(&mut self) -> Fact {
        let args = self.input.take().or(self.args.take()).or(self.raw_input.take());
        let call = Call { args, ..self.answered() };
        if self.provider_executed { Fact::ServerCall(call) } else { Fact::Call(call) }
    }

    fn into_result(self) -> Fact {
        let call = self.answered();
        let (result, flag) = match self.output.as_ref().and_then(Value::parse) {
            Some(Output::Text { value }) => (value, Some(false)),
            Some(Output::ErrorText { value }) => (value, Some(true)),
            Some(Output::Content { value }) => (Some(value.into_result().into()), Some(false)),
            Some(Output::ExecutionDenied { reason }) => return Fact::refused(call, reason),
            None => (self.output.or(self.result), self.is_error),
        };
        ToolStep { call, result, ..ToolStep::default() }.with_error_flag(flag).into()
    }
}

/// Reads a UI part, whose state says how far the call has got.
impl From<ToolPart> for Fact {
    fn from(mut part: ToolPart) -> Self {
        let (call, answered) = (part.take_call(), part.answered());
        let step =
            |call, result, is_error| ToolStep { call, result, is_error, ..ToolStep::default() };
        let outcome = match part.state.as_deref().unwrap_or_default() {
            "output-available" | "result" if !part.preliminary => {
                step(answered, part.output.or(part.result), false).into()
            }
            "output-error" => step(answered, part.error_text, true).into(),
            "output-denied" => Self::refused(answered, part.approval.and_then(|it| it.reason)),
            "approval-requested" | "approval-responded" => Self::pause(),
            _ => return call,
        };
        Self::Several(vec![call, outcome])
    }
}
