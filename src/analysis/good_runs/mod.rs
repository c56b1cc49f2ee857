//! Compares what a run changed with what passing runs of the same task changed.

mod arguments;
mod new_ids;
mod write;

pub(crate) use self::new_ids::NewIds;
pub(super) use self::write::Write;
use self::write::Writes;
use crate::log::Log;
use crate::model::{Conversation, InputPaths, Report};
use crate::words::counted;

/// Runs of one task that are known to be right, to hold another run against.
#[derive(Clone, Debug, Default)]
pub(crate) struct GoodRuns {
    /// For each report, its sessions.
    reports: Vec<Vec<Run>>,
    /// The files that they were read from, which no output may replace.
    pub given: InputPaths,
}

/// What a conversation and its sub-agents changed.
#[derive(Clone, Debug)]
struct Run {
    writes: Vec<Write>,
    /// The positions of the conversation and of its last turn.
    last_turn: (usize, usize),
}

pub(super) enum Difference<'a> {
    Extra(Write),
    /// An extra write that stands in for a good one to the same tool.
    Changed {
        made: Write,
        good: &'a Write,
    },
    Missing {
        good: &'a Write,
        last_turn: (usize, usize),
    },
}

impl GoodRuns {
    /// A good run, or several if the report is of a folder of them.
    pub(crate) fn of(report: &Report) -> Self {
        Self { reports: vec![sessions(&report.conversations)], given: report.given.clone() }
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.reports.extend(later.reports);
        self.given.append(later.given);
    }

    /// How many reports they came from.
    pub(crate) fn count(&self) -> usize {
        self.reports.len()
    }

    /// Says what was compared, as no finding may also mean that there was nothing to compare.
    pub(crate) fn describe_in(&self, log: &mut Log) {
        const LIMIT: &str = "Commands and file edits are not compared.";
        let sessions = || self.reports.iter().flatten();
        let runs = counted(sessions().count(), "good run");
        match sessions().map(|run| run.writes.len()).sum::<usize>() {
            _ if self.reports.is_empty() => {}
            0 => log
                .warnings
                .push(format!("The {runs} made no write, so none can be missed. {LIMIT}")),
            writes => {
                let writes = counted(writes, "write");
                log.notes.push(format!("Compared with {runs} that made {writes}. {LIMIT}"));
            }
        }
    }

    pub(super) fn differences(&self, conversations: &[Conversation]) -> Vec<Difference<'_>> {
        if self.reports.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let mut runs = sessions(conversations);
        // A job of several sessions is one run. It is told from a folder of runs by having as many
        // sessions each time.
        let good: Vec<Writes> = if self.reports.iter().all(|good| good.len() == runs.len()) {
            runs = Vec::from_iter(runs.into_iter().reduce(Run::followed_by));
            self.reports.iter().map(|it| it.iter().flat_map(|run| &run.writes).collect()).collect()
        } else {
            self.reports.iter().flatten().map(|run| run.writes.iter().collect()).collect()
        };
        runs.into_iter().flat_map(|run| run.compare_with(&good)).collect()
    }
}

fn sessions(conversations: &[Conversation]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (position, conversation) in conversations.iter().enumerate() {
        let Some(last_turn) = conversation.turns.len().checked_sub(1) else { continue };
        let writes = Write::all_in(conversation, position);
        match runs.last_mut().filter(|_| conversation.parent.is_some()) {
            Some(parent) => parent.writes.extend(writes),
            None => runs.push(Run { writes, last_turn: (position, last_turn) }),
        }
    }
    runs
}

impl Run {
    fn followed_by(mut self, next: Self) -> Self {
        self.writes.extend(next.writes);
        Self { last_turn: next.last_turn, ..self }
    }

    fn compare_with<'a>(self, good: &[Writes<'a>]) -> Vec<Difference<'a>> {
        let own = Writes::from_iter(&self.writes);
        let is_missing = |write: &&Write| !own.has(write) && good.iter().all(|run| run.has(write));
        let of_first = good.first().into_iter().flat_map(|run| run.all.iter().copied());
        let mut missing: Vec<_> = of_first.filter(is_missing).collect();
        let mut differences = Vec::new();
        for &made in own.all.iter().filter(|write| !good.iter().any(|run| run.has(write))) {
            let same_tool = missing.iter().enumerate().filter(|(_, it)| it.name == made.name);
            let closest = same_tool.min_by_key(|(_, it)| made.distance_to(it)).map(|(at, _)| at);
            differences.push(match closest {
                Some(at) => Difference::Changed { made: made.clone(), good: missing.remove(at) },
                None => Difference::Extra(made.clone()),
            });
        }
        let last_turn = self.last_turn;
        differences.extend(missing.into_iter().map(|good| Difference::Missing { good, last_turn }));
        differences
    }
}
