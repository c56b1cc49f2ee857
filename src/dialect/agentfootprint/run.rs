//! The events of one run, and the conversation that several runs make.

use std::collections::HashMap;
use std::sync::Arc;

use super::event::Fact;
use super::record::{Events, Ids, Segment};
use super::translate::Translator;
use crate::build::{ConversationBuilder, Endings, OwnId};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::Text;
use crate::log::Log;
use crate::place::Place;

/// One recording, or the events of a log that share a run id.
pub(super) struct Run {
    path: Arc<str>,
    segments: Vec<Segment>,
    /// The snapshot's own run id, for a recording whose events have none.
    pub fallback_id: Option<Text>,
    /// The original of the run's last failure, as its snapshot kept it.
    pub raw_error: Option<Text>,
    pub is_complete: bool,
    pub version: Option<String>,
}

impl Run {
    pub(super) fn new(path: &Arc<str>, events: Events) -> Self {
        Self {
            path: path.clone(),
            segments: events.segments,
            fallback_id: None,
            raw_error: None,
            is_complete: false,
            version: None,
        }
    }

    /// The runs of a log, in order of first appearance.
    pub(super) fn split(path: &Arc<str>, log: Events) -> Vec<Self> {
        let (mut runs, mut positions, mut current) = (Vec::new(), HashMap::new(), 0);
        for segment in log.segments {
            if let Some(ids) = &segment.ids {
                // Events before the first id go with it.
                let next = if positions.is_empty() { 0 } else { runs.len() };
                current = *positions.entry(ids.run_id.clone()).or_insert(next);
            }
            if current == runs.len() {
                runs.push(Self::new(path, Events::default()));
            }
            runs[current].segments.push(segment);
        }
        runs
    }

    fn add_to(mut self, builder: &mut ConversationBuilder) {
        // A snapshot keeps the original of the last turn's last failure.
        let events = self.segments.iter_mut().flat_map(|segment| &mut segment.events);
        let last_marker =
            events.rev().find(|it| matches!(it.fact, Fact::TurnStart(_) | Fact::Fatal(_)));
        if let Some(Fact::Fatal(fatal)) = last_marker.map(|event| &mut event.fact) {
            fatal.raw_error = self.raw_error;
        }

        let source = builder.source.clone();
        builder.at(&source).branch = None;
        builder.begin_run();
        builder.meta.version = self.version;
        let mut translator = Translator::default();
        for event in self.segments.into_iter().flat_map(|segment| segment.events) {
            translator.take(event, builder);
        }
        translator.finish(builder);
        if self.is_complete {
            builder.at(source).branch = None;
            builder.complete_derived_turn();
        }
    }

    /// The ids of its first event that has any. An empty id counts as missing.
    pub(super) fn ids(&self) -> Ids {
        let first = self.segments.iter().find_map(|segment| segment.ids.clone());
        let ids =
            first.unwrap_or_else(|| Ids { run_id: self.fallback_id.clone(), session_id: None });
        let given = |id: Option<Text>| id.filter(|id| !id.is_empty());
        Ids { run_id: given(ids.run_id), session_id: given(ids.session_id) }
    }
}

/// Tells of the events of an unknown type in the runs of one file.
pub(super) fn report_unknown(runs: &mut [Run], path: &str, log: &mut Log) {
    let (mut unknown, mut version) = (UnknownKinds::default(), None);
    for run in runs {
        for segment in run.segments.iter_mut().filter(|segment| !segment.unknown.is_empty()) {
            unknown.extend(std::mem::take(&mut segment.unknown));
            version = version.or(run.version.as_deref());
        }
    }
    let producer = version.map(|version| format!("agentfootprint {version}"));
    unknown.report(path, producer.as_deref(), log);
}

/// `runs` is never empty.
pub(super) fn conversation(runs: Vec<Run>, own_id: Option<OwnId>) -> ConversationBuilder {
    let mut builder = ConversationBuilder::new(Place::file(&runs[0].path), Endings::Recorded);
    let meta = &mut builder.meta;
    (meta.session_id, meta.own_id, meta.runs) =
        (runs[0].ids().session_id, own_id, runs.len() as u64);
    meta.records = runs.iter().flat_map(|run| &run.segments).map(|segment| segment.count).sum();
    let first_version = runs.iter().find_map(|run| run.version.clone());
    runs.into_iter().for_each(|run| run.add_to(&mut builder));
    builder.meta.version = first_version;
    builder.drop_lone_empty_turn();
    builder
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn each_turn_has_the_version_of_its_own_run() {
        let envelope = |version: Option<&str>| {
            let event = json!({"type": "agentfootprint.agent.turn_start",
                "payload": {"userPrompt": "Go"}, "meta": {"sessionId": "s"}});
            json!({"format": "agentfootprint.recording.v1",
                "producer": {"agentfootprintVersion": version}, "recording": {"events": [event]}})
            .to_string()
        };
        let versions = [Some("9.1.0"), None, Some("9.2.0")];
        let report =
            crate::Reader::new().read_from("a", versions.map(envelope).concat().as_bytes());
        let turns = &report.conversations[0].turns;
        assert_eq!(turns.iter().map(|turn| turn.version.as_deref()).collect::<Vec<_>>(), versions);
    }
}
