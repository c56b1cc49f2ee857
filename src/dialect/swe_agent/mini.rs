//! mini-swe-agent's list of messages, in which every call is a `bash` command.

use serde::Deserialize;

use super::command_call;
use super::info::Info;
use crate::build::{ConversationBuilder, Ending, Reply, Stamp, Time};
use crate::dialect::completion::Completion;
use crate::dialect::content::{Content, Parts, Sorted};
use crate::dialect::provider::OpenAiUsage;
use crate::dialect::provider::ToolCall;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::frame::Record;
use crate::json::{Flaw, Text};
use crate::model::{Call, ToolFault, ToolStep, Usage};
use crate::place::Place;

/// The end of the words with which a command hands in the work, in any version.
const SUBMITS: &str = "_FINAL_OUTPUT";

pub(super) enum Message {
    System,
    User(Input),
    Tool(Input),
    Assistant(Box<Response>),
    Exit(Input),
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
pub(super) struct Input {
    #[serde(alias = "output")]
    content: Option<Parts>,
    #[serde(alias = "call_id")]
    tool_call_id: Option<Text>,
    timestamp: Option<f64>,
    extra: Option<Box<Extra>>,
}

#[derive(Deserialize)]
pub(super) struct Response {
    content: Option<Content>,
    reasoning_content: Option<Text>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
    timestamp: Option<f64>,
    extra: Option<Extra>,
    /// With the Responses API, the message is the response itself, and has these.
    #[serde(default)]
    output: Vec<OutputItem>,
    model: Option<String>,
    usage: Option<OpenAiUsage>,
}

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "snake_case")]
enum OutputItem {
    Message {
        content: Content,
    },
    /// `extra.actions` repeats it.
    FunctionCall,
    Reasoning,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Default, Deserialize)]
struct Extra {
    actions: Option<Vec<Action>>,
    response: Option<Completion>,
    timestamp: Option<f64>,
    returncode: Option<i64>,
    exception_info: Option<String>,
}

#[derive(Deserialize)]
struct Action {
    command: Text,
    tool_call_id: Option<Text>,
}

impl Message {
    pub(super) fn parse(record: Record) -> Result<Self, Flaw> {
        let kind = ["role", "object", "type"].iter().find_map(|key| record.peek().get(key).str());
        Ok(match kind {
            Some("system") => Self::System,
            Some("user") => Self::User(record.parse()?),
            Some("tool" | "function_call_output") => Self::Tool(record.parse()?),
            Some("assistant" | "response") => Self::Assistant(record.parse()?),
            Some("exit") => Self::Exit(record.parse()?),
            Some(_) => Self::Unknown(UnknownKind::of(record.peek())),
            None => return Err(Flaw::Shape),
        })
    }

    fn time(&self) -> Option<Time> {
        let (own, extra) = match self {
            Self::User(it) | Self::Tool(it) | Self::Exit(it) => (it.timestamp, it.extra.as_deref()),
            Self::Assistant(it) => (it.timestamp, it.extra.as_ref()),
            Self::System | Self::Unknown(_) => return None,
        };
        Some(Time((own.or_else(|| extra?.timestamp)? * 1e3) as i64))
    }
}

pub(super) fn add(
    mut messages: Vec<(Place, Message)>,
    info: Info,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    builder.meta.fill(None, Some("mini-swe-agent".into()), info.mini_version.clone());
    let exit = messages.pop_if(|(_, last)| matches!(last, Message::Exit(_)));
    // The interactive agent says of the command that submitted that it was not executed.
    let is_filler = |(_, last): &mut (Place, Message)| match last {
        Message::User(input) | Message::Tool(input) => input.was_not_run(),
        _ => false,
    };
    while info.is_submitted() && messages.pop_if(is_filler).is_some() {}

    let mut last_remark = None;
    for (place, message) in messages {
        builder.at(Stamp::new(place, message.time()));
        last_remark = add_message(message, builder, unknown);
    }
    let has_exit = exit.is_some();
    let exit_message = exit.and_then(|(place, exit)| {
        builder.at(place);
        add_message(exit, builder, unknown)
    });
    if info.is_submitted() {
        answer_submit(info.submission.clone(), has_exit, builder);
    }
    // Version 1 has no `exit` message, and keeps an exception's text as the submission.
    let errors = [exit_message, info.exception_str.clone(), info.submission.clone(), last_remark];
    let error = errors.into_iter().flatten().find(|it| !it.trim().is_empty());
    builder.turn();
    builder.tokens(info.usage());
    builder.end(Ending::new(info.outcome(error), info.submission));
}

