//! The frames of an agent that skips AgJSON: Claude Agent SDK messages, and plain text.

use serde::Deserialize;

use crate::dialect::agjson::event::{
    self, Event, Message, Role, RoundEnding, RoundUsage, ToolResult, TurnRecord,
};
use crate::dialect::agjson::remarks::Remarks;
use crate::dialect::agjson::run::Run;
use crate::dialect::claude_sdk::{self, RunResult};
use crate::dialect::content::Block;
use crate::json::{self, Fidelity, Flaw, Text};

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "lowercase")]
enum Bypass {
    System {
        tools: Option<Vec<String>>,
    },
    Assistant(Envelope),
    User(Envelope),
    Result(RunResult),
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
struct Envelope {
    message: claude_sdk::Message,
    /// Set in a subagent's messages.
    parent_tool_use_id: Option<Text>,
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
        Bypass::Assistant(envelope) | Bypass::User(envelope)
            if envelope.parent_tool_use_id.is_some() => {}
        Bypass::Assistant(Envelope { message, .. }) => {
            let claude_sdk::Message { id, model, content, .. } = message;
            let content = Some(content.into_blocks().into_iter().map(translate).collect());
            let (id, role) = (id.map(Text::from), Some(Role::Assistant));
            run.add_response(Message { id, role, model, content, ..Message::default() });
        }
        Bypass::User(envelope) => {
            for block in envelope.message.content.into_blocks() {
                if let event::Block::ToolResult(result) = translate(block) {
                    run.apply(Event::ToolDone(result));
                }
            }
        }
        Bypass::Result(result) => run.apply(Event::TurnDone(result.into())),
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

impl From<RunResult> for TurnRecord {
    fn from(run: RunResult) -> Self {
        let usage = Some(RoundUsage { usage: run.totals(), is_cost_cumulative: true });
        // After a provider's error, the SDK gives the subtype `success` and sets `is_error`.
        let outcome = match run.subtype.filter(|subtype| subtype.starts_with("error")) {
            None if !run.is_error => RoundEnding::Success { result: run.result },
            code => {
                let errors = run.errors.and_then(|errors| Text::join_some(errors, "; "));
                RoundEnding::Error { message: errors.or(run.result), code }
            }
        };
        Self { outcome: Some(outcome), usage, finish_reason: run.stop_reason, ..Self::default() }
    }
}
