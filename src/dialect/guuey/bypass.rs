//! The frames of an agent that skips AgJSON: Claude Agent SDK messages, and plain text.

use serde::Deserialize;

use crate::dialect::agjson::event::{
    self, Event, Message, Role, RoundEnding, Tokens, ToolResult, TurnRecord,
};
use crate::dialect::agjson::remarks::Remarks;
use crate::dialect::agjson::run::Run;
use crate::dialect::content::{Block, Content};
use crate::dialect::provider::AnthropicUsage;
use crate::json::{self, Fidelity, Flaw, Text};
use crate::model::Usage;

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "lowercase")]
enum Bypass {
    System {
        tools: Option<Vec<String>>,
    },
    Assistant(Said),
    User(Said),
    Result(Summary),
    Text {
        text: Text,
    },
    Native {
        framework: Option<String>,
        event: Option<Box<Bypass>>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Said {
    message: SdkMessage,
    /// Set in a subagent's messages.
    parent_tool_use_id: Option<Text>,
}

#[derive(Deserialize)]
struct SdkMessage {
    id: Option<Text>,
    model: Option<String>,
    content: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    subtype: Option<Text>,
    is_error: bool,
    result: Option<Text>,
    errors: Option<Vec<Text>>,
    stop_reason: Option<Text>,
    total_cost_usd: Option<f64>,
    usage: Option<AnthropicUsage>,
}

pub(super) fn is_type(name: &str) -> bool {
    matches!(name, "system" | "assistant" | "user" | "result" | "text" | "native")
}

/// Gives a frame to `run`, and returns the tools that it says are on offer.
pub(super) fn take(
    data: &[u8],
    run: &mut Run,
    remarks: &mut Remarks,
) -> Result<Option<Vec<String>>, Flaw> {
    let frame = match json::parse(data)? {
        Bypass::Native { framework, event } if framework.as_deref() == Some("claude-agent-sdk") => {
            event.map_or(Bypass::Other, |event| *event)
        }
        // Half a surrogate pair is kept for now, since the next frame may complete it.
        Bypass::Text { text } if text.contains('\u{FFFD}') => {
            json::parse_as(data, Fidelity::Verbatim)?
        }
        frame => frame,
    };
    match frame {
        Bypass::System { tools } => return Ok(tools),
        Bypass::Assistant(said) | Bypass::User(said) if said.parent_tool_use_id.is_some() => {}
        Bypass::Assistant(Said { message: SdkMessage { id, model, content }, .. }) => {
            let content = Some(content.into_blocks().into_iter().map(translate).collect());
            let role = Some(Role::Assistant);
            run.add_response(Message { id, role, model, content, ..Message::default() });
        }
        Bypass::User(said) => {
            for block in said.message.content.into_blocks() {
                if let event::Block::ToolResult(result) = translate(block) {
                    run.apply(Event::ToolDone(result));
                }
            }
        }
        Bypass::Result(summary) => run.apply(Event::TurnDone(summary.into())),
        Bypass::Text { text } => run.add_loose_text(&text),
        Bypass::Native { .. } | Bypass::Other => remarks.unknown("native"),
    }
    Ok(None)
}

fn translate(block: Block) -> event::Block {
    match block {
        Block::Text { text, .. } => event::Block::Text { text },
        Block::Thinking { thinking } => event::Block::Reasoning { text: thinking },
        Block::ToolUse { id, name, input } => {
            event::Block::ToolCall { tool_call_id: id, name, input }
        }
        Block::ToolResult { tool_use_id, content, is_error } => {
            event::Block::ToolResult(ToolResult {
                tool_call_id: tool_use_id,
                content: content.map(|content| content.into_result().into()),
                is_error,
                ..ToolResult::default()
            })
        }
        _ => event::Block::Other,
    }
}

impl From<Summary> for TurnRecord {
    fn from(summary: Summary) -> Self {
        let Summary { subtype, is_error, result, errors, stop_reason, total_cost_usd, usage } =
            summary;
        // The SDK calls a provider's error a success, and flags it.
        let outcome = match subtype.filter(|subtype| subtype.starts_with("error")) {
            None if !is_error => RoundEnding::Success { result },
            code => {
                let errors = errors.filter(|errors| !errors.is_empty());
                RoundEnding::Error {
                    message: errors.map(|all| Text::join(all, "; ")).or(result),
                    code,
                }
            }
        };
        let usage = Usage::from(usage.unwrap_or_default());
        let tokens = Tokens {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            cache_read_tokens: usage.cache_read_tokens,
            cache_write_tokens: usage.cache_write_tokens,
            cost_usd: total_cost_usd,
            cumulative: true,
        };
        let (outcome, usage) = (Some(outcome), Some(tokens));
        Self { outcome, usage, finish_reason: stop_reason, ..Self::default() }
    }
}
