//! pi and OpenClaw, which embeds it: session files, and what `pi --mode json` prints.

use foldhash::HashSet;
use serde::Deserialize;

use super::content::{Content, Parts, Sorted};
use super::line_format::{LineFormat, Timed};
use super::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::build::{ConversationBuilder, Endings, Reply, Time};
use crate::frame::Record;
use crate::json::{self, Flaw, Peek, Text};
use crate::model::{Call, Outcome, Status, ToolStep, Usage};

/// Entries that say nothing of the conversation, and events that repeat a `message_end`.
const PASSED_OVER: [&str; 21] = [
    "agent_end",
    "agent_start",
    "auto_compaction_end",
    "auto_compaction_start",
    "auto_retry_end",
    "auto_retry_start",
    "branch_summary",
    "compaction",
    "custom",
    "custom_message",
    "label",
    "message_start",
    "message_update",
    "model_change",
    "session_info",
    "thinking_level_change",
    "tool_execution_end",
    "tool_execution_start",
    "tool_execution_update",
    "turn_end",
    "turn_start",
];

/// The models under which OpenClaw saves copies of what it sent to a chat.
const MIRRORS: [&str; 2] = ["delivery-mirror", "gateway-injected"];

#[derive(Default)]
pub(super) struct Pi {
    seen_entries: HashSet<String>,
    /// The last message was a tool's result.
    follows_result: bool,
}

pub(super) enum Line {
    Header { session_id: Option<Text> },
    Message { id: Option<String>, message: Box<Message> },
    Other,
}

#[derive(Deserialize)]
struct Header {
    id: Option<Text>,
    timestamp: Option<Time>,
}

/// A session's entry, or a stream's event, which has neither id nor time.
#[derive(Deserialize)]
struct Entry {
    id: Option<String>,
    timestamp: Option<Time>,
    message: Box<Message>,
}

#[derive(Deserialize)]
#[serde(rename = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Message {
    User {
        content: Content,
    },
    Assistant(Response),
    ToolResult {
        tool_call_id: Option<Text>,
        tool_name: Option<Text>,
        content: Option<Parts>,
        #[serde(default)]
        is_error: bool,
    },
    /// Text that pi put in, or a command that the person ran.
    #[serde(rename = "custom", alias = "hookMessage", alias = "bashExecution")]
    #[serde(alias = "branchSummary", alias = "compactionSummary")]
    Aside,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response {
    content: Content,
    model: Option<String>,
    usage: Option<Tokens>,
    stop_reason: Option<Text>,
    error_message: Option<Text>,
    /// When the request was sent, in milliseconds since 1970.
    timestamp: Option<i64>,
}

/// The input count leaves out the cache's reads and writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    input: Option<u64>,
    output: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    cost: Option<Cost>,
}

#[derive(Deserialize)]
struct Cost {
    total: f64,
}

impl LineFormat for Pi {
    const NAME: &'static str = "pi";
    const ENDINGS: Endings = Endings::Inferred;
    type Line = Line;

    fn recognise(record: Peek) -> bool {
        let is_own_message = |message: Peek| {
            message.get("role").str() == Some("toolResult")
                || (message.has("stopReason") && message.has("provider"))
        };
        match record.get("type").str().unwrap_or_default() {
            "session" => ["id", "timestamp", "cwd"].iter().all(|key| record.has(key)),
            "message" if record.has("parentId") => record.get("message").has("role"),
            "message" => is_own_message(record.get("message")),
            "message_end" => record.get("message").has("role"),
            "message_update" => record.has("assistantMessageEvent"),
            "agent_end" => record.get("messages").items().any(is_own_message),
            _ => false,
        }
    }

    fn parse(record: Record) -> Result<Option<Timed<Line>>, Flaw> {
        Ok(Some(match record.peek().get("type").str() {
            Some("session") => {
                let Header { id, timestamp } = record.parse()?;
                (Line::Header { session_id: id }, timestamp)
            }
            Some("message" | "message_end") => {
                let Entry { id, timestamp, message } = record.parse()?;
                (Line::Message { id, message }, timestamp)
            }
            Some(kind) if PASSED_OVER.contains(&kind) => (Line::Other, None),
            _ => return json::check(record.bytes).map(|()| None),
        }))
    }

