//! A message to or from the model, as both a task's history and a session keep it.

use serde::Deserialize;

use crate::build::{Stamp, Time};
use crate::dialect::content::{self, Content, Parts, Sorted};
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::frame::{Record, Source};
use crate::json::{Text, TextOr, Value};
use crate::model::Usage;

#[derive(Deserialize)]
#[serde(rename = "role", rename_all = "lowercase")]
enum Entry {
    User(Message),
    Assistant(Message),
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    User,
    Assistant,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    content: TextOr<Block>,
    ts: Option<i64>,
    model_info: Option<ModelInfo>,
    metrics: Option<Metrics>,
    pub metadata: Option<Metadata>,
    /// Roo Code wrote it to stand for earlier messages.
    #[serde(default)]
    pub is_summary: bool,
}

/// What a session says of a message that neither the user nor the model began.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Metadata {
    /// `error` or `system`, in place of the message's own role.
    pub display_role: Option<String>,
    /// The model never saw it.
    #[serde(default)]
    pub display_only: bool,
    /// How many prompts it stands for. One that joined a running turn has 0.
    pub user_run_span: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct ModelInfo {
    #[serde(alias = "modelId")]
    pub id: String,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Block {
    Text {
        text: Option<Text>,
    },
    /// Its content may be a tool's own data, which the providers' blocks cannot hold.
    ToolResult(ToolResult),
    Reasoning {
        text: Option<Text>,
    },
    Image,
    File,
    /// Gemini's seal on its reasoning.
    #[serde(rename = "thoughtSignature")]
    Signature,
    #[serde(rename = "$unknown")]
    Other(content::Block),
}

#[derive(Deserialize)]
pub(super) struct ToolResult {
    pub tool_use_id: Option<Text>,
    content: Option<Value>,
    pub is_error: Option<bool>,
}

/// A session has its counts here, and a history has them under `tokens`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
}

#[derive(Deserialize)]
struct Tokens {
    prompt: Option<u64>,
    completion: Option<u64>,
    cached: Option<u64>,
}

/// Reads the list of messages that comes next.
pub(super) fn read_list(
    source: &mut Source,
    unknown: &mut UnknownKinds,
) -> Vec<(Stamp, Role, Message)> {
    let entries = source.map_items(|record: Record| {
        // Roo Code keeps a provider's encrypted reasoning between the messages.
        let entry: Entry = record.parse()?;
        let is_reasoning = matches!(entry, Entry::Unknown(_))
            && record.peek().get("type").str() == Some("reasoning");
        Ok((!is_reasoning).then(|| (record.place(), entry)))
    });
    let mut messages = Vec::with_capacity(entries.len());
    for (place, entry) in entries {
        let (role, message) = match entry {
            Entry::User(message) => (Role::User, message),
            Entry::Assistant(message) => (Role::Assistant, message),
            Entry::Unknown(kind) => {
                unknown.add(kind);
                continue;
            }
        };
        messages.push((Stamp::new(place, message.ts.map(Time)), role, message));
    }
    messages
}

impl Message {
    pub(super) fn model(&self) -> Option<String> {
        self.model_info.as_ref().map(|model| model.id.clone())
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        let metrics = self.metrics.as_ref()?;
        let usage = match metrics.tokens {
            Some(Tokens { prompt, completion, cached }) => {
                Usage::of_tokens(prompt, completion).with_cache(cached, None)
            }
            None => Usage::of_tokens(metrics.input_tokens, metrics.output_tokens)
                .with_cache(metrics.cache_read_tokens, metrics.cache_write_tokens),
        };
        settled(usage.with_cost(metrics.cost))
    }

    pub(super) fn into_blocks(self) -> Vec<Block> {
        match self.content {
            TextOr::Text(text) => vec![Block::Text { text: Some(text) }],
            TextOr::Parts(blocks) => blocks,
        }
    }
}

impl ToolResult {
    /// Its text, or the JSON of a tool's own data.
    pub(super) fn take_text(&mut self, unknown: &mut UnknownKinds) -> Text {
        let Some(content) = self.content.take() else { return Text::default() };
        let parts = content.as_text().is_none().then(|| content.parse::<Parts>()).flatten();
        let Some(parts) = parts.filter(Parts::are_typed) else { return content.into_text() };
        unknown.extend(parts.unknown_kinds());
        parts.into_result()
    }
}

/// Sorts the texts, the reasoning and the calls among `blocks`.
pub(super) fn sort(blocks: impl IntoIterator<Item = Block>, unknown: &mut UnknownKinds) -> Sorted {
    let (mut texts, mut thoughts, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let said = |text: Option<Text>| text.filter(|text| !text.trim_start().is_empty());
    for block in blocks {
        match block {
            Block::Text { text } => texts.extend(said(text)),
            Block::Reasoning { text } => thoughts.extend(said(text)),
            Block::Other(block) => others.push(block),
            Block::ToolResult(_) | Block::Image | Block::File | Block::Signature => {}
        }
    }
    let mut sorted = Sorted::counting(Content::Parts(others), unknown);
    sorted.texts.extend(texts);
    sorted.thoughts.extend(thoughts);
    sorted
}

/// Drops the zeros that stand for unknown figures. Providers differ in whether the input count has
/// the cached tokens, and only one that is smaller than those shows that it has not.
pub(super) fn settled(usage: Usage) -> Option<Usage> {
    let cost = usage.cost_usd.filter(|&cost| cost > 0.0);
    let apart = usage.with_cache_apart();
    let (input, cached) = (usage.input_tokens.unwrap_or(0), apart.uncounted_input);
    if input == 0 && cached == 0 && usage.output_tokens.unwrap_or(0) == 0 {
        return Usage::of_cost(cost).recorded();
    }
    Some(if input < cached { apart } else { usage }.with_cost(cost))
}
