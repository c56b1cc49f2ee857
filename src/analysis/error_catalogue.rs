//! The error codes, finish reasons and error texts that we know, and the category of each.

use crate::model::Category::{self, *};
use crate::model::ending_codes::{
    NOT_AUTHORIZED, REFUSED_BY_EVIDENCE, SCHEMA_BROKEN_BY_MIDDLEWARE, SCHEMA_UNMET,
};
use crate::model::{Basis, Termination};

/// Looks up a code that an agent's runtime records, such as `error_max_turns`.
pub(super) fn by_code(code: &str) -> Option<Termination> {
    let (category, basis) = match code {
        "error_max_turns" | "max_turns" | "max-iterations" => (RecursionLimit, Basis::Control),
        "error_max_budget_usd" | "cost-budget" => (Unknown, Basis::Control),
        "permission.halt" | "middleware.deny" => (ApprovalStop, Basis::Control),
        REFUSED_BY_EVIDENCE | SCHEMA_UNMET | SCHEMA_BROKEN_BY_MIDDLEWARE => {
            (Unknown, Basis::Control)
        }
        "acpx_handshake_timeout" | "AcpxHandshakeTimeoutError" => (Timeout, Basis::Error),
        "acpx_handshake_transport_lost"
        | "AcpxHandshakeTransportLostError"
        | "duplex_channel_lost" => (NetworkError, Basis::Error),
        "rate_limit" | "usage_limit_exceeded" | "QUOTA_EXCEEDED" | "MANAGED_SPEND_CAP" => {
            (RateLimited, Basis::Error)
        }
        "authentication_failed"
        | "UNAUTHORIZED"
        | "AUTH_REQUIRED"
        | "FORBIDDEN"
        | NOT_AUTHORIZED
        | "acpx_auth_required" => (AuthFailed, Basis::Error),
        _ => return None,
    };
    Some(Termination::new(category, basis).with_detail(code))
}

/// Looks up a model's finish reason. An ordinary one, such as `stop` or `tool_use`, gives `None`.
pub(super) fn by_finish_reason(reason: &str) -> Option<Termination> {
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
        | "image_recitation" => (ContentRefusal, Some("google")),
        "length" | "max_tokens" | "maxtokens" | "max_output_tokens" | "model_length"
        | "token_limit" => (OutputTruncated, None),
        "safety_blocked" => (ContentRefusal, None),
        "context_window_exceeded" | "model_context_window_exceeded" => (ContextOverflow, None),
        "malformed_function_call" => (EmptyResponse, Some("google")),
        "malformed_tool_call" => (EmptyResponse, None),
        "max_turn_requests" => (RecursionLimit, None),
        _ => return None,
    };
    Some(Termination {
        provider,
        ..Termination::new(category, Basis::FinishReason).with_detail(token)
    })
}

/// A way to recognise an error.
enum Sign {
    /// Its type has one of these names.
    Name(&'static [&'static str]),
    /// Its text, in lower case, contains one of these phrases.
    Text(&'static [&'static str]),
    /// Its HTTP status passes this test.
    Status(fn(u16) -> bool),
}

/// The first row that matches wins, so moving a row can change results.
#[rustfmt::skip]
const SIGNS: &[(Category, Sign)] = &[
    (ContextOverflow, Sign::Name(&["ContextOverflowError"])),
    (ContextOverflow, Sign::Text(&[
        "context_length_exceeded", "context length exceeded", "maximum context length",
        "exceeds the context window", "exceed the context window", "prompt is too long",
        "input tokens exceed the configured limit", "too many tokens", "request too large",
        "reduce the length of the messages", "exceeds the maximum number of tokens allowed",
        "input is too long for", "ran out of room",
    ])),
    (Cancelled, Sign::Name(&["AbortError", "ModelAbortError", "APIUserAbortError"])),
    (Suspended, Sign::Name(&["GraphInterrupt"])),
    (ToolError, Sign::Name(&["ToolException"])),
    (RecursionLimit, Sign::Name(&["GraphRecursionError"])),
    (RecursionLimit, Sign::Text(&["recursion limit"])),
    (Timeout, Sign::Name(&["TimeoutError", "APITimeoutError"])),
    (NetworkError, Sign::Name(&["APIConnectionError"])),
    (RateLimited, Sign::Status(|status| status == 429)),
    (AuthFailed, Sign::Status(|status| matches!(status, 401 | 403))),
    (Timeout, Sign::Status(|status| matches!(status, 408 | 504))),
    (ProviderError, Sign::Status(|status| status >= 500)),
    (RateLimited, Sign::Text(&[
        "rate limit", "rate_limit", "ratelimit", "too many requests", "quota exceeded",
        "resource_exhausted", "resource exhausted", "overloaded_error",
    ])),
    (AuthFailed, Sign::Text(&[
        "unauthorized", "unauthenticated", "invalid api key", "invalid_api_key",
        "incorrect api key", "api key not valid", "permission denied", "permission_denied",
        "authentication_error", "invalid_grant", "forbidden",
    ])),
    (Timeout, Sign::Text(&[
        "etimedout", "timed out", "timeout", "deadline exceeded", "deadline_exceeded",
    ])),
    (NetworkError, Sign::Text(&[
        "econnreset", "econnrefused", "enotfound", "epipe", "eai_again", "socket hang up",
        "fetch failed", "network error", "connection error", "terminated",
    ])),
    (ProviderError, Sign::Text(&[
        "internal error", "internal server error", "internal_server_error", "service unavailable",
        "bad gateway", "server_error", "overloaded", "try again later",
    ])),
    (InvalidRequest, Sign::Status(|status| status == 400)),
    (InvalidRequest, Sign::Text(&[
        "invalid_request_error", "invalid request", "bad request", "invalid argument",
        "invalid_argument",
    ])),
    (EmptyResponse, Sign::Text(&["model returned an empty response"])),
];

