//! One call of a model, whether a span or its log events tell of it.

use std::sync::Arc;

use super::history::History;
use super::message::{Message, Part, ToolResult};
use crate::json::Text;
use crate::model::{AssistantStep, Call, Usage};

const TOOL_STOPS: [&str; 5] =
    ["tool_call", "tool_calls", "tool-calls", "tool_use", "function_call"];

#[derive(Default)]
pub(super) struct Model {
    pub name: Option<String>,
    pub history: History,
    pub is_history_from_events: bool,
    pub offer: Option<Arc<[String]>>,
    pub response: Response,
    pub stop_reason: Option<Text>,
    pub usage: Option<Usage>,
}

#[derive(Default)]
pub(super) struct Response {
    pub detail: Detail,
    pub content: Text,
    reasoning: Option<Text>,
    pub calls: Vec<Call>,
    /// The results of the tools that the provider ran itself.
    pub results: Vec<ToolResult>,
}

/// How much the recording has of a response, from the least to the most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    /// The request was logged, and nothing shows that the call ever ended.
    Pending,
    #[default]
    Unrecorded,
    NoParts,
    /// There was text, and the recorder left it out.
    Outline,
    NoText,
    Text,
}

impl From<Message> for Response {
    fn from(message: Message) -> Self {
        let content = message.text();
        let detail = match content {
            Some(_) => Detail::Text,
            None if message.parts.is_empty() => Detail::NoParts,
            None if message.lacks_text() => Detail::Outline,
            None => Detail::NoText,
        };
        let (mut calls, mut results, mut thoughts) = (Vec::new(), Vec::new(), Vec::new());
        for part in message.parts {
            match part {
                Part::ToolCall(request) => calls.push(request.into_call()),
                Part::ToolCallResponse(result) => results.push(result),
                Part::Reasoning { content } => thoughts.extend(content),
                Part::Text { .. } | Part::Media | Part::Unknown(_) => {}
            }
        }
        let reasoning = Text::join_some(thoughts, "\n");
        Self { detail, content: content.unwrap_or_default(), reasoning, calls, results }
    }
}

impl Model {
    /// Adds what another account of the same call has, and this one lacks.
    pub(super) fn fill_from(&mut self, other: Self) {
        if !self.history.has_content && other.history.whole().is_some() {
            (self.history, self.is_history_from_events) = (other.history, true);
        }
        if other.response.detail > self.response.detail.max(Detail::Unrecorded) {
            self.response = other.response;
        }
        self.name = self.name.take().or(other.name);
        self.offer = self.offer.take().or(other.offer);
        self.stop_reason = self.stop_reason.take().or(other.stop_reason);
        self.usage = self.usage.or(other.usage);
    }

    pub(super) fn has_output(&self) -> bool {
        !self.response.content.is_empty() || !self.response.calls.is_empty()
    }

    /// `response.content` is what the model said, even if that is nothing. A response without text
    /// counts as empty only if the input shows that content is recorded.
    pub(super) fn is_response_recorded(&self) -> bool {
        match self.response.detail {
            Detail::Text => true,
            Detail::NoParts | Detail::NoText => self.history.has_content,
            Detail::Pending | Detail::Unrecorded | Detail::Outline => false,
        }
    }

    /// With content capture off, there are no calls, and only the stop reason shows this.
    pub(super) fn asks_for_tools(&self) -> bool {
        let Response { calls, results, .. } = &self.response;
        let stops_for_tools =
            self.stop_reason.as_deref().is_some_and(|it| TOOL_STOPS.contains(&it));
        calls.len() > results.len() || (calls.is_empty() && stops_for_tools)
    }

    /// A digest of the input and the response, which the conversation's next input begins with.
    pub(super) fn next_prefix(&self) -> Option<u64> {
        self.history.followed_by(&self.response.content, &self.response.calls)
    }

    pub(super) fn step(&self) -> AssistantStep {
        let are_calls_known = self.response.detail > Detail::NoParts || self.is_response_recorded();
        AssistantStep {
            content: self.response.content.clone(),
            stop_reason: self.stop_reason.clone(),
            reasoning: self.response.reasoning.clone(),
            model: self.name.clone(),
            usage: self.usage,
            tool_call_count: are_calls_known.then_some(self.response.calls.len().into()),
            ..AssistantStep::default()
        }
    }
}
