//! The types of `conversation.json`, and their conversions from and to the model.
//!
//! Each list's type is a parameter. It is a `Vec` when read, and the model's own slice when written,
//! so that writing neither copies nor allocates.

use std::borrow::Cow;

use serde::Deserialize;

use crate::json::{self, Text, Value};
use crate::model::{AssistantStep, Call, Conversation, Count, Step, StepKind, ToolStep, Turn};

pub(crate) struct ConversationV1<'a, Turns = Vec<TurnV1<'a>>> {
    pub id: Cow<'a, str>,
    pub session_id: Option<Cow<'a, Text>>,
    pub turns: Turns,
}

#[derive(Deserialize)]
pub(crate) struct TurnV1<'a, Steps = Vec<StepV1<'a>>> {
    pub index: Option<Count>,
    pub steps: Steps,
    pub user: Option<Cow<'a, Text>>,
    /// Why the turn's start had to be inferred, if it had.
    pub derived: Option<Cow<'a, str>>,
    #[serde(rename = "final")]
    pub final_answer: Option<Cow<'a, Text>>,
}

#[derive(Deserialize)]
#[serde(rename = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(crate) enum StepV1<'a> {
    Assistant {
        content: Cow<'a, Text>,
        stop_reason: Option<Cow<'a, Text>>,
        tool_call_count: Option<Count>,
    },
    Tool {
        name: Cow<'a, Text>,
        tool_call_id: Option<Cow<'a, Text>>,
        #[serde(default, deserialize_with = "json::present")]
        args: Option<Cow<'a, Value>>,
        #[serde(default, deserialize_with = "json::present")]
        result: Option<Cow<'a, Value>>,
        #[serde(default)]
        error: bool,
        #[serde(default, deserialize_with = "json::present")]
        not_dispatched: Option<Cow<'a, Value>>,
    },
}

impl<'a> From<&'a Conversation> for ConversationV1<'a, &'a [Turn]> {
    fn from(conversation: &'a Conversation) -> Self {
        Self {
            id: Cow::from(&conversation.id),
            session_id: borrowed(&conversation.session_id),
            turns: &conversation.turns,
        }
    }
}

impl<'a> From<&'a Turn> for TurnV1<'a, &'a [Step]> {
    fn from(turn: &'a Turn) -> Self {
        Self {
            index: Some(turn.index),
            steps: &turn.steps,
            user: borrowed(&turn.user),
            derived: turn.is_derived.then_some(Cow::Borrowed("no-turn-markers")),
            final_answer: borrowed(&turn.final_answer),
        }
    }
}

impl<'a> From<&'a StepKind> for StepV1<'a> {
    fn from(step: &'a StepKind) -> Self {
        match step {
            StepKind::Assistant(response) => Self::Assistant {
                content: Cow::Borrowed(&response.content),
                stop_reason: borrowed(&response.stop_reason),
                tool_call_count: response.tool_call_count,
            },
            StepKind::Tool(tool) => Self::Tool {
                name: Cow::Borrowed(&tool.call.name),
                tool_call_id: borrowed(&tool.call.id),
                args: borrowed(&tool.call.args),
                result: borrowed(&tool.result),
                error: tool.is_error,
                not_dispatched: borrowed(&tool.not_dispatched),
            },
        }
    }
}

impl From<StepV1<'_>> for StepKind {
    fn from(step: StepV1) -> Self {
        match step {
            StepV1::Assistant { content, stop_reason, tool_call_count } => {
                Self::Assistant(Box::new(AssistantStep {
                    content: content.into_owned(),
                    stop_reason: owned(stop_reason),
                    tool_call_count,
                    ..AssistantStep::default()
                }))
            }
            StepV1::Tool { name, tool_call_id, args, result, error, not_dispatched } => {
                Self::Tool(Box::new(ToolStep {
                    call: Call {
                        name: name.into_owned(),
                        id: owned(tool_call_id),
                        args: owned(args),
                    },
                    result: owned(result),
                    is_error: error,
                    not_dispatched: owned(not_dispatched),
                    ..ToolStep::default()
                }))
            }
        }
    }
}

fn borrowed<T: Clone>(value: &Option<T>) -> Option<Cow<'_, T>> {
    value.as_ref().map(Cow::Borrowed)
}

fn owned<T: Clone>(value: Option<Cow<T>>) -> Option<T> {
    value.map(Cow::into_owned)
}