/// Returns the text of a message that may say why the run stopped.
fn add_message(
    message: Message,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) -> Option<Text> {
    match message {
        Message::System => {}
        Message::Unknown(kind) => unknown.add(kind),
        Message::Exit(mut input) => return Some(input.take_text(unknown)),
        Message::Assistant(response) => {
            builder.assume_request();
            builder.reply(response.into_reply(unknown));
        }
        Message::User(mut input) if !builder.has_turns() => {
            builder.prompt(input.take_text(unknown))
        }
        Message::User(mut input) => {
            // A response that could not be parsed is kept only in the complaint about it.
            let rejected = input.extra.as_ref().and_then(|it| it.response.as_ref()?.usage);
            builder.tokens(rejected.map(Usage::from).unwrap_or_default());
            let Some(call) = builder.waiting_calls().next().cloned() else {
                return Some(input.take_text(unknown));
            };
            builder.result(input.into_result(call, unknown));
        }
        Message::Tool(mut input) => {
            let call = Call::new(Some("bash".into()), input.tool_call_id.take(), None);
            builder.turn();
            builder.result(input.into_result(call, unknown));
        }
    }
    None
}

/// The command that submits ends the run, and so gets no result of its own. Without `is_whole`, a
/// waiting command may as well be one whose result was cut off.
fn answer_submit(submission: Option<Text>, is_whole: bool, builder: &mut ConversationBuilder) {
    let waiting: Vec<_> = builder.waiting_calls().cloned().collect();
    let submits = |call: &&Call| call.args.as_ref().is_some_and(|it| it.as_str().contains(SUBMITS));
    if let Some(call) = waiting.iter().find(submits).or(waiting.first().filter(|_| is_whole)) {
        let result = Some(submission.unwrap_or_default().into());
        builder.result(ToolStep { call: call.clone(), result, ..ToolStep::default() });
    }
}

impl Input {
    fn take_text(&mut self, unknown: &mut UnknownKinds) -> Text {
        unknown.extend(self.content.iter().flat_map(|it| it.unknown_kinds_in("message")));
        self.content.take().map(Parts::into_result).unwrap_or_default()
    }

    fn was_not_run(&self) -> bool {
        let exception = self.extra.as_ref().and_then(|it| it.exception_info.as_deref());
        exception == Some("action was not executed")
    }

    fn into_result(mut self, call: Call, unknown: &mut UnknownKinds) -> ToolStep {
        let text = self.take_text(unknown);
        let in_text = || {
            let rest = text.trim_start().strip_prefix("<returncode>")?;
            rest.split_once("</returncode>")?.0.trim().parse().ok()
        };
        let code = self.extra.as_ref().and_then(|it| it.returncode).or_else(in_text);
        // Version 1 has only words for a command that the person rejected, or that ran out of time.
        let fault = if self.was_not_run() || text.starts_with("Command not executed.") {
            Some(ToolFault::RefusedByUser)
        } else {
            text.starts_with("The last command <command>").then_some(ToolFault::Failed)
        };
        ToolStep {
            call,
            result: Some(text.into()),
            is_error: code.is_some_and(|code| code != 0),
            exit_code: code.filter(|&code| code != -1),
            fault,
            ..ToolStep::default()
        }
    }
}

impl Response {
    fn into_reply(self, unknown: &mut UnknownKinds) -> Reply {
        let Extra { actions, response, .. } = self.extra.unwrap_or_default();
        let mut blocks = self.content.map(Content::into_blocks).unwrap_or_default();
        for item in self.output {
            match item {
                OutputItem::Message { content } => blocks.extend(content.into_blocks()),
                OutputItem::Unknown(kind) => unknown.add(kind),
                OutputItem::FunctionCall | OutputItem::Reasoning => {}
            }
        }
        let reply = Sorted::counting(Content::Parts(blocks), unknown).into_reply();
        let bash = |id, command: &str| command_call("bash", id, command);
        let calls = match actions {
            Some(actions) => {
                actions.into_iter().map(|it| bash(it.tool_call_id, &it.command)).collect()
            }
            None if self.tool_calls.is_empty() => {
                let command = reply.text.as_deref().and_then(fenced_command);
                Vec::from_iter(command.map(|command| bash(None, command)))
            }
            None => self.tool_calls.into_iter().map(Call::from).collect(),
        };
        let Completion { model, choices, usage, .. } = response.unwrap_or_default();
        Reply {
            calls,
            model: model.or(self.model),
            usage: usage.or(self.usage).map(Usage::from),
            stop_reason: choices.into_iter().next().and_then(|it| it.finish_reason),
            reasoning: self.reasoning_content.filter(|it| !it.is_empty()).or(reply.reasoning),
            ..reply
        }
    }
}

/// The command in a response of version 1, which runs nothing unless there is exactly one.
fn fenced_command(text: &str) -> Option<&str> {
    let commands = |fence: &str| {
        let (mut rest, mut commands) = (text, Vec::new());
        while let Some((_, after)) = rest.split_once(fence) {
            rest = after;
            if after.trim_start_matches([' ', '\t', '\r']).starts_with('\n') {
                let Some((command, after)) = after.split_once("\n```") else { break };
                commands.push(command.trim());
                rest = after;
            }
        }
        commands
    };
    let mut found = ["```mswea_bash_command", "```bash"].into_iter().map(commands);
    found.find(|it| !it.is_empty()).filter(|it| it.len() == 1)?.pop()
}
