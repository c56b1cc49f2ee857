//! The runs of a report: how many went wrong, and in which ways.
//!
//! A run here is a conversation with its sub-agents, or an input that should have held one.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::names::Names;
use crate::analysis::cause;
use crate::analysis::grouping::{self, Signature};
use crate::model::{Finding, Report, Severity};
use crate::words::listed;

pub(super) struct Runs<'a> {
    /// The runs that have a cause, the largest group first.
    pub groups: Vec<Group<'a>>,
    pub missing: Vec<Missing<'a>>,
    pub names: Names<'a>,
    /// All of them, the missing ones included.
    count: usize,
    /// How many have an error.
    failed: usize,
}

/// Runs that went wrong in the same way.
pub(super) struct Group<'a> {
    /// What their headlines have in common, and the known issue if each is one.
    pub title: String,
    /// The cause of each, in input order. There is at least one.
    pub causes: Vec<&'a Finding>,
}

/// An input that could not be read, or in which nothing was said.
pub(super) struct Missing<'a> {
    pub path: &'a str,
    pub problem: &'a str,
    pub advice: &'a str,
}

impl<'a> Runs<'a> {
    pub(super) fn new(report: &'a Report) -> Self {
        let (findings, missing) = (findings_by_run(report), missing(report));
        let causes: Vec<_> = findings.iter().filter_map(|it| cause(it.iter().copied())).collect();
        let mut groups = grouping::group(causes.iter().map(|it| Signature::from(*it)).zip(0..));
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups.sort_by_key(|group| (Reverse(group.len()), group[0]));
        let group =
            |members: &Vec<usize>| Group::new(members.iter().map(|&at| causes[at]).collect());
        let is_error = |finding: &&Finding| finding.severity == Severity::Error;
        let count = findings.len() + missing.len();
        Self {
            groups: groups.iter().map(group).collect(),
            missing,
            names: Names::new(report, count > 1),
            count,
            failed: findings.iter().filter(|findings| findings.iter().any(is_error)).count(),
        }
    }

    pub(super) fn are_several(&self) -> bool {
        self.count > 1
    }

    /// The cause of each run that has one.
    pub(super) fn causes(&self) -> impl Iterator<Item = &'a Finding> {
        self.groups.iter().flat_map(|group| group.causes.iter().copied())
    }

    /// Whether several runs have a cause, so that the groups say more than the report's own cause.
    pub(super) fn are_grouped(&self) -> bool {
        self.causes().nth(1).is_some()
    }

    /// "77 of 268".
    pub(super) fn share(&self, runs: usize) -> String {
        format!("{runs} of {}", self.count)
    }

    /// "77 of 268 runs went wrong".
    pub(super) fn headline(&self) -> String {
        format!("{} runs went wrong", self.share(self.causes().count() + self.missing.len()))
    }

    /// "70 failed, 6 suspect, 1 missing, 191 ok".
    pub(super) fn verdicts(&self) -> String {
        let (faulty, missing) = (self.causes().count(), self.missing.len());
        let counts = [
            (self.failed, "failed"),
            (faulty - self.failed, "suspect"),
            (missing, "missing"),
            (self.count - faulty - missing, "ok"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        counts.map(|(count, verdict)| format!("{count} {verdict}")).collect::<Vec<_>>().join(", ")
    }

    /// The names of a group's first few runs, and how many more there are.
    pub(super) fn members(&self, group: &Group) -> String {
        listed(group.causes.iter().filter_map(|it| self.names.of_finding(it)), group.causes.len())
    }

    /// Those of `findings` that are not the cause of a run.
    pub(super) fn without_causes(&self, mut findings: Vec<&'a Finding>) -> Vec<&'a Finding> {
        let causes: HashSet<_> = self.causes().map(std::ptr::from_ref).collect();
        findings.retain(|finding| !causes.contains(&std::ptr::from_ref(*finding)));
        findings
    }
}

impl<'a> Group<'a> {
    fn new(causes: Vec<&'a Finding>) -> Self {
        let sentences: Vec<_> = causes.iter().map(|cause| cause.sentence()).collect();
        let mut title =
            grouping::title(&sentences[0], &sentences.iter().map(String::as_str).collect());
        if let Some(known) = causes.iter().map(|it| it.known.as_ref()).reduce(Option::and).flatten()
        {
            title += &format!(" [{known}]");
        }
        Self { title, causes }
    }

    /// The cause that speaks for all: a new one before a known one, and then the gravest.
    pub(super) fn example(&self) -> &'a Finding {
        let causes = self.causes.iter().copied();
        causes.min_by_key(|it| urgency(it)).expect("a group has a member")
    }
}

/// Sorts new findings before known ones, and then the gravest first.
pub(super) fn urgency(finding: &Finding) -> (bool, Reverse<Severity>) {
    (finding.known.is_some(), Reverse(finding.severity))
}

impl Missing<'_> {
    pub(super) fn message(&self) -> String {
        format!("No recording in {}: {}", self.path, self.problem)
    }
}

/// A failure before any conversation belongs to the run in its file, or else is a run of its own.
fn findings_by_run(report: &Report) -> Vec<Vec<&Finding>> {
    let mut runs = Vec::new();
    let (mut by_id, mut by_file) = (HashMap::new(), HashMap::new());
    let add_run = |runs: &mut Vec<_>| {
        runs.push(Vec::new());
        runs.len() - 1
    };
    for conversation in &report.conversations {
        let of_parent = conversation.parent.as_ref().and_then(|id| by_id.get(id).copied());
        let run = of_parent.unwrap_or_else(|| add_run(&mut runs));
        by_id.insert(&conversation.id, run);
        by_file.insert(conversation.source.path(), run);
    }
    for finding in &report.findings {
        let run = match finding.conversation.as_ref().and_then(|id| by_id.get(id)) {
            Some(&run) => run,
            None => *by_file.entry(finding.source.path()).or_insert_with(|| add_run(&mut runs)),
        };
        runs[run].push(finding);
    }
    runs
}

fn missing(report: &Report) -> Vec<Missing<'_>> {
    let manifest = &report.manifest;
    let unread = manifest.errors.iter().map(|error| Missing {
        path: &error.path,
        problem: &error.problem,
        advice: &error.advice,
    });
    let silent = manifest.silent.iter().map(|path| Missing {
        path,
        problem: "nothing was said in it",
        advice: "check whether the agent died before its first turn",
    });
    unread.chain(silent).collect()
}
