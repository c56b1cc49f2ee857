//! One run, from whichever of its files there are, as one turn.

use super::api::RunRecord;
use super::output::Output;
use super::run_log::RunLog;
use crate::build::{Ending, Family, Stamp, Time};
use crate::json::Text;
use crate::place::Place;

pub(super) struct Run {
    /// The first file that mentions it, and that file's position in the input.
    pub source: Place,
    pub position: usize,
    pub log: Option<RunLog>,
    pub record: Option<(Place, Box<RunRecord>)>,
    pub prompt: Option<Text>,
    pub first_event: Option<Time>,
    /// How many objects of the API it has.
    pub responses: u64,
}

impl Run {
    pub(super) fn new(source: Place, position: usize) -> Self {
        let (log, record, prompt) = (None, None, None);
        Self { source, position, log, record, prompt, first_event: None, responses: 0 }
    }

    pub(super) fn record(&self) -> Option<&RunRecord> {
        self.record.as_ref().map(|(_, record)| &**record)
    }

    pub(super) fn session_id(&self) -> Option<&Text> {
        let logged = self.log.as_ref().and_then(|log| log.output.session_id());
        logged.or_else(|| self.record()?.session_id_after.as_ref()).filter(|id| !id.is_empty())
    }

    pub(super) fn started(&self) -> Option<Time> {
        let logged = self.log.as_ref().and_then(|log| log.first.time);
        logged.or_else(|| self.record()?.started_at).or(self.first_event)
    }

    /// Adds the run to its session, as the next turn.
    pub(super) fn append_to(self, session: &mut Family) {
        let mut start = Stamp::new(self.source.clone(), self.started());
        let (mut end, mut output) = (Stamp::from(&self.source), Output::new(&self.source));
        let (has_log, builder) = (self.log.is_some(), session.root_mut());
        if let Some(log) = self.log {
            (start.place, end, output) = (log.first.place, log.last, log.output);
            builder.meta.records += log.records;
        }
        builder.meta.count_run(self.responses);

        let mut ending = Ending::default();
        if let Some(recorded) = output.ending {
            (ending, end.place) = recorded;
        }
        let (mut outcome, mut totals) = (ending.outcome, output.usage);
        let own_cost = builder.running_total.cost_share(output.session_cost);
        totals.cost_usd = totals.cost_usd.or(own_cost.filter(|_| totals.recorded().is_some()));
        let last_with_text =
            output.family.root_mut().turn().responses().rfind(|it| !it.content.is_empty());
        let mut answer = ending.answer.or_else(|| Some(last_with_text?.content.clone()));

        if let Some((place, record)) = self.record {
            let logged = outcome.status;
            outcome = record.overrule(outcome);
            if outcome.status != logged {
                end.place = place;
            }
            start.time = record.started_at.or(start.time);
            end.time = record.finished_at.or(end.time);
            totals = record.usage().or(totals);
            answer = if has_log { answer } else { record.summary() };
            if let Some(model) = record.model().filter(|_| output.is_of_engine) {
                output.family.root_mut().default_model(model);
            }
        }

        builder.meta.version.clone_from(&output.family.root().meta.version);
        builder.at(start).prompt(self.prompt.or(output.prompt));
        session.absorb(output.family);
        session.root_mut().at(end).end(Ending { totals, ..Ending::new(outcome, answer) });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn each_turn_has_the_version_of_the_cli_that_ran_it() {
        let log = |(hour, version): (u8, &str)| {
            let init = json!({"type": "system", "subtype": "init", "session_id": "s", "tools": [],
                "claude_code_version": version});
            let result = json!({"type": "result", "subtype": "success", "session_id": "s"});
            let ts = format!("2026-03-01T{hour}:00:00Z");
            [(1, init), (2, result)].map(|(seq, line)| {
                let chunk = json!({"ts": ts, "stream": "stdout", "chunk": format!("{line}\n"), "seq": seq});
                format!("{chunk}\n")
            }).concat()
        };
        let logs = [(10, "2.1.0"), (11, "2.2.0")].map(log).concat();
        let report = crate::Reader::new().read_from("a", logs.as_bytes());
        let versions = report.conversations[0].turns.iter().map(|turn| turn.version.as_deref());
        assert_eq!(versions.collect::<Vec<_>>(), [Some("2.1.0"), Some("2.2.0")]);
    }
}
