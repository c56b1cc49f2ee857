//! A whole response in the style of OpenAI's chat completions, as LiteLLM hands it to an agent.

use serde::Deserialize;

use super::content::{Content, Sorted};
use super::provider::{OpenAiUsage, ToolCall};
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
    pub usage: Option<OpenAiUsage>,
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
