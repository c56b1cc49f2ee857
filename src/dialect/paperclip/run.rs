//! One run, from whichever of its files there are, as one turn.

use super::api::RunRecord;
use super::run_log::{RunLog, Stamp, Story};
use crate::json::Text;
use crate::model::{Event, EventKind, Outcome, Status, Thread, TurnEnd, TurnStart};
use crate::place::Place;

pub(super) struct Run {
    /// The first file that tells of it, and that file's position in the input.
    pub source: Place,
    pub position: usize,
    pub log: Option<RunLog>,
    pub record: Option<(Place, Box<RunRecord>)>,
    pub prompt: Option<Text>,
    pub first_event_ms: Option<i64>,
    /// How many objects of the API it has.
    pub responses: u64,
}

impl Run {
    pub(super) fn new(source: Place, position: usize) -> Self {
        let (log, record, prompt) = (None, None, None);
        Self { source, position, log, record, prompt, first_event_ms: None, responses: 0 }
    }

    pub(super) fn record(&self) -> Option<&RunRecord> {
        self.record.as_ref().map(|(_, record)| &**record)
    }

    pub(super) fn session_id(&self) -> Option<&Text> {
        let logged = self.log.as_ref().and_then(|log| log.story.session_id.as_ref());
        logged.or_else(|| self.record()?.session_id_after.as_ref()).filter(|id| !id.is_empty())
    }

    pub(super) fn started_ms(&self) -> Option<i64> {
        let logged = self.log.as_ref().and_then(|log| log.first.time_ms);
        logged.or_else(|| Some(self.record()?.started_at?.0)).or(self.first_event_ms)
    }

    /// `session_cost` is the session's running total after the run before, and then after this one.
    pub(super) fn append_to(self, thread: &mut Thread, session_cost: &mut Option<f64>) {
        let mut start = Stamp { place: self.source.clone(), time_ms: self.started_ms() };
        let (mut end, mut story) = (Stamp { time_ms: None, ..start.clone() }, Story::default());
        let has_log = self.log.is_some();
        if let Some(log) = self.log {
            (start.place, end, story) = (log.first.place, log.last, log.story);
            thread.records += log.records;
        }
        let mut outcome = Outcome::default();
        if let Some(ending) = story.ending {
            (outcome, end.place) = ending;
        }
        let mut totals = story.usage;
        let own_cost =
            share(std::mem::replace(session_cost, story.session_cost), story.session_cost);
        totals.cost_usd = totals.cost_usd.or(own_cost.filter(|_| totals.recorded().is_some()));
        let mut answer = story.answer.or_else(|| last_words(&story.events));

        if let Some((place, record)) = self.record {
            let logged = outcome.status;
            outcome = record.overrule(outcome);
            if outcome.status != logged {
                end.place = place;
            }
            start.time_ms = record.started_at.map(|time| time.0).or(start.time_ms);
            end.time_ms = record.finished_at.map(|time| time.0).or(end.time_ms);
            totals = record.usage().or(totals);
            answer = if has_log { answer } else { record.summary() };
            for event in &mut story.events {
                if let EventKind::Request { model: model @ None } = &mut event.kind {
                    *model = record.model().map(String::from);
                }
            }
        }

        let user = self.prompt.or(story.prompt);
        let final_answer = answer.filter(|_| outcome.status == Status::Completed);
        thread
            .events
            .push(start.event(EventKind::TurnStart(TurnStart { user, ..Default::default() })));
        thread.events.append(&mut story.events);
        thread.events.push(end.event(TurnEnd { outcome, final_answer, totals }.into()));
        thread.agent = thread.agent.take().or(story.agent);
        thread.version = thread.version.take().or(story.version);
        thread.sub_agents.append(&mut story.sub_agents);
        thread.records += self.responses;
        thread.runs += 1;
    }
}

/// A run's part of a running total. A total that went down has started again.
fn share(before: Option<f64>, after: Option<f64>) -> Option<f64> {
    let (before, after) = (before?, after?);
    Some(if after < before { after } else { after - before })
}

fn last_words(events: &[Event]) -> Option<Text> {
    events.iter().rev().find_map(|event| match &event.kind {
        EventKind::Response(step) if !step.content.is_empty() => Some(step.content.clone()),
        _ => None,
    })
}
