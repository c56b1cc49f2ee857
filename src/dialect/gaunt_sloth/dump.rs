//! A `/debug-dump` folder, and the snapshot that a crash leaves.

use serde::Deserialize;

use super::fields::{Loose, Named, each, names};
use super::messages::{self, Message};
use super::screen;
use super::termination::RecordedEnding;
use crate::build::{ConversationBuilder, Endings, Stamp, Time};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::Text;
use crate::log::Log;
use crate::model::Outcome;
use crate::place::Place;

/// One file of a dump.
pub(in crate::dialect) enum Part {
    Screen(Vec<(Place, screen::Item)>),
    Messages(Vec<(Place, Message)>),
    Request(Request),
    Ending(Place, RecordedEnding),
    Env(Env),
}

#[derive(Deserialize)]
pub(in crate::dialect) struct Request {
    tools: Loose<Named>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::dialect) struct Env {
    gth_version: Option<String>,
    model: Option<String>,
}

impl Env {
    fn version(&self) -> Option<String> {
        self.gth_version.clone().filter(|version| version != "unknown")
    }

    fn report(&self, unknown: UnknownKinds, path: &str, log: &mut Log) {
        let producer = self.version().map(|version| format!("Gaunt Sloth {version}"));
        unknown.report(path, producer.as_deref(), log);
    }
}

pub(super) struct Dump(Vec<Part>);

impl Dump {
    pub(super) fn of(part: Part) -> Self {
        Self(vec![part])
    }

    pub(super) fn lacks(&self, part: &Part) -> bool {
        self.0.iter().all(|own| std::mem::discriminant(own) != std::mem::discriminant(part))
    }

    pub(super) fn add(&mut self, part: Part) {
        self.0.push(part);
    }

    /// `None` if the dump was made before the first prompt.
    pub(super) fn into_conversation(self, log: &mut Log) -> Option<ConversationBuilder> {
        let (mut items, mut messages) = (Vec::new(), Vec::new());
        let (mut tools, mut ending, mut env) = (None, None, Env::default());
        for part in self.0 {
            match part {
                Part::Screen(part) => items = part,
                Part::Messages(part) => messages = part,
                Part::Request(request) => tools = names(request.tools),
                Part::Ending(place, part) => ending = Some((place, part)),
                Part::Env(part) => env = part,
            }
        }
        let has_prompt = items.iter().any(|(_, item)| matches!(item, screen::Item::User { .. }));
        let is_screen_used = has_prompt || messages.is_empty();
        // Which file is the conversation's source is known once its first turn has begun.
        let mut builder = ConversationBuilder::new(Place::file(&"".into()), Endings::Inferred);
        builder.meta.version = env.version();
        let (first, unknown) = if is_screen_used {
            builder.meta.records = items.len() as u64;
            (items.first().map(|it| it.0.clone()), screen::add_items(items, &mut builder))
        } else {
            builder.meta.records = messages.len() as u64;
            let first = messages.first().map(|it| it.0.clone());
            (first, messages::add_messages(messages, &mut builder))
        };
        if let Some(first) = first {
            env.report(unknown, first.path(), log);
        }
        if let Some((place, ending)) = ending {
            ending.apply(place, &mut builder);
        }
        let source = Place::file(&builder.turns().next()?.place().path);
        builder.source = source;
        tools.into_iter().for_each(|tools| builder.offer(tools));
        env.model.iter().for_each(|model| builder.default_model(model));
        Some(builder)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::dialect) struct Crash {
    timestamp: Option<Time>,
    error: Option<Thrown>,
    env: Option<Env>,
    transcript_tail: Loose<Message>,
}

#[derive(Default, Deserialize)]
struct Thrown {
    name: Option<Text>,
    message: Option<Text>,
}

impl Crash {
    /// The last few messages, and then a failure of the whole process.
    pub(super) fn into_conversation(self, place: Place, log: &mut Log) -> ConversationBuilder {
        let mut builder = ConversationBuilder::new(place.clone(), Endings::Inferred);
        let env = self.env.unwrap_or_default();
        (builder.meta.records, builder.meta.version) = (1, env.version());
        let tail = each(self.transcript_tail).map(|message| (place.clone(), message)).collect();
        env.report(messages::add_messages(tail, &mut builder), place.path(), log);
        env.model.iter().for_each(|model| builder.default_model(model));
        let Thrown { name, message } = self.error.unwrap_or_default();
        builder.at(Stamp::new(place, self.timestamp)).fail_run(Outcome::failed(message, name));
        builder
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_turn_has_the_version_that_its_dump_names() {
        let dump = r#"[{"kind":"user","id":1,"text":"Go."}] {"gthVersion":"2.0.3"}"#;
        let report = crate::Reader::new().read_from("a", dump.as_bytes());
        assert_eq!(report.conversations[0].turns[0].version.as_deref(), Some("2.0.3"));
    }
}
