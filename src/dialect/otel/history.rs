//! What is kept of a model call's input, which replays the whole conversation every time.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::digest::digest;
use super::event::{Event, Logged};
use super::message::{Message, Part, Role, ToolResult};
use super::operation::{Facts, Operation};
use crate::json::Text;
use crate::model::Call;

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
    end: RunningDigest,
}

impl History {
    pub(super) fn new(messages: Vec<Message>) -> Self {
        let mut end = RunningDigest::default();
        let prefixes = messages.iter().map(|message| end.add(message)).collect();
        let has_content = |message: &Message| {
            message.texts().next().is_some()
                || message.parts.iter().any(|part| match part {
                    Part::ToolCallResponse(result) => result.value().is_some(),
                    _ => false,
                })
        };
        let prompt = messages.iter().rfind(|message| message.is_prompt());
        Self {
            prefixes,
            end,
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

    /// A digest of the input with this response after it.
    pub(super) fn followed_by(&self, text: &Text, calls: &[Call]) -> Option<u64> {
        let ids = calls.iter().filter_map(|call| call.id.as_ref());
        self.whole().map(|_| self.end.clone().extend([text], ids))
    }
}

/// A digest of the messages so far. It covers roles, text and call ids, as nothing else is sure to
/// be spelled the same when a response is replayed. It does not depend on how a response is split
/// into messages, or on the line feeds that join them.
#[derive(Clone, Default)]
struct RunningDigest {
    text: DefaultHasher,
    ids: u64,
}

impl RunningDigest {
    fn add(&mut self, message: &Message) -> u64 {
        let is_response = message.role == Role::Assistant;
        let ids = message.parts.iter().filter_map(|part| match part {
            Part::ToolCall(request) => request.call_id(),
            Part::ToolCallResponse(result) if !is_response => result.call_id(),
            _ => None,
        });
        if is_response {
            return self.extend(message.texts(), ids);
        }
        (message.role, message.text()).hash(&mut self.text);
        self.extend([], ids)
    }

    fn extend<'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a Text>,
        ids: impl Iterator<Item = &'a Text>,
    ) -> u64 {
        let lines = texts.into_iter().flat_map(|text| text.split('\n'));
        lines.for_each(|line| self.text.write(line.as_bytes()));
        self.ids = ids.fold(self.ids, |before, id| digest((before, id)));
        digest((self.text.finish(), self.ids))
    }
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
                Part::ToolCall(request) => called_later.extend(request.call_id().cloned()),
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
    /// By [`Logged::digest`].
    messages: HashMap<u64, Arc<Message>>,
}

impl Repeats {
    pub(super) fn share(&mut self, facts: &mut Facts) {
        let Operation::Model(model) = &mut facts.operation else { return };
        model.history.prompt.iter_mut().for_each(|prompt| share(&mut self.prompts, prompt));
        model.history.results.iter_mut().for_each(|result| share(&mut self.results, result));
        model.offer.iter_mut().for_each(|offer| share(&mut self.offers, offer));
    }

    pub(super) fn share_logged(&mut self, log: &mut Logged) {
        match &mut log.event {
            Event::Input(message) => {
                *message = self.messages.entry(log.digest).or_insert(message.clone()).clone();
            }
            Event::Details(facts) => self.share(facts),
            _ => {}
        }
    }
}

fn share<T: Eq + Hash + ?Sized>(held: &mut HashSet<Arc<T>>, value: &mut Arc<T>) {
    match held.get(value) {
        Some(earlier) => *value = earlier.clone(),
        None => drop(held.insert(value.clone())),
    }
}
