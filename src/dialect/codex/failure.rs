//! The error that ends a turn, in a rollout or in a stream.

use serde::Deserialize;

use crate::json::{Peek, Text, Value};
use crate::model::{Category, Outcome};

/// The provider's own word for why it stopped follows this.
const INCOMPLETE: &str = "Incomplete response returned, reason: ";

#[derive(Default, Deserialize)]
pub(super) struct Failure {
    pub message: Option<Text>,
    /// A code, or an object whose one key is the code.
    codex_error_info: Option<Value>,
}

impl Failure {
    pub(super) fn saying(message: Option<Text>) -> Self {
        Self { message, codex_error_info: None }
    }
}

/// An error of any other shape still fails its turn.
impl From<Value> for Failure {
    fn from(error: Value) -> Self {
        error.parse().unwrap_or_else(|| Self::saying(Some(error.as_str().into())))
    }
}

impl From<Failure> for Outcome {
    fn from(Failure { message, codex_error_info }: Failure) -> Self {
        let error_code = codex_error_info.and_then(|info| {
            let key = || Peek::new(info.as_str().as_bytes()).members().next().map(|(key, _)| key);
            info.as_text().cloned().or_else(|| Some(str::from_utf8(key()?).ok()?.into()))
        });
        let likely_category = error_code.as_deref().and_then(category_of);
        let stop_reason = message.as_deref().and_then(|text| {
            Some(text.split_once(INCOMPLETE)?.1.split_whitespace().next()?.into())
        });
        Self { likely_category, stop_reason, ..Self::failed(message, error_code) }
    }
}

fn category_of(code: &str) -> Option<Category> {
    Some(match code {
        "context_window_exceeded" => Category::ContextOverflow,
        "bad_request" | "invalid_prompt" | "model_not_found" => Category::InvalidRequest,
        "bio_policy" | "cyber_policy" | "misalignment_policy_violation" => Category::ContentRefusal,
        "policy_capacity_unavailable" => Category::ProviderError,
        "http_connection_failed"
        | "response_stream_connection_failed"
        | "response_stream_disconnected" => Category::NetworkError,
        _ => return None,
    })
}
