//! Streams one sample, which can be larger than a record may be.

use foldhash::HashMap;
use serde::Deserialize;

use super::attachments::Attachments;
use super::message::Message;
use super::trace::{Output, Tokens, Trace};
use crate::build::Time;
use crate::frame::{Record, Source};
use crate::json::{Text, Value};
use crate::model::Usage;
use crate::place::Place;

pub(in crate::dialect) struct Sample {
    pub(super) place: Place,
    pub(super) id: Option<Value>,
    pub(super) epoch: Option<u64>,
    /// The prompt, if it is plain text.
    pub(super) input: Option<Text>,
    pub(super) messages: Vec<(Message, Place)>,
    pub(super) output: Output,
    /// Of all models, those of graders and sub-agents included.
    pub(super) usage: Usage,
    pub(super) started: Option<Time>,
    pub(super) seconds: Option<f64>,
    pub(super) error: Option<(Failure, Place)>,
    pub(super) limit: Option<(Limit, Place)>,
    pub(super) trace: Trace,
    pub(super) is_cut_off: bool,
    attachments: HashMap<String, Text>,
}

#[derive(Deserialize)]
pub(super) struct Failure {
    pub message: Option<Text>,
}

#[derive(Deserialize)]
pub(super) struct Limit {
    pub r#type: Option<Text>,
    pub reason: Option<Text>,
}

impl Sample {
    pub(super) fn new(place: Place) -> Self {
        Self {
            place,
            id: None,
            epoch: None,
            input: None,
            messages: Vec::new(),
            output: Output::default(),
            usage: Usage::default(),
            started: None,
            seconds: None,
            error: None,
            limit: None,
            trace: Trace::default(),
            is_cut_off: false,
            attachments: HashMap::default(),
        }
    }

    pub(super) fn read(source: &mut Source) -> Option<Self> {
        let mut sample = Self::new(source.place());
        source.members(|source, key| sample.read_member(source, key));
        sample.finish(source)
    }

    pub(super) fn read_member(&mut self, source: &mut Source, key: &str) {
        match key {
            "id" => self.id = source.parse(),
            "epoch" => self.epoch = source.parse(),
            "input" if source.peek().is_string() => self.input = source.parse(),
            "messages" if !source.peek().is_array() => {
                source.log.damage(source.place(), "skipped `messages`, which is not a list");
            }
            "messages" => {
                self.messages = source.map_items(|it: Record| Ok(Some((it.parse()?, it.place()))));
            }
            "output" => self.output = source.parse().unwrap_or_default(),
            "model_usage" => source.members(|source, _| {
                self.usage =
                    self.usage + source.parse::<Tokens>().map(Usage::from).unwrap_or_default();
            }),
            "started_at" => self.started = source.parse(),
            "total_time" => self.seconds = source.parse(),
            "error" => self.error = placed(source),
            "limit" => self.limit = placed(source),
            "events" => self.trace = Trace::read(source),
            "attachments" => source.members(|source, hash| {
                self.attachments.extend(source.parse().map(|text| (hash.to_owned(), text)));
            }),
            // The first logs keep those two one level down.
            "transcript" => source.members(|source, key| match key {
                "events" => self.read_member(source, key),
                "content" => self.read_member(source, "attachments"),
                _ => {}
            }),
            _ => {}
        }
    }

    /// Puts its attachments in their places. `None` if nothing of it was read.
    pub(super) fn finish(mut self, source: &mut Source) -> Option<Self> {
        self.is_cut_off = source.is_broken();
        if self.messages.is_empty() && (self.is_cut_off || self.id.is_none()) {
            if !self.is_cut_off {
                source.log.skipped(&self.place, 1, "skipped a value that is no sample".into());
            }
            return None;
        }
        let mut attachments =
            Attachments::new(std::mem::take(&mut self.attachments), self.messages.len());
        self.messages.iter_mut().for_each(|(message, _)| message.resolve(&mut attachments));
        let error = self.error.as_mut().and_then(|(error, _)| error.message.as_mut());
        let texts = [self.input.as_mut(), self.output.completion.as_mut(), error];
        texts.into_iter().flatten().for_each(|text| attachments.resolve_text(text));
        attachments.report(&self.place, &mut source.log);
        Some(self)
    }

    /// By epoch and then by id, with numbers before text.
    pub(super) fn order(&self) -> impl Ord + use<> {
        let number = self.id.as_ref().and_then(Value::parse::<i64>);
        let text = self.id.as_ref().map(|id| id.as_str().to_owned());
        (self.epoch, number.is_none(), number, text)
    }
}

fn placed<T: serde::de::DeserializeOwned>(source: &mut Source) -> Option<(T, Place)> {
    let place = source.place();
    Some((source.parse()?, place))
}
