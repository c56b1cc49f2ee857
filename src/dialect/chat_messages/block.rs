//! The blocks of a message's content. The common ones are read in one pass, and any other is offered
//! to each SDK's file.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::fact::{Fact, peek};
use super::{ai_sdk, anthropic, bedrock, gemini_parts, langchain, responses};
use crate::dialect::content::{Part, Parts};
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, TextOr, Value};
use crate::model::{Call, ToolStep};

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
pub(super) enum Block {
    #[serde(alias = "input_text", alias = "output_text")]
    Text {
        text: Option<Value>,
        /// OpenTelemetry's messages have their text here.
        content: Option<Value>,
        citations: Option<Vec<IgnoredAny>>,
        #[serde(default)]
        thought: bool,
        state: Option<String>,
    },
    #[serde(alias = "toolCall")]
    ToolUse {
        id: Option<Text>,
        name: Option<Text>,
        #[serde(alias = "arguments")]
        input: Option<Value>,
    },
    ToolResult {
        tool_use_id: Option<Text>,
        content: Option<Content<Part>>,
        #[serde(default)]
        is_error: bool,
    },
    Thinking {
        thinking: Option<Value>,
    },
    Refusal {
        refusal: Text,
    },
    #[serde(alias = "image_url", alias = "input_image")]
    Image,
    #[serde(alias = "input_file", alias = "container_upload", alias = "media")]
    File,
    #[serde(alias = "search_result", alias = "text-plain")]
    Document,
    #[serde(alias = "input_audio")]
    Audio,
    #[serde(alias = "input_video", alias = "video_url")]
    Video,
    RedactedThinking,
    #[serde(rename = "$unknown")]
    Other(Value),
}

impl From<Block> for Fact {
    fn from(block: Block) -> Self {
        let text_of = |value: Option<Value>| value.map(Value::into_text).unwrap_or_default();
        match block {
            Block::Text { text, content, citations, thought, state } => {
                let text = text_of(text.or(content));
                if thought {
                    Self::Thought(text)
                } else if citations.is_some_and(|it| !it.is_empty()) {
                    Self::Fragment(text)
                } else if state.as_deref() == Some("streaming") {
                    Self::Several(vec![Self::Text(text), Self::unfinished()])
                } else {
                    Self::Text(text)
                }
            }
            Block::Thinking { thinking } => Self::Thought(text_of(thinking)),
            Block::Refusal { refusal } => Self::Refusal(refusal),
            Block::ToolUse { id, name, input } => Self::Call(Call::new(name, id, input)),
            Block::ToolResult { tool_use_id, content, is_error } => {
                tool_result(tool_use_id, content, is_error)
            }
            Block::Image => Self::Attachment("image"),
            Block::File => Self::Attachment("file"),
            Block::Document => Self::Attachment("document"),
            Block::Audio => Self::Attachment("audio"),
            Block::Video => Self::Attachment("video"),
            Block::RedactedThinking => Self::NOTHING,
            Block::Other(block) => of_one_sdk(block),
        }
    }
}

fn tool_result(id: Option<Text>, content: Option<Content<Part>>, is_error: bool) -> Fact {
    let mut facts = Vec::new();
    let result = content.map(|Content { readable, misfits }| {
        facts.extend(readable.unknown_kinds().map(Fact::Unknown).chain(unreadable(misfits)));
        Parts::into_result(readable)
    });
    let result = ToolStep::answering(id, Some(result.unwrap_or_default().into()), is_error).into();
    if facts.is_empty() {
        return result;
    }
    facts.push(result);
    Fact::Several(facts)
}

fn of_one_sdk(block: Value) -> Fact {
    if block.as_text().is_some() {
        return Fact::Text(block.into_text());
    }
    let known = match peek(&block).get("type").str() {
        None => bedrock::block(&block).or_else(|| gemini_parts::part(&block)),
        Some(kind) => anthropic::block(kind, &block)
            .or_else(|| ai_sdk::part(kind, &block))
            .or_else(|| langchain::block(kind, &block))
            .or_else(|| responses::item(kind, &block)),
    };
    known.unwrap_or_else(|| Fact::Unknown(UnknownKind::of(peek(&block))))
}

/// Reads a string, a block, or a list of either.
pub(super) fn facts_in(content: Value) -> Vec<Fact> {
    let of_item = |item: Value| match item.as_text() {
        Some(_) => Fact::Text(item.into_text()),
        None if !peek(&item).has("type") => of_one_sdk(item),
        None => item.parse::<Block>().map_or_else(|| of_one_sdk(item), Fact::from),
    };
    let list = peek(&content).is_array().then(|| content.parse::<Vec<Value>>()).flatten();
    list.unwrap_or_else(|| vec![content]).into_iter().map(of_item).collect()
}

/// A string or a list, and how many things in it or in its place are of another shape.
pub(super) struct Content<Item = Block> {
    readable: TextOr<Item>,
    misfits: usize,
}

impl Content {
    pub(super) fn into_facts(self) -> Vec<Fact> {
        match self.readable {
            TextOr::Text(text) => vec![Fact::Text(text)],
            TextOr::Parts(blocks) => {
                blocks.into_iter().map(Fact::from).chain(unreadable(self.misfits)).collect()
            }
        }
    }
}

fn unreadable(count: usize) -> impl Iterator<Item = Fact> {
    (0..count).map(|_| Fact::Unknown(UnknownKind::holding("unreadable content", true)))
}

impl<'de, Item: Deserialize<'de>> Deserialize<'de> for Content<Item> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let misfit = Self { readable: TextOr::Parts(Vec::new()), misfits: 1 };
        deserializer.deserialize_any(ContentVisitor(PhantomData)).map(|it| it.unwrap_or(misfit))
    }
}

struct ContentVisitor<Item>(PhantomData<Item>);

impl<'de, Item: Deserialize<'de>> Visitor<'de> for ContentVisitor<Item> {
    type Value = Option<Content<Item>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("content")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(Content { readable: TextOr::Text(text.into()), misfits: 0 }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let (mut items, mut misfits) = (Vec::with_capacity(list.size_hint().unwrap_or(0)), 0);
        while let Some(item) = list.next_element::<Option<Item>>()? {
            misfits += usize::from(item.is_none());
            items.extend(item);
        }
        Ok(Some(Content { readable: TextOr::Parts(items), misfits }))
    }

    fn visit_map<A: MapAccess<'de>>(self, _: A) -> Result<Self::Value, A::Error> {
        Ok(None)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }
}
