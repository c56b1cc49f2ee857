//! Streams one trajectory of either program. Their settings, which may hold a key, are never kept.

use super::info::Info;
use super::{mini, trajectory};
use crate::build::{ConversationBuilder, Endings};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::{Record, Source};
use crate::json::Flaw;
use crate::place::Place;

pub(super) struct Document {
    place: Place,
    entries: Vec<(Place, trajectory::Entry)>,
    history: Vec<(Place, trajectory::Message)>,
    /// Only mini-swe-agent has this list, and it has neither of the others.
    messages: Option<Vec<(Place, mini::Message)>>,
    info: Info,
}

impl Document {
    /// A retrying agent repeats the attempt that it chose at the top. Until it has chosen, the latest
    /// attempt stands for the run.
    pub(super) fn read(source: &mut Source) -> Self {
        let (mut top, mut latest) = (Self::new(source), None);
        source.members(|source, key| match key {
            "attempts" => source.items(|source| {
                let mut attempt = Self::new(source);
                source.members(|source, key| attempt.read_member(source, key));
                latest = Some(attempt).filter(|it| it.records() > 0).or(latest.take());
            }),
            _ => top.read_member(source, key),
        });
        let Some(latest) = latest.filter(|_| top.records() == 0) else { return top };
        source.log.note(&latest.place, "no attempt was chosen, so only the last one was read");
        latest
    }

    fn new(source: &Source) -> Self {
        let (entries, history) = (Vec::new(), Vec::new());
        Self { place: source.place(), entries, history, messages: None, info: Info::default() }
    }

    fn read_member(&mut self, source: &mut Source, key: &str) {
        match key {
            "trajectory" => self.entries = list(source, key, trajectory::Entry::parse),
            "history" => self.history = list(source, key, |it| it.parse()),
            "messages" => self.messages = Some(list(source, key, mini::Message::parse)),
            "info" => self.info = source.parse().unwrap_or_default(),
            _ => {}
        }
    }

    fn records(&self) -> usize {
        self.entries.len() + self.history.len() + self.messages.as_ref().map_or(0, Vec::len)
    }

    /// `None` if it holds neither a record nor an ending.
    pub(super) fn into_conversation(
        self,
        unknown: &mut UnknownKinds,
    ) -> Option<ConversationBuilder> {
        if self.records() == 0 && self.info.status().is_none() {
            return None;
        }
        let mut builder =
            ConversationBuilder::new(Place::file(&self.place.path), Endings::Recorded);
        builder.meta.records = self.records() as u64;
        builder.at(&self.place);
        match self.messages {
            Some(messages) => mini::add(messages, self.info, &mut builder, unknown),
            None => trajectory::add(self.entries, self.history, self.info, &mut builder, unknown),
        }
        Some(builder)
    }
}

fn list<T: Send>(
    source: &mut Source,
    key: &str,
    parse: fn(Record) -> Result<T, Flaw>,
) -> Vec<(Place, T)> {
    if source.peek().exists() && !source.peek().is_array() {
        source.log.damage(source.place(), format!("skipped `{key}`, which is not a list"));
    }
    source.map_items(|record: Record| Ok(Some((record.place(), parse(record)?))))
}
