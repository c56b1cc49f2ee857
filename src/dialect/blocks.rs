//! The content blocks of an Anthropic-style message, which several dialects carry.

use serde::Deserialize;

use crate::json::{Text, TextOr, Value};
use crate::log::Log;
use crate::model::{Call, ToolStep};
use crate::place::Place;
use crate::words::{counted, listed};

/// A message's `content`.
pub(super) type Content = TextOr<Block>;

#[derive(Debug, Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Block {
    #[serde(alias = "input_text", alias = "output_text")]
    Text {
        text: Option<Text>,
    },
    Thinking {
        thinking: Option<Text>,
    },
    ToolUse {
        id: Option<Text>,
        name: Option<Text>,
        input: Option<Value>,
    },
    ToolResult {
        tool_use_id: Option<Text>,
        content: Option<TextOr<ResultPart>>,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(alias = "image_url")]
    Image,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub(super) struct ResultPart {
    r#type: Option<String>,
    text: Option<Text>,
}

impl Content {
    /// A plain string is one text block.
    pub(super) fn into_blocks(self) -> Vec<Block> {
        match self {
            Self::Text(text) => vec![Block::Text { text: Some(text) }],
            Self::Parts(blocks) => blocks,
        }
    }
}

impl TextOr<ResultPart> {
    /// The text parts, a line each, with `[image]` and the like in place of the others.
    pub(super) fn into_text(self) -> Text {
        let text = |ResultPart { r#type, text }| {
            text.unwrap_or_else(|| format!("[{}]", r#type.as_deref().unwrap_or("unknown")).into())
        };
        match self {
            Self::Text(text) => text,
            Self::Parts(parts) => Text::join(parts.into_iter().map(text), "\n"),
        }
    }
}

/// The name of a tool whose call was not recorded.
pub(super) const UNKNOWN_TOOL: &str = "unknown";

/// A message's blocks, sorted by kind. Blank text is left out.
#[derive(Debug, Default)]
pub(super) struct Sorted {
    pub texts: Vec<Text>,
    pub thoughts: Vec<Text>,
    pub calls: Vec<Call>,
    pub results: Vec<ToolStep>,
    pub has_image: bool,
}

impl From<Content> for Sorted {
    fn from(content: Content) -> Self {
        let mut sorted = Self::default();
        let unless_blank = |text: Option<Text>| text.filter(|text| !text.trim_start().is_empty());
        for block in content.into_blocks() {
            match block {
                Block::Text { text } => sorted.texts.extend(unless_blank(text)),
                Block::Thinking { thinking } => sorted.thoughts.extend(unless_blank(thinking)),
                Block::ToolUse { id, name, input } => {
                    let name = name.unwrap_or_else(|| UNKNOWN_TOOL.into());
                    sorted.calls.push(Call { name, id, args: input });
                }
                Block::ToolResult { tool_use_id, content, is_error } => {
                    sorted.results.push(ToolStep {
                        call: Call { name: UNKNOWN_TOOL.into(), id: tool_use_id, args: None },
                        result: Some(content.map(TextOr::into_text).unwrap_or_default().into()),
                        is_error,
                        ..ToolStep::default()
                    });
                }
                Block::Image => sorted.has_image = true,
                Block::Other => {}
            }
        }
        sorted
    }
}

impl Sorted {
    /// What a person said in these blocks, if anything.
    pub(super) fn into_prompt(self) -> Option<Text> {
        paragraphs(self.texts).or_else(|| self.has_image.then(|| "[image]".into()))
    }
}

/// The texts with a blank line between them. `None` if there are none.
pub(super) fn paragraphs(texts: impl IntoIterator<Item = Text>) -> Option<Text> {
    Some(Text::join(texts, "\n\n")).filter(|text| !text.is_empty())
}

/// Puts `more` after what `text` holds, with a blank line between.
pub(super) fn add_paragraphs(text: &mut Option<Text>, more: impl IntoIterator<Item = Text>) {
    *text = paragraphs(text.take().into_iter().chain(more));
}

/// Warns once of all the results in a file that answer no recorded call.
pub(super) fn warn_of_strays(strays: &[Place], log: &mut Log) {
    let Some(first) = strays.first() else { return };
    let results = counted(strays.len(), "tool result");
    let noun = if strays.len() == 1 { "line" } else { "lines" };
    let lines = listed(strays.iter().filter_map(Place::line), strays.len());
    log.warn(first.path(), format!("no call was recorded for {results} at {noun} {lines}"));
}