    fn begins_conversation(line: &Line) -> bool {
        matches!(line, Line::Header { .. })
    }

    fn take(&mut self, line: Line, builder: &mut ConversationBuilder, unknown: &mut UnknownKinds) {
        match line {
            Line::Header { session_id } => builder.meta.session_id = session_id,
            Line::Message { id: Some(id), .. } if !self.seen_entries.insert(id.clone()) => {}
            Line::Message { id, message } => self.take_message(id, *message, builder, unknown),
            Line::Other => {}
        }
    }
}

impl Pi {
    fn take_message(
        &mut self,
        id: Option<String>,
        message: Message,
        builder: &mut ConversationBuilder,
        unknown: &mut UnknownKinds,
    ) {
        match message {
            Message::User { content } => {
                let text = Sorted::counting(content, unknown).into_prompt();
                // pi delivers a prompt that steers a running turn after that turn's results.
                if self.follows_result && builder.waiting_calls().next().is_none() {
                    text.into_iter().for_each(|text| builder.add_to_prompt(text));
                } else {
                    builder.prompt(text);
                    self.follows_result = false;
                }
            }
            Message::Assistant(response) if response.is_mirror() => {}
            Message::Assistant(response) => {
                response.add_to(builder, id, unknown);
                self.follows_result = false;
            }
            Message::ToolResult { tool_call_id, tool_name, content, is_error } => {
                unknown.extend(content.iter().flat_map(Parts::unknown_kinds));
                let text = content.map(Parts::into_result).unwrap_or_default();
                builder.turn();
                builder.result(ToolStep {
                    call: Call::new(tool_name, tool_call_id, None),
                    exit_code: exit_code(&text).filter(|_| is_error),
                    result: Some(text.into()),
                    is_error,
                    ..ToolStep::default()
                });
                self.follows_result = true;
            }
            Message::Aside => {}
            Message::Unknown(kind) => unknown.add(kind),
        }
    }
}

impl Response {
    fn is_mirror(&self) -> bool {
        self.model.as_deref().is_some_and(|model| MIRRORS.contains(&model))
    }

    fn add_to(
        self,
        builder: &mut ConversationBuilder,
        entry_id: Option<String>,
        unknown: &mut UnknownKinds,
    ) {
        let Self { content, model, usage, stop_reason, error_message, timestamp } = self;
        let broke_off = match stop_reason.as_deref() {
            Some("error") => Some(Outcome::failed(error_message, None)),
            Some("aborted") => Some(Status::Cancelled.into()),
            _ => None,
        };
        let reply = Reply {
            // An entry's id is short, so only with the time does it tell a fork's copy.
            id: entry_id.zip(timestamp).map(|(id, time)| format!("{id} {time}")),
            model,
            stop_reason,
            usage: usage.and_then(Tokens::into_usage),
            ..Sorted::counting(content, unknown).into_reply()
        };

        builder.assume_request();
        if broke_off.is_none() || reply.text.is_some() || !reply.calls.is_empty() {
            builder.reply(reply);
        } else {
            builder.uses_models(reply.model);
            builder.tokens(reply.usage.unwrap_or_default());
            *builder.turn().partial_reasoning() = reply.reasoning;
        }
        match broke_off {
            Some(outcome) if outcome.status == Status::Failed => builder.error(outcome),
            Some(outcome) => builder.advance().may_end(outcome),
            None => {}
        }
    }
}

impl Tokens {
    /// pi writes zeros where it has no figures, as after a failed request, or for a model with no price.
    fn into_usage(self) -> Option<Usage> {
        let usage = Usage::of_tokens(self.input, self.output)
            .with_cache(self.cache_read, self.cache_write)
            .with_cost(self.cost.map(|cost| cost.total).filter(|&cost| cost > 0.0));
        let counts = [self.input, self.output, self.cache_read, self.cache_write];
        counts.iter().any(|&count| count > Some(0)).then(|| usage.with_cache_apart())
    }
}

fn exit_code(result: &str) -> Option<i64> {
    result.lines().next_back()?.strip_prefix("Command exited with code ")?.trim().parse().ok()
}
