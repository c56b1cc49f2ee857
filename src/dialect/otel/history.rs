//! What is kept of a model call's input, which replays the whole conversation every time.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use super::digest::digest;
use super::message::{Message, Part, Role, ToolResult};
use crate::json::Text;

#[derive(Default)]
pub(super) struct History {
    /// For each message, a digest of it and all before it. Empty if no input was recorded.
    pub prefixes: Vec<u64>,
    /// The text of the last prompt.
    pub prompt: Option<Arc<Text>>,
    pub ends_with_prompt: bool,
    /// The results that a call of the current turn could still be waiting for, in order.
    pub results: Vec<Arc<ToolResult>>,
    /// Some text or result was recorded, and not only the roles and types of the messages.
    pub has_content: bool,
}

impl History {
    pub(super) fn new(messages: Vec<Message>) -> Self {
        let chain = |before: &mut u64, message| {
            *before = extended(*before, message);
            Some(*before)
        };
        let has_content = |message: &Message| {
            message.texts().next().is_some()
                || message.parts.iter().any(|part| match part {
                    Part::ToolCallResponse(result) => result.value().is_some(),
                    _ => false,
                })
        };
        let prompt = messages.iter().rfind(|message| message.is_prompt());
        Self {
            prefixes: messages.iter().scan(0, chain).collect(),
            prompt: prompt.and_then(Message::text).map(Arc::new),
            ends_with_prompt: messages.last().is_some_and(Message::is_prompt),
            has_content: messages.iter().any(has_content),
            results: recent_results(messages),
        }
    }

    /// A digest of the whole input.
    pub(super) fn whole(&self) -> Option<u64> {
        self.prefixes.last().copied()
    }
}

/// The digest of a history with `message` added. It covers roles, text and call ids, as nothing
/// else is sure to be spelled the same when a response is replayed.
pub(super) fn extended(before: u64, message: &Message) -> u64 {
    let ids = message.parts.iter().filter_map(|part| match part {
        Part::ToolCall(request) => request.id.as_ref(),
        Part::ToolCallResponse(result) => result.call_id(),
        _ => None,
    });
    digest((before, message.role, message.text().unwrap_or_default(), ids.collect::<Vec<_>>()))
}

/// The results since the last prompt that the model replied to. Ids get reused, so a result that
/// precedes a call with its id is left out, and so is one without an id that precedes any reply.
fn recent_results(messages: Vec<Message>) -> Vec<Arc<ToolResult>> {
    let (mut results, mut called_later, mut is_replied_to) = (Vec::new(), HashSet::new(), false);
    for message in messages.into_iter().rev() {
        if is_replied_to && message.is_prompt() {
            break;
        }
        is_replied_to |= message.role == Role::Assistant;
        for part in message.parts.into_iter().rev() {
            match part {
                Part::ToolCall(request) => called_later.extend(request.id),
                Part::ToolCallResponse(result)
                    if result.call_id().map_or(!is_replied_to, |id| !called_later.contains(id)) =>
                {
                    results.push(Arc::new(result));
                }
                _ => {}
            }
        }
    }
    results.reverse();
    results
}

/// Keeps one copy of the prompts, results and tool lists that many spans repeat.
#[derive(Default)]
pub(super) struct Repeats {
    prompts: HashSet<Arc<Text>>,
    results: HashSet<Arc<ToolResult>>,
    offers: HashSet<Arc<[String]>>,
}

impl Repeats {
    pub(super) fn share(&mut self, history: &mut History, offer: &mut Option<Arc<[String]>>) {
        history.prompt.iter_mut().for_each(|prompt| share(&mut self.prompts, prompt));
        history.results.iter_mut().for_each(|result| share(&mut self.results, result));
        offer.iter_mut().for_each(|offer| share(&mut self.offers, offer));
    }
}

fn share<T: Eq + Hash + ?Sized>(held: &mut HashSet<Arc<T>>, value: &mut Arc<T>) {
    match held.get(value) {
        Some(earlier) => *value = earlier.clone(),
        None => drop(held.insert(value.clone())),
    }
}
