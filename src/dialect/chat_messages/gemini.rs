//! What Gemini's model says: content in a history, or a whole response.

use serde::Deserialize;

use super::fact::Fact;
use super::message::{self, Message, Role};
use super::openai::further_choice;
use crate::json::Text;
use crate::model::Usage;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response {
    #[serde(default)]
    candidates: Vec<Candidate>,
    #[serde(alias = "prompt_feedback")]
    prompt_feedback: Option<Feedback>,
    #[serde(alias = "model_version")]
    model_version: Option<String>,
    #[serde(alias = "usage_metadata")]
    usage_metadata: Option<Tokens>,
}

#[derive(Deserialize)]
struct Candidate {
    content: Option<message::Response>,
    #[serde(rename = "finishReason", alias = "finish_reason")]
    finish_reason: Option<Text>,
}

#[derive(Deserialize)]
struct Feedback {
    #[serde(rename = "blockReason", alias = "block_reason")]
    block_reason: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    #[serde(alias = "prompt_token_count")]
    prompt_token_count: Option<u64>,
    #[serde(alias = "candidates_token_count")]
    candidates_token_count: Option<u64>,
    #[serde(alias = "thoughts_token_count")]
    thoughts_token_count: Option<u64>,
    #[serde(alias = "cached_content_token_count")]
    cached_content_token_count: Option<u64>,
}

/// Gemini cuts text anywhere, so its parts are joined as they are.
pub(super) fn chunk(facts: Vec<Fact>) -> Message {
    Role::Chunk.says(facts.into_iter().map(Fact::into_fragment))
}

impl From<Response> for Message {
    fn from(response: Response) -> Self {
        let (mut candidates, mut facts) = (response.candidates.into_iter(), Vec::new());
        if let Some(Candidate { content, finish_reason }) = candidates.next() {
            facts = content.map(message::Response::into_facts).unwrap_or_default();
            facts.extend(finish_reason.map(Fact::StopReason));
        }
        facts.extend(candidates.map(|_| further_choice()));
        facts.push(Fact::all([
            response.prompt_feedback.map(|feedback| Fact::StopReason(feedback.block_reason)),
            response.model_version.map(Fact::Model),
            response.usage_metadata.map(Fact::usage),
        ]));
        chunk(facts)
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let written = [tokens.candidates_token_count, tokens.thoughts_token_count];
        let output = written.into_iter().flatten().reduce(u64::saturating_add);
        Self::of_tokens(tokens.prompt_token_count, output)
            .with_cache(tokens.cached_content_token_count, None)
    }
}
