//! The content of a message or of a tool's result, as the providers' APIs spell it.

use serde::Deserialize;

use super::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::build::Reply;
use crate::json::{Peek, Text, TextOr, Value};
use crate::model::{Call, ToolStep};

/// A message's `content`.
pub(super) type Content = TextOr<Block>;

#[derive(Debug, Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Block {
    #[serde(alias = "input_text", alias = "output_text")]
    Text {
        text: Option<Text>,
        /// Gemini sets this on text that is reasoning.
        #[serde(default)]
        thought: bool,
    },
    Thinking {
        thinking: Option<Text>,
    },
    ToolUse {
        id: Option<Text>,
        name: Option<Text>,
        input: Option<Value>,
    },
    #[serde(rename = "toolCall")]
    ToolCall {
        id: Option<Text>,
        name: Option<Text>,
        arguments: Option<Value>,
    },
    ToolResult {
        tool_use_id: Option<Text>,
        content: Option<Parts>,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(alias = "image_url")]
    Image,
    /// Reasoning that the provider has encrypted.
    RedactedThinking,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

impl Content {
    /// A plain string is one text block.
    pub(super) fn into_blocks(self) -> Vec<Block> {
        match self {
            Self::Text(text) => vec![Block::Text { text: Some(text), thought: false }],
            Self::Parts(blocks) => blocks,
        }
    }
}

/// Content that holds no calls, so that only its text matters.
pub(super) type Parts = TextOr<Part>;

#[derive(Debug, Deserialize)]
pub(super) struct Part {
    r#type: Option<String>,
    text: Option<Text>,
}

