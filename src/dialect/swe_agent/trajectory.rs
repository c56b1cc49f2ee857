//! SWE-agent records a run twice. `trajectory` has every step as it ran, and `history` has the prompt
//! and the calls as the model made them.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde::Deserialize;

use super::command_call;
use super::info::Info;
use crate::build::{ConversationBuilder, Ending, Reply};
use crate::dialect::content::{Content, Sorted};
use crate::dialect::provider::ToolCall;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::frame::Record;
use crate::json::{self, Flaw, Text};
use crate::model::{Call, Outcome, ToolStep};
use crate::place::Place;

#[derive(Default)]
pub(super) struct Entry {
    action: Text,
    observation: Option<Text>,
    response: Option<Text>,
    thought: Option<Text>,
    seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename = "role", rename_all = "lowercase")]
pub(super) enum Message {
    System,
    User(Input),
    Tool(Input),
    Assistant(Response),
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
pub(super) struct Input {
    content: Content,
    #[serde(default)]
    tool_call_ids: Vec<Text>,
    #[serde(default)]
    is_demo: bool,
}

#[derive(Deserialize)]
pub(super) struct Response {
    content: Option<Content>,
    thought: Option<Text>,
    action: Option<Text>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
    #[serde(default)]
    is_demo: bool,
}

impl Entry {
    /// Parses member by member, because an entry also repeats the whole request so far.
    pub(super) fn parse(record: Record) -> Result<Self, Flaw> {
        let (mut entry, mut action) = (Self::default(), None);
        for (key, value) in record.peek().members() {
            match key {
                b"action" => action = json::parse(value.bytes())?,
                b"observation" => entry.observation = json::parse(value.bytes())?,
                b"response" => entry.response = json::parse(value.bytes())?,
                b"thought" => entry.thought = json::parse(value.bytes())?,
                b"execution_time" => entry.seconds = json::parse(value.bytes())?,
                _ => {}
            }
        }
        // Broken syntax ends the members early, so an entry that lacks one is checked in full.
        if entry.observation.is_none() || entry.thought.is_none() {
            json::check(record.bytes)?;
        }
        Ok(Self { action: action.ok_or(Flaw::Shape)?, ..entry })
    }

    /// What the program says, if it wrote this entry itself as it stopped. Before 1.0 the status stood
    /// as the action. A file that is cut off has lost its `status`, so the words must tell.
    fn exit_message(&self, status: Option<&str>) -> Option<Text> {
        let action = self.action.trim();
        if action.is_empty() && status.is_some_and(|it| it.starts_with("exit_")) {
            return self.response.clone().or_else(|| self.thought.clone());
        }
        let may_be_exit = action.is_empty() || action.starts_with("exit_");
        self.thought.clone().filter(|it| may_be_exit && it.starts_with("Exit due to "))
    }
}

pub(super) fn add(
    mut entries: Vec<(Place, Entry)>,
    mut history: Vec<(Place, Message)>,
    info: Info,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    builder.meta.fill(None, Some("SWE-agent".into()), info.swe_agent_version.clone());
    history.retain(|(_, message)| match message {
        Message::User(input) | Message::Tool(input) => !input.is_demo,
        Message::Assistant(response) => !response.is_demo,
        Message::System => false,
        Message::Unknown(kind) => {
            unknown.add(kind.clone());
            false
        }
    });
    let prompt = history.iter().position(|(_, message)| matches!(message, Message::User(_)));
    match prompt.map(|at| history.remove(at)) {
        Some((place, Message::User(input))) => {
            builder.at(place).prompt(Sorted::counting(input.content, unknown).into_prompt());
        }
        _ => builder.prompt(None),
    }

    let error = entries.last().and_then(|(_, last)| last.exit_message(info.status()));
    let exit = entries.pop_if(|_| error.is_some());
    if entries.is_empty() && exit.is_none() {
        add_history(history, builder, unknown);
    } else {
        add_entries(entries, history, builder);
    }
    if let Some((place, _)) = exit {
        builder.at(place);
    }
    builder.tokens(info.usage());
    let outcome = match info.status() {
        None if error.is_some() => Outcome::failed(error, None),
        _ => info.outcome(error.filter(|it| !it.is_empty())),
    };
    builder.end(Ending::new(outcome, info.submission));
}

fn add_entries(
    entries: Vec<(Place, Entry)>,
    history: Vec<(Place, Message)>,
    builder: &mut ConversationBuilder,
) {
    let mut calls_by_action = HashMap::<String, VecDeque<_>>::default();
    for (_, message) in history {
        if let Message::Assistant(Response { action: Some(action), tool_calls, .. }) = message {
            let calls = calls_by_action.entry(action.trim().to_owned()).or_default();
            calls.push_back(tool_calls.into_iter().next());
        }
    }
    for (place, Entry { action, observation, response, thought, seconds }) in entries {
        let recorded = calls_by_action.get_mut(action.trim()).and_then(VecDeque::pop_front);
        let Some(call) = call_of(&action, recorded.flatten()) else {
            // A response that could not be parsed, so the model was asked again.
            builder.at(place).reply(Reply { text: response, ..Reply::default() });
            continue;
        };
        let result = Some(observation.unwrap_or_default().into());
        let result = ToolStep { call: call.clone(), result, ..ToolStep::default() };
        let text = thought.map(|thought| thought.trim().into());
        builder.at(place).reply(Reply { text, calls: vec![call], ..Reply::default() });
        let step = builder.result(result);
        builder.set_duration(step, seconds.filter(|&it| it > 0.0).map(|it| (it * 1e3).round()));
    }
}

/// A demonstration has only its messages.
fn add_history(
    history: Vec<(Place, Message)>,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    for (place, message) in history {
        builder.at(place);
        match message {
            Message::Assistant(Response { content, thought, action, tool_calls, .. }) => {
                let whole = content.and_then(|it| Sorted::counting(it, unknown).into_reply().text);
                let text = thought.map(|thought| thought.trim().into()).or(whole);
                let call = call_of(&action.unwrap_or_default(), tool_calls.into_iter().next());
                builder.reply(Reply { text, calls: Vec::from_iter(call), ..Reply::default() });
            }
            Message::User(input) | Message::Tool(input) => {
                let named = input.tool_call_ids.into_iter().next();
                let named = named.map(|id| Call::new(None, Some(id), None));
                let Some(call) = named.or_else(|| builder.waiting_calls().next().cloned()) else {
                    continue;
                };
                let text = Sorted::counting(input.content, unknown).into_prompt();
                let result = Some(text.unwrap_or_default().into());
                builder.result(ToolStep { call, result, ..ToolStep::default() });
            }
            Message::System | Message::Unknown(_) => {}
        }
    }
}

/// The call as the model made it, or else one that is named after the action's first word.
fn call_of(action: &str, recorded: Option<ToolCall>) -> Option<Call> {
    let from_text = || Some(command_call(action.split_whitespace().next()?, None, action.trim()));
    recorded.map(Call::from).or_else(from_text)
}
