//! The content blocks that only Claude's API has: documents, and calls that the API runs by itself.

use serde::Deserialize;

use super::line::ServerWork;
use crate::dialect::content::{Parts, server_result};
use crate::dialect::provider::AnthropicUsage;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::{Flaw, Text, Value};
use crate::model::{Call, Usage};

/// What a message holds besides its common blocks.
#[derive(Default)]
pub(super) struct RareBlocks {
    pub has_document: bool,
    pub server_work: ServerWork,
    /// The response's own counts leave these out.
    pub advisor_usage: Usage,
    pub unknown: Vec<UnknownKind>,
}

#[derive(Deserialize)]
struct Envelope {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
    usage: Option<Iterations>,
}

#[derive(Deserialize)]
struct Iterations {
    iterations: Option<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
enum Iteration {
    AdvisorMessage {
        model: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
enum Block {
    #[serde(alias = "mcp_tool_use")]
    ServerToolUse {
        id: Option<Text>,
        name: Option<Text>,
        input: Option<Value>,
    },
    #[serde(
        rename = "advisor_tool_result",
        alias = "bash_code_execution_tool_result",
        alias = "code_execution_tool_result",
        alias = "mcp_tool_result",
        alias = "text_editor_code_execution_tool_result",
        alias = "tool_search_tool_result",
        alias = "web_fetch_tool_result",
        alias = "web_search_tool_result"
    )]
    ServerResult {
        tool_use_id: Option<Text>,
        content: Option<Value>,
        #[serde(default)]
        is_error: bool,
    },
    ToolResult {
        content: Option<Parts>,
    },
    Document,
    /// These were read with the common blocks.
    #[serde(rename = "text", alias = "thinking", alias = "redacted_thinking")]
    #[serde(alias = "image", alias = "tool_use")]
    Common,
    #[serde(rename = "compaction", alias = "container_upload", alias = "fallback")]
    #[serde(alias = "search_result", alias = "tool_reference")]
    PassedOver,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

impl RareBlocks {
    pub(super) fn read(record: Record) -> Result<Self, Flaw> {
        let Envelope { message } = record.parse()?;
        let mut rare = Self::default();
        for block in message.content {
            match block {
                Block::ServerToolUse { id, name, input } => {
                    rare.server_work.calls.push(Call::new(name, id, input));
                }
                Block::ServerResult { tool_use_id, content, is_error } => {
                    rare.server_work.results.push(server_result(tool_use_id, content, is_error));
                }
                Block::ToolResult { content } => {
                    rare.unknown.extend(content.iter().flat_map(Parts::unknown_kinds));
                }
                Block::Document => rare.has_document = true,
                Block::Common | Block::PassedOver => {}
                Block::Unknown(kind) => rare.unknown.push(kind),
            }
        }
        for iteration in message.usage.and_then(|usage| usage.iterations).unwrap_or_default() {
            if let Some(Iteration::AdvisorMessage { model }) = iteration.parse() {
                let tokens: AnthropicUsage = iteration.parse().unwrap_or_default();
                rare.advisor_usage = rare.advisor_usage + tokens.into();
                rare.server_work.advisors.extend(model);
            }
        }
        Ok(rare)
    }
}