impl Parts {
    /// False for a list of other objects, which is a tool's own data.
    pub(super) fn are_typed(&self) -> bool {
        match self {
            Self::Text(_) => true,
            Self::Parts(parts) => parts.iter().all(|part| part.r#type.is_some()),
        }
    }

    /// As [`Self::unknown_kinds_in`], for a tool's result.
    pub(super) fn unknown_kinds(&self) -> impl Iterator<Item = UnknownKind> {
        self.unknown_kinds_in("tool_result")
    }

    /// The parts that have no text, and are of no kind that is known to have none. Each is named
    /// after `holder`.
    pub(super) fn unknown_kinds_in(&self, holder: &str) -> impl Iterator<Item = UnknownKind> {
        #[rustfmt::skip]
        const KNOWN: [&str; 10] = [
            "text", "image", "image_url", "audio", "document", "resource", "resource_link",
            "search_result", "tool_reference", "browser_state",
        ];
        let parts = match self {
            Self::Text(_) => &[][..],
            Self::Parts(parts) => parts,
        };
        let kinds =
            parts.iter().filter(|it| it.text.is_none()).filter_map(|it| it.r#type.as_deref());
        kinds
            .filter(|kind| !KNOWN.contains(kind))
            .map(move |kind| UnknownKind::new(&format!("{holder}/{kind}"), Peek::default()))
    }

    /// The text parts, a line each. `None` if there are none.
    pub(super) fn into_text(self) -> Option<Text> {
        self.join(|part| part.text)
    }

    /// As [`Self::into_text`], with `[image]` and the like in place of the other parts.
    pub(super) fn into_result(self) -> Text {
        let shown = |Part { r#type, text }| {
            let kind = r#type.as_deref().unwrap_or("unknown").trim_start_matches("input_");
            text.or_else(|| Some(format!("[{kind}]").into()))
        };
        self.join(shown).unwrap_or_default()
    }

    fn join(self, text_of: impl FnMut(Part) -> Option<Text>) -> Option<Text> {
        match self {
            Self::Text(text) => Some(text),
            Self::Parts(parts) => Text::join_some(parts.into_iter().filter_map(text_of), "\n"),
        }
    }
}

/// A message's blocks, sorted by kind. Blank text is left out.
#[derive(Debug, Default)]
pub(super) struct Sorted {
    pub texts: Vec<Text>,
    pub thoughts: Vec<Text>,
    pub calls: Vec<Call>,
    pub results: Vec<ToolStep>,
    /// For the file's [`UnknownKinds`].
    pub unknown: Vec<UnknownKind>,
    has_image: bool,
}

impl From<Content> for Sorted {
    fn from(content: Content) -> Self {
        let mut sorted = Self::default();
        let unless_blank = |text: Option<Text>| text.filter(|text| !text.trim_start().is_empty());
        for block in content.into_blocks() {
            match block {
                Block::Text { text, .. } => sorted.texts.extend(unless_blank(text)),
                Block::Thinking { thinking } => sorted.thoughts.extend(unless_blank(thinking)),
                Block::ToolUse { id, name, input: args }
                | Block::ToolCall { id, name, arguments: args } => {
                    sorted.calls.push(Call::new(name, id, args));
                }
                Block::ToolResult { tool_use_id, content, is_error } => {
                    sorted.unknown.extend(content.iter().flat_map(Parts::unknown_kinds));
                    let result = content.map(Parts::into_result).unwrap_or_default();
                    let step = ToolStep::answering(tool_use_id, Some(result.into()), is_error);
                    sorted.results.push(step);
                }
                Block::Image => sorted.has_image = true,
                Block::RedactedThinking => {}
                Block::Unknown(kind) => sorted.unknown.push(kind),
            }
        }
        sorted
    }
}

impl Sorted {
    /// Sorts the blocks, and counts those of unknown kinds in `unknown`.
    pub(super) fn counting(content: Content, unknown: &mut UnknownKinds) -> Self {
        let mut sorted = Self::from(content);
        unknown.extend(sorted.unknown.drain(..));
        sorted
    }

    /// The prompt in these blocks, if there is one.
    pub(super) fn into_prompt(self) -> Option<Text> {
        paragraphs(self.texts).or_else(|| self.has_image.then(|| "[image]".into()))
    }

    /// The response in these blocks.
    pub(super) fn into_reply(self) -> Reply {
        let (text, reasoning) = (paragraphs(self.texts), paragraphs(self.thoughts));
        Reply { text, reasoning, calls: self.calls, ..Reply::default() }
    }
}

/// The texts with a blank line between them. `None` if that leaves nothing.
pub(super) fn paragraphs(texts: impl IntoIterator<Item = Text>) -> Option<Text> {
    Some(Text::join(texts, "\n\n")).filter(|text| !text.is_empty())
}

/// The readable parts of what a server's tool returned. The rest is encrypted, or a whole file.
#[derive(Deserialize)]
struct Output {
    r#type: Option<String>,
    text: Option<Text>,
    title: Option<Text>,
    url: Option<Text>,
    stdout: Option<Text>,
    stderr: Option<Text>,
    error_code: Option<Text>,
    return_code: Option<i64>,
}

/// The result of a tool that Anthropic's API ran itself.
pub(super) fn server_result(id: Option<Text>, content: Option<Value>, is_error: bool) -> ToolStep {
    let mut step = ToolStep::answering(id, None, is_error);
    let mut lines: Vec<_> = content.iter().filter_map(Value::as_text).cloned().collect();
    let outputs =
        content.and_then(|it| it.parse::<Vec<Output>>().or_else(|| Some(vec![it.parse()?])));
    for Output { r#type, text, title, url, stdout, stderr, error_code, return_code } in
        outputs.unwrap_or_default()
    {
        let kind = r#type.as_deref().unwrap_or("unknown");
        step.is_error |= kind.ends_with("_error") || return_code.is_some_and(|code| code != 0);
        step.exit_code = return_code.or(step.exit_code);
        let texts = [text, title, url, stdout, stderr, error_code].into_iter().flatten();
        let text = Text::join_some(texts.filter(|text| !text.is_empty()), "\n");
        lines.push(text.unwrap_or_else(|| format!("[{kind}]").into()));
    }
    ToolStep { result: Some(Text::join(lines, "\n").into()), ..step }
}
