//! A sample's messages, and the prompt, response or result that each one is.

use serde::Deserialize;

use super::attachments::Attachments;
use crate::build::Reply;
use crate::dialect::content::paragraphs;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::json::{Text, TextOr, Value};
use crate::model::{Call, ToolFault, ToolStep};

#[derive(Deserialize)]
#[serde(rename = "role", rename_all = "snake_case")]
pub(super) enum Message {
    System,
    User(Body),
    Assistant(Body),
    Tool(Body),
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
pub(super) struct Body {
    pub id: Option<String>,
    pub model: Option<String>,
    content: Option<TextOr<Block>>,
    tool_calls: Option<Vec<ToolCall>>,
    /// A user message has a list here, which is not read.
    pub tool_call_id: Option<Text>,
    function: Option<Text>,
    error: Option<ToolError>,
    /// What the first logs have in place of `error`.
    tool_error: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: Option<Text>,
    },
    Reasoning {
        reasoning: Option<Text>,
        summary: Option<Text>,
        /// `reasoning` is encrypted.
        #[serde(default)]
        redacted: bool,
    },
    /// A tool that the provider ran itself, such as a web search.
    ToolUse {
        id: Option<Text>,
        name: Option<Text>,
        arguments: Option<Value>,
        result: Option<Text>,
        error: Option<Text>,
    },
    Image,
    Audio,
    Video,
    Document,
    /// A provider's own state.
    Data,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
struct ToolCall {
    id: Option<Text>,
    function: Option<Text>,
    arguments: Option<Value>,
}

#[derive(Deserialize)]
struct ToolError {
    r#type: Option<String>,
    message: Option<Text>,
}

/// A message's blocks, by kind.
#[derive(Default)]
struct Sorted {
    texts: Vec<Text>,
    thoughts: Vec<Text>,
    provider_tools: Vec<ToolStep>,
    first_medium: Option<&'static str>,
}

impl Message {
    pub(super) fn response(&self) -> Option<&Body> {
        if let Self::Assistant(body) = self { Some(body) } else { None }
    }

    pub(super) fn resolve(&mut self, attachments: &mut Attachments) {
        let (Self::User(body) | Self::Assistant(body) | Self::Tool(body)) = self else { return };
        let mut texts = vec![body.error.as_mut().and_then(|error| error.message.as_mut())];
        let calls = body.tool_calls.iter_mut().flatten();
        let mut values: Vec<_> = calls.map(|call| &mut call.arguments).collect();
        match &mut body.content {
            None => {}
            Some(TextOr::Text(text)) => texts.push(Some(text)),
            Some(TextOr::Parts(blocks)) => blocks.iter_mut().for_each(|block| match block {
                Block::Text { text } => texts.push(text.as_mut()),
                Block::Reasoning { reasoning, summary, .. } => {
                    texts.extend([reasoning.as_mut(), summary.as_mut()]);
                }
                Block::ToolUse { arguments, result, error, .. } => {
                    texts.extend([result.as_mut(), error.as_mut()]);
                    values.push(arguments);
                }
                _ => {}
            }),
        }
        texts.into_iter().flatten().for_each(|text| attachments.resolve_text(text));
        values.into_iter().flatten().for_each(|value| attachments.resolve_within(value));
    }
}

impl Body {
    pub(super) fn into_prompt(self, unknown: &mut UnknownKinds) -> Option<Text> {
        let Sorted { texts, first_medium, .. } = Sorted::of(self.content, unknown);
        paragraphs(texts).or_else(|| first_medium.map(Text::from))
    }

    /// Also returns the tools that the provider ran before it responded.
    pub(super) fn into_reply(self, unknown: &mut UnknownKinds) -> (Reply, Vec<ToolStep>) {
        let Sorted { texts, thoughts, provider_tools, .. } = Sorted::of(self.content, unknown);
        let calls = self.tool_calls.into_iter().flatten();
        let reply = Reply {
            model: self.model,
            text: paragraphs(texts),
            reasoning: paragraphs(thoughts),
            calls: calls.map(|call| Call::new(call.function, call.id, call.arguments)).collect(),
            ..Reply::default()
        };
        (reply, provider_tools)
    }

    pub(super) fn into_result(self, unknown: &mut UnknownKinds) -> ToolStep {
        let output = Text::join(Sorted::of(self.content, unknown).texts, "\n");
        let is_error = self.error.is_some() || self.tool_error.is_some();
        let (kind, error) =
            self.error.map_or((None, self.tool_error), |it| (it.r#type, it.message));
        ToolStep {
            call: Call::new(self.function, self.tool_call_id, None),
            fault: (kind.as_deref() == Some("approval")).then_some(ToolFault::Denied),
            ..ToolStep::answering(None, Some(error.unwrap_or(output).into()), is_error)
        }
    }
}

impl Sorted {
    fn of(content: Option<TextOr<Block>>, unknown: &mut UnknownKinds) -> Self {
        let blocks = match content {
            None => Vec::new(),
            Some(TextOr::Text(text)) => vec![Block::Text { text: Some(text) }],
            Some(TextOr::Parts(blocks)) => blocks,
        };
        let mut sorted = Self::default();
        let filled = |text: Option<Text>| text.filter(|text| !text.is_empty());
        for block in blocks {
            match block {
                Block::Text { text } => sorted.texts.extend(filled(text)),
                Block::Reasoning { reasoning, summary, redacted } => {
                    let readable = filled(reasoning).filter(|_| !redacted);
                    sorted.thoughts.extend(readable.or(filled(summary)));
                }
                Block::ToolUse { id, name, arguments, result, error } => {
                    let call = Call::new(name, id, arguments.map(Value::decoded));
                    let (is_error, result) = (error.is_some(), error.or(result).map(Value::from));
                    sorted.provider_tools.push(ToolStep {
                        call,
                        result,
                        is_error,
                        ..ToolStep::default()
                    });
                }
                Block::Image => _ = sorted.first_medium.get_or_insert("[image]"),
                Block::Audio => _ = sorted.first_medium.get_or_insert("[audio]"),
                Block::Video => _ = sorted.first_medium.get_or_insert("[video]"),
                Block::Document => _ = sorted.first_medium.get_or_insert("[document]"),
                Block::Data => {}
                Block::Unknown(kind) => unknown.add(kind),
            }
        }
        sorted
    }
}
