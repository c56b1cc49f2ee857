//! Objects of the providers' APIs, other than content, that several formats carry unchanged.

use serde::Deserialize;

pub(super) use super::chat_messages::message::ToolCall;
use crate::model::Usage;

/// A tool on offer. OpenAI puts its name one level down.
#[derive(Deserialize)]
pub(super) struct ToolDefinition {
    name: Option<String>,
    function: Option<Box<Self>>,
}

impl ToolDefinition {
    pub(super) fn into_name(self) -> Option<String> {
        self.name.or_else(|| self.function?.name)
    }

    pub(super) fn names(tools: Vec<Self>) -> impl Iterator<Item = String> {
        tools.into_iter().filter_map(Self::into_name)
    }
}

/// Anthropic's `usage`, whose input count leaves out the cache's reads and writes.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct AnthropicUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

impl From<AnthropicUsage> for Usage {
    fn from(tokens: AnthropicUsage) -> Self {
        Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens)
            .with_cache_apart()
    }
}
