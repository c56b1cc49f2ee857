//! A `/debug-dump` folder, and the snapshot that a crash leaves.

use serde::Deserialize;

use super::fields::{Loose, Named, each, names, recorded_reason, status_by_reason};
use super::messages::{self, Message};
use super::screen;
use crate::build::{ConversationBuilder, Ending, Endings, Stamp, Time};
use crate::json::{self, Text, Value};
use crate::model::{Category, Outcome, Status};
use crate::place::Place;

/// One file of a dump.
pub(in crate::dialect) enum Part {
    Screen(Vec<(Place, screen::Item)>),
    Messages(Vec<(Place, Message)>),
    Request(Request),
    Ending(Place, LastEnding),
    Env(Env),
}

#[derive(Deserialize)]
pub(in crate::dialect) struct Request {
    tools: Loose<Named>,
}

/// How the last turn ended.
#[derive(Deserialize)]
pub(in crate::dialect) struct LastEnding {
    #[serde(default, deserialize_with = "json::present")]
    reason: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::dialect) struct Env {
    gth_version: Option<String>,
    model: Option<String>,
}

impl LastEnding {
    /// Overrules what the dump's other files imply for the last turn.
    fn apply(self, place: Place, builder: &mut ConversationBuilder) {
        let Some(reason) = recorded_reason(self.reason.as_ref()) else { return };
        let shown = builder.open_turn().map(|turn| turn.ending().outcome).unwrap_or_default();
        let status = reason.as_ref().map_or(shown.status, |reason| {
            use Category::{Completed, ContentRefusal, OutputTruncated};
            status_by_reason(reason).unwrap_or(match reason.category {
                Completed | ContentRefusal | OutputTruncated => Status::Completed,
                _ => Status::Failed,
            })
        });
        if !builder.has_turns() && status.is_aborted() {
            // A failure is kept even if the turn that it ended is not in the dump.
            builder.at(&place).prompt_or_derive(None);
        }
        let Some(turn) = builder.open_turn() else { return };
        let place = if status == shown.status { turn.end_place().clone() } else { place };
        let error = shown.error.filter(|_| status != Status::Completed);
        let outcome =
            Outcome { error, termination: reason, is_termination_recorded: true, ..status.into() };
        turn.end(Ending::new(outcome, turn.inferred_ending().answer), &place.into());
    }
}

impl Env {
    fn describe(self, builder: &mut ConversationBuilder) {
        builder.meta.version = self.gth_version.filter(|version| version != "unknown");
        self.model.iter().for_each(|model| builder.default_model(model));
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
    pub(super) fn into_conversation(self) -> Option<ConversationBuilder> {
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
        if is_screen_used {
            builder.meta.records = items.len() as u64;
            screen::add_items(items, &mut builder);
        } else {
            builder.meta.records = messages.len() as u64;
            messages::add_messages(messages, &mut builder);
        }
        if let Some((place, ending)) = ending {
            ending.apply(place, &mut builder);
        }
        let source = Place::file(&builder.turns().next()?.place().path);
        builder.source = source;
        tools.into_iter().for_each(|tools| builder.offer(tools));
        env.describe(&mut builder);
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
    pub(super) fn into_conversation(self, place: Place) -> ConversationBuilder {
        let mut builder = ConversationBuilder::new(place.clone(), Endings::Inferred);
        builder.meta.records = 1;
        let tail = each(self.transcript_tail).map(|message| (place.clone(), message)).collect();
        messages::add_messages(tail, &mut builder);
        self.env.unwrap_or_default().describe(&mut builder);
        let Thrown { name, message } = self.error.unwrap_or_default();
        builder.at(Stamp::new(place, self.timestamp)).fail_run(Outcome::failed(message, name));
        builder
    }
}
