//! The payloads of the events that are parsed, as far as they are needed.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::json::{self, Text, Value};
use crate::model::Count;

/// An error's text: a string, or in newer releases an object with a `message`.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub(super) struct ErrorText(pub Text);

impl From<Value> for ErrorText {
    fn from(error: Value) -> Self {
        #[derive(Deserialize)]
        struct Object {
            message: Text,
        }
        let message = || Some(error.parse::<Object>()?.message);
        Self(error.as_text().cloned().or_else(message).unwrap_or_else(|| error.as_str().into()))
    }
}

/// Declares payloads. Every field is optional, since a redaction policy may replace any of them.
macro_rules! payloads {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name { $($(#[$meta])* pub $field: Option<$type>),* }
    )*};
}

payloads! {
    TurnStarted { turn_index: Count, user_prompt: Text }
    TurnEnded {
        final_content: Text,
        total_input_tokens: u64,
        total_output_tokens: u64,
        duration_ms: f64,
        stopped_early: StoppedEarly,
        refused: IgnoredAny,
    }
    StoppedEarly { reason: Text }
    ModelAsked { model: String, tools: Vec<OfferedTool> }
    OfferedTool { name: String }
    ModelAnswered { content: Text, stop_reason: Text, tool_call_count: Count, usage: Tokens, duration_ms: f64 }
    Tokens { input: u64, output: u64, cache_read: u64, cache_write: u64 }
    ToolCalled {
        tool_call_id: Text,
        tool_name: Text,
        #[serde(default, deserialize_with = "json::present")] args: Value,
    }
    ToolReturned {
        tool_call_id: Text,
        error: bool,
        status: String,
        duration_ms: f64,
        not_executed: bool,
        #[serde(default, deserialize_with = "json::present")] result: Value,
        #[serde(default, deserialize_with = "json::present")] not_dispatched: Value,
    }
    Delta { content: Text }
    Cost { estimated_usd: f64 }
    Failed { error: ErrorText, stage: String }
    Retried { last_error: ErrorText, error_message: ErrorText }
    Halted { target: String, reason: String }
    PermissionChecked { result: String, tool_call_id: Text }
    CheckedIn { approved: bool, tool_call_id: Text }
    FailedFast { kind: String, error_message: ErrorText }
    Decided {
        at: String,
        phase: String,
        outcome: String,
        tool_call_id: Text,
        person_approved: bool,
        reason: Text,
        why: Text,
    }
    EvidenceChecked { action: String }
    ContractUnmet { error: ErrorText, fallback_configured: bool, broken_by: IgnoredAny }
    LimitHit { kind: String }
    Credential { service: String }
    Empty {}
    Entered { kind: String }
    Exited { kind: String, status: String }
}