/// Classifies an error by its text and its recorded code or type. No match gives `Unknown`.
pub(super) fn by_error(message: &str, code: Option<&str>) -> Termination {
    // An error that was turned into a string starts with its type, as in "AbortError: ...".
    let prefix = message.split_once(": ").map(|(name, _)| name).filter(|name| is_error_name(name));
    let name = code.or(prefix).map(|name| name.rsplit('.').next().unwrap_or(name));
    let text = format!("{message}\n{}", code.unwrap_or_default()).to_lowercase();
    let status = code.and_then(leading_status).or_else(|| status_in(message));

    let matches = |sign: &Sign| match sign {
        Sign::Name(names) => name.is_some_and(|name| names.contains(&name)),
        Sign::Text(phrases) => phrases.iter().any(|phrase| text.contains(phrase)),
        Sign::Status(fits) => status.is_some_and(fits),
    };
    let row = SIGNS.iter().find(|(_, sign)| matches(sign));
    let detail = match row {
        Some((_, Sign::Status(_))) => status.map(|status| status.to_string()),
        None | Some((ContextOverflow | RecursionLimit, _) | (_, Sign::Name(_))) => {
            name.map(String::from)
        }
        Some(_) => None,
    };
    Termination { detail, ..Termination::new(row.map_or(Unknown, |row| row.0), Basis::Error) }
}

fn is_error_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphabetic())
        && ["Error", "Exception", "Interrupt"]
            .iter()
            .any(|end| word.len() > end.len() && word.ends_with(end))
}

/// Finds an HTTP error status at the start of the message, or after a lead-in such as `HTTP `.
fn status_in(message: &str) -> Option<u16> {
    let announced = |before: &str| {
        before.is_empty()
            || [": ", "HTTP ", "status ", "status code "].iter().any(|lead| before.ends_with(lead))
    };
    let mut starts = message.match_indices(['4', '5']).map(|(at, _)| message.split_at(at));
    starts.find_map(|(before, rest)| leading_status(rest).filter(|_| announced(before)))
}

/// The number from 400 to 599 that `text` starts with, unless it is part of a longer number or word.
fn leading_status(text: &str) -> Option<u16> {
    let (digits, rest) = text.split_at_checked(3)?;
    let goes_on = matches!(rest.as_bytes(), [b'.' | b',', b'0'..=b'9', ..])
        || rest.starts_with(|c: char| c.is_alphanumeric());
    digits.parse().ok().filter(|status| (400..600).contains(status) && !goes_on)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_fall_into_the_first_category_that_fits() {
        for (message, code, category, detail) in [
            ("400 the prompt is too long for this model", None, ContextOverflow, None),
            ("Error: 429 slow down", None, RateLimited, Some("429")),
            ("HTTP 529 overloaded_error", None, ProviderError, Some("529")),
            ("overloaded_error", None, RateLimited, None),
            ("failed with status code 403", None, AuthFailed, Some("403")),
            ("400 API key not valid", None, AuthFailed, None),
            ("stopped", Some("openai.APITimeoutError"), Timeout, Some("APITimeoutError")),
            ("AbortError: stopped", None, Cancelled, Some("AbortError")),
            ("TypeError: fetch failed", None, NetworkError, None),
            ("no reply", Some("503"), ProviderError, Some("503")),
            ("read 500 rows; total: 4290; took: 500.5", None, Unknown, None),
            ("The model returned an empty response", None, EmptyResponse, None),
        ] {
            let reason = by_error(message, code);
            assert_eq!(
                (reason.category, reason.detail.as_deref()),
                (category, detail),
                "{message}"
            );
        }
    }
}
