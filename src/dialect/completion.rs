//! A whole response in the style of OpenAI's chat completions, as LiteLLM hands it to an agent.

use serde::Deserialize;

use super::content::{Content, Sorted};
use super::provider::ToolCall;
use super::unknown_kinds::UnknownKinds;
use crate::build::Reply;
use crate::json::Text;
use crate::model::{Call, Usage};

#[derive(Default, Deserialize)]
pub(super) struct Completion {
    pub id: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub choices: Vec<Choice>,
    pub usage: Option<Tokens>,
}

#[derive(Deserialize)]
pub(super) struct Choice {
    pub finish_reason: Option<Text>,
    message: Option<Message>,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Option<Content>,
    reasoning_content: Option<Text>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
}

/// The input count includes the cached tokens.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_tokens_details: Option<InputDetails>,
    cache_creation_input_tokens: Option<u64>,
    /// The Responses API has these names for the first three.
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<InputDetails>,
}

#[derive(Clone, Copy, Deserialize)]
struct InputDetails {
    cached_tokens: Option<u64>,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let input = tokens.prompt_tokens.or(tokens.input_tokens);
        let details = tokens.prompt_tokens_details.or(tokens.input_tokens_details);
        Self::of_tokens(input, tokens.completion_tokens.or(tokens.output_tokens))
            .with_cache(details.and_then(|it| it.cached_tokens), tokens.cache_creation_input_tokens)
    }
}

impl Completion {
    /// The first choice. It has no id, as some gateways give every response the same one.
    pub(super) fn into_reply(self, unknown: &mut UnknownKinds) -> Reply {
        let choice = self.choices.into_iter().next();
        let (stop_reason, message) =
            choice.map(|it| (it.finish_reason, it.message)).unwrap_or_default();
        let Message { content, reasoning_content, tool_calls } = message.unwrap_or_default();
        let mut blocks = content.map(|it| Sorted::counting(it, unknown)).unwrap_or_default();
        blocks.thoughts.splice(..0, reasoning_content);
        blocks.calls.extend(tool_calls.into_iter().map(Call::from));
        let usage = self.usage.map(Usage::from);
        Reply { model: self.model, stop_reason, usage, ..blocks.into_reply() }
    }
}
