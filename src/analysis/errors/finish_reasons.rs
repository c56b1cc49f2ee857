//! The reasons that a model gives for ending a response.

use crate::model::Category::*;
use crate::model::{Basis, Termination};

/// Looks up a model's finish reason. An ordinary one, such as `stop` or `tool_use`, gives `None`.
pub(in crate::analysis) fn by_finish_reason(reason: &str) -> Option<Termination> {
    let token = reason.to_lowercase();
    let (category, provider) = match token.replace('-', "_").as_str() {
        "content_filter" => (ContentRefusal, Some("openai")),
        "refusal" => (ContentRefusal, Some("anthropic")),
        "guardrail_intervened" | "content_filtered" => (ContentRefusal, Some("bedrock")),
        "safety"
        | "recitation"
        | "language"
        | "blocklist"
        | "spii"
        | "prohibited_content"
        | "image_safety"
        | "image_prohibited_content"
        | "image_recitation"
        | "model_armor"
        | "jailbreak"
        | "escalation" => (ContentRefusal, Some("google")),
        "length" | "max_tokens" | "maxtokens" | "max_output_tokens" | "model_length"
        | "token_limit" => (OutputTruncated, None),
        "safety_blocked" => (ContentRefusal, None),
        "context_window_exceeded" | "model_context_window_exceeded" => (ContextOverflow, None),
        "malformed_function_call" | "malformed_response" => (EmptyResponse, Some("google")),
        "malformed_model_output" | "malformed_tool_use" => (EmptyResponse, Some("bedrock")),
        "malformed_tool_call" => (EmptyResponse, None),
        "max_turn_requests" => (RecursionLimit, None),
        "too_many_tool_calls" => (RecursionLimit, Some("google")),
        "unexpected_tool_call" => (Unknown, Some("google")),
        "server_timeout" => (Timeout, Some("anthropic")),
        "schema_enforcement_failed" => (Unknown, Some("anthropic")),
        _ => return None,
    };
    Some(Termination {
        provider,
        ..Termination::new(category, Basis::FinishReason).with_detail(token)
    })
}
