//! The blocks that only Anthropic's API has: calls that it runs itself, and its bookkeeping.

use serde::Deserialize;

use super::fact::Fact;
use crate::dialect::content::server_result;
use crate::dialect::provider::ToolDefinition;
use crate::json::{Text, Value};
use crate::model::Call;

#[derive(Deserialize)]
struct ServerToolUse {
    id: Option<Text>,
    name: Option<Text>,
    input: Option<Value>,
}

#[derive(Deserialize)]
struct ServerToolResult {
    tool_use_id: Text,
    content: Option<Value>,
    #[serde(default)]
    is_error: bool,
}

#[derive(Deserialize)]
struct ToolListing {
    tools: Vec<ToolDefinition>,
}

pub(super) fn block(kind: &str, block: &Value) -> Option<Fact> {
    Some(match kind {
        "server_tool_use" | "mcp_tool_use" => {
            let ServerToolUse { id, name, input } = block.parse()?;
            Fact::ServerCall(Call::new(name, id, input))
        }
        "mcp_tool_listing" => {
            Fact::Offer(ToolDefinition::names(block.parse::<ToolListing>()?.tools).collect())
        }
        "compaction" | "fallback" | "tool_addition" | "tool_removal" => Fact::NOTHING,
        _ if kind.ends_with("_tool_result") => {
            let ServerToolResult { tool_use_id, content, is_error } = block.parse()?;
            server_result(Some(tool_use_id), content, is_error).into()
        }
        _ => return None,
    })
}
