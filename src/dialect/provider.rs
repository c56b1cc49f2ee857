//! Objects of the providers' APIs, other than content, that several formats carry unchanged.

use serde::Deserialize;

use crate::json::{Text, Value};
use crate::model::{Call, Usage};

/// A tool on offer, or a group of them. OpenAI and Bedrock put the name one level down.
#[derive(Deserialize)]
pub(super) struct ToolDefinition {
    name: Option<String>,
    #[serde(alias = "custom", alias = "toolSpec", alias = "systemTool")]
    function: Option<Box<Self>>,
    /// The members of an OpenAI namespace, or of one of Gemini's tools.
    #[serde(alias = "functionDeclarations", alias = "function_declarations")]
    tools: Option<Vec<Self>>,
}

impl ToolDefinition {
    pub(super) fn into_name(self) -> Option<String> {
        self.name.or_else(|| self.function?.name)
    }

    pub(super) fn names(tools: Vec<Self>) -> impl Iterator<Item = String> {
        let members = |mut tool: Self| {
            let members = tool.tools.take();
            members.is_none().then_some(tool).into_iter().chain(members.into_iter().flatten())
        };
        tools.into_iter().flat_map(members).filter_map(Self::into_name)
    }
}

/// One of the `tool_calls` of an OpenAI message.
#[derive(Deserialize)]
pub(super) struct ToolCall {
    pub id: Option<Text>,
    pub function: Option<Function>,
    /// A custom tool takes free text.
    custom: Option<Function>,
    /// LangChain and others have no level below the call.
    name: Option<Text>,
    #[serde(alias = "args")]
    arguments: Option<Value>,
}

#[derive(Default, Deserialize)]
pub(super) struct Function {
    name: Option<Text>,
    /// As a rule, a string of JSON.
    arguments: Option<Value>,
    input: Option<Value>,
}

impl From<Function> for Call {
    fn from(Function { name, arguments, input }: Function) -> Self {
        Self::new(name, None, arguments.map(Value::decoded).or(input))
    }
}

impl From<ToolCall> for Call {
    fn from(ToolCall { id, function, custom, name, arguments }: ToolCall) -> Self {
        let function = function.or(custom).unwrap_or(Function { name, arguments, input: None });
        Self { id: id.filter(|id| !id.is_empty()), ..function.into() }
    }
}

/// Anthropic's `usage`, whose input count leaves out the cache's reads and writes.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct AnthropicUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
}

#[derive(Clone, Copy, Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

impl From<AnthropicUsage> for Usage {
    fn from(tokens: AnthropicUsage) -> Self {
        let usage = Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens)
            .with_cache_apart();
        let for_an_hour = tokens.cache_creation.and_then(|it| it.ephemeral_1h_input_tokens);
        Self { hour_cache_write_tokens: for_an_hour.filter(|&count| count > 0), ..usage }
    }
}

/// The `usage_metadata` of a LangChain message.
#[derive(Deserialize)]
pub(super) struct LangChainUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_token_details: Option<CachedTokens>,
}

#[derive(Default, Deserialize)]
struct CachedTokens {
    cache_read: Option<u64>,
    cache_creation: Option<u64>,
}

/// The `response_metadata` of a LangChain message. Each provider has its own spelling.
#[derive(Default, Deserialize)]
pub(super) struct LangChainMetadata {
    finish_reason: Option<Text>,
    stop_reason: Option<Text>,
    done_reason: Option<Text>,
    #[serde(rename = "finishReason")]
    finish_reason_camel: Option<Text>,
    #[serde(rename = "stopReason")]
    stop_reason_camel: Option<Text>,
    model_name: Option<String>,
    model: Option<String>,
}

impl From<LangChainUsage> for Usage {
    fn from(tokens: LangChainUsage) -> Self {
        let cached = tokens.input_token_details.unwrap_or_default();
        Self::of_tokens(tokens.input_tokens, tokens.output_tokens)
            .with_cache(cached.cache_read, cached.cache_creation)
    }
}

impl LangChainMetadata {
    pub(super) fn into_model_and_stop(self) -> (Option<String>, Option<Text>) {
        let stop_reason = (self.finish_reason.or(self.finish_reason_camel))
            .or(self.stop_reason.or(self.stop_reason_camel))
            .or(self.done_reason);
        (self.model_name.or(self.model), stop_reason)
    }
}

/// The input count includes the cached tokens.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct OpenAiUsage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_tokens_details: Option<OpenAiCache>,
    /// The Responses API has these names for the first three.
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<OpenAiCache>,
    /// LiteLLM passes this on from Anthropic.
    cache_creation_input_tokens: Option<u64>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct OpenAiCache {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl From<OpenAiUsage> for Usage {
    fn from(usage: OpenAiUsage) -> Self {
        let input = usage.prompt_tokens.or(usage.input_tokens);
        let cache = usage.prompt_tokens_details.or(usage.input_tokens_details).unwrap_or_default();
        let written = usage.cache_creation_input_tokens.or(cache.cache_write_tokens);
        Self::of_tokens(input, usage.completion_tokens.or(usage.output_tokens))
            .with_cache(cache.cached_tokens, written)
    }
}
