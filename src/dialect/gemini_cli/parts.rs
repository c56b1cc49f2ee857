//! The parts of a message, as Gemini's API spells them. A part has no `type`: its key is its kind.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::build::Reply;
use crate::dialect::content::paragraphs;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Peek, Text, Value};
use crate::model::{Call, ToolStep};

/// A string, a part or a list of either, sorted by kind. Blank text is left out.
#[derive(Debug, Default)]
pub(super) struct Parts {
    pub texts: Vec<Text>,
    pub thoughts: Vec<Text>,
    pub calls: Vec<Call>,
    pub results: Vec<ToolStep>,
    /// For the file's [`UnknownKinds`](crate::dialect::unknown_kinds::UnknownKinds).
    pub unknown: Vec<UnknownKind>,
    /// What stands for the first picture or other file.
    attachment: Option<&'static str>,
}

impl Parts {
    /// The prompt in these parts, if there is one. A file beside results is a tool's.
    pub(super) fn into_prompt(self) -> Option<Text> {
        let attachment = self.attachment.filter(|_| self.results.is_empty());
        paragraphs(self.texts).or(attachment.map(Text::from))
    }

    /// The response in these parts.
    pub(super) fn into_reply(self) -> Reply {
        let (text, reasoning) = (paragraphs(self.texts), paragraphs(self.thoughts));
        Reply { text, reasoning, calls: self.calls, ..Reply::default() }
    }

    fn add_text(&mut self, text: Option<Text>, is_thought: bool) {
        let list = if is_thought { &mut self.thoughts } else { &mut self.texts };
        list.extend(text.filter(|text| !text.trim_start().is_empty()));
    }

    fn append(&mut self, later: Self) {
        self.texts.extend(later.texts);
        self.thoughts.extend(later.thoughts);
        self.calls.extend(later.calls);
        self.results.extend(later.results);
        self.unknown.extend(later.unknown);
        self.attachment = self.attachment.or(later.attachment);
    }
}

#[derive(Deserialize)]
struct FunctionCall {
    id: Option<Text>,
    name: Option<Text>,
    args: Option<Value>,
}

#[derive(Deserialize)]
struct FunctionResponse {
    id: Option<Text>,
    name: Option<Text>,
    response: Option<BTreeMap<String, Option<Value>>>,
}

impl From<FunctionResponse> for ToolStep {
    fn from(FunctionResponse { id, name, response }: FunctionResponse) -> Self {
        let mut response = response.unwrap_or_default();
        let [output, error] = ["output", "error"].map(|key| response.remove(key).flatten());
        let is_error = error.is_some();
        // With neither key, the whole response is the tool's output.
        let whole = || serde_json::to_string(&response).ok().filter(|_| !response.is_empty());
        let result = output.or(error).or_else(|| whole().map(Value::from_own_json));
        Self { call: Call::new(name, id, None), result, is_error, ..Self::default() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    mime_type: Option<String>,
}

impl File {
    fn placeholder(self) -> &'static str {
        let is_image = self.mime_type.is_some_and(|it| it.starts_with("image/"));
        if is_image { "[image]" } else { "[document]" }
    }
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PartsVisitor)
    }
}

struct PartsVisitor;

impl<'de> Visitor<'de> for PartsVisitor {
    type Value = Parts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a part or a list of them")
    }

    fn visit_unit<E: Error>(self) -> Result<Parts, E> {
        Ok(Parts::default())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Parts, E> {
        let mut parts = Parts::default();
        parts.add_text(Some(text.into()), false);
        Ok(parts)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Parts, A::Error> {
        let mut parts = Parts::default();
        while let Some(part) = list.next_element()? {
            parts.append(part);
        }
        Ok(parts)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut part: A) -> Result<Parts, A::Error> {
        let (mut parts, mut text, mut is_thought) = (Parts::default(), None, false);
        while let Some(key) = part.next_key::<String>()? {
            match key.as_str() {
                "text" => text = part.next_value()?,
                "thought" => is_thought = part.next_value()?,
                "functionCall" => {
                    let call = |FunctionCall { id, name, args }| Call::new(name, id, args);
                    parts.calls.extend(part.next_value::<Option<_>>()?.map(call));
                }
                "functionResponse" => {
                    let response: Option<FunctionResponse> = part.next_value()?;
                    parts.results.extend(response.map(ToolStep::from));
                }
                "inlineData" | "fileData" => {
                    parts.attachment = part.next_value::<Option<_>>()?.map(File::placeholder);
                }
                "thoughtSignature" | "mediaResolution" | "partMetadata" | "videoMetadata" => {
                    part.next_value::<IgnoredAny>()?;
                }
                kind => {
                    let value: Option<Value> = part.next_value()?;
                    let unknown =
                        |it: Value| UnknownKind::new(kind, Peek::new(it.as_str().as_ref()));
                    parts.unknown.extend(value.map(unknown));
                }
            }
        }
        parts.add_text(text, is_thought);
        Ok(parts)
    }
}
