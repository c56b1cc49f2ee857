//! Reduces the lines of a Gemini CLI session to its messages, each once and in its final state.

use foldhash::HashMap;

use super::chat::Chat;
use super::message::{Message, Repeated};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::place::Place;

#[derive(Default)]
pub(super) struct History {
    /// In order of first appearance, with `None` where a copy was dropped.
    messages: Vec<Option<(Message, Place)>>,
    positions: HashMap<String, usize>,
    /// It has a prompt or a response.
    has_begun: bool,
    /// The position of the latest response that is no copy.
    last_response: Option<usize>,
    /// No message before this position is a copy.
    checked: usize,
}

impl History {
    /// A message is written again whenever it gains tokens, calls or results.
    pub(super) fn add(&mut self, message: Message, place: Place) {
        let next = self.messages.len();
        let at = message.id.clone().map_or(next, |id| *self.positions.entry(id).or_insert(next));
        self.has_begun |= message.is_response() || message.is_prompt();
        if message.is_original_response() {
            self.last_response = self.last_response.max(Some(at));
        }
        match self.messages.get_mut(at) {
            None => self.messages.push(Some((message, place))),
            Some(Some(earlier)) => *earlier = (message, place),
            Some(None) => {}
        }
    }

    /// A snapshot repeats earlier messages, some under new ids. It is news only at the start.
    pub(super) fn add_snapshot(&mut self, messages: Vec<Message>, place: &Place) {
        if !self.has_begun {
            messages.into_iter().for_each(|message| self.add(message, place.clone()));
        }
    }

    /// The program took these messages out of the model's history. They stay in the report.
    ///
    /// To compress the history, it writes a summary and the latest messages under new ids, and then
    /// removes all that it had before. Those copies are dropped.
    pub(super) fn drop_replacements_of(&mut self, removed: &[String]) {
        let last_removed = removed.iter().filter_map(|id| self.positions.get(id).copied()).max();
        let Some((last_removed, last_response)) = last_removed.zip(self.last_response) else {
            return;
        };
        let start = self.checked.max(last_removed + 1);
        self.checked = self.messages.len();
        let later = &mut self.messages[start..];
        // A history begins with the user, and an unanswered prompt has no response after it.
        let mut onwards = later.iter().flatten().map(|(message, _)| message);
        if last_removed >= last_response
            && onwards.any(Message::is_prompt)
            && onwards.any(Message::is_response)
        {
            later.fill_with(|| None);
        }
    }

    pub(super) fn add_to(self, chat: &mut Chat, unknown: &mut UnknownKinds) {
        let mut messages = self.messages.into_iter().flatten().collect::<Vec<_>>().into_iter();
        while let Some((message, place)) = messages.next() {
            let mut repeated = Repeated::default();
            if message.is_response() {
                let later = messages.as_slice().iter().map(|(later, _)| later);
                let until_next = later.take_while(|later| !later.is_response());
                repeated.extend(until_next.flat_map(Message::repeated_results));
            }
            message.add_to(chat, place, &repeated, unknown);
        }
    }
}
