//! Annotations for a GitHub Actions job: the only workflow commands that are ever printed.

use super::names::Names;
use super::phrases::{self, next_step};
use super::runs::{Group, Missing, Runs, urgency};
use super::safe_line;
use crate::model::{Finding, Report, Severity};

/// GitHub shows no more than this many of a kind for one step.
const ANNOTATIONS: usize = 10;
/// Missing recordings leave the rest for the runs that have one.
const MISSING: usize = 3;

impl Report {
    /// Up to ten workflow commands, a line each, for the errors and warnings. Runs that went wrong in
    /// the same way share one. Causes are first, and known issues are last, as notices.
    pub fn github_annotations(&self) -> String {
        let report = &*self.masked();
        if report.conversations.is_empty() && report.cause().is_none() {
            return annotation("warning", "No conversation", [phrases::headline(report)]);
        }
        let runs = Runs::new(report);
        let mut groups: Vec<_> = runs.groups.iter().collect();
        groups.sort_by_key(|group| urgency(group.example()));
        let others = runs.without_causes(phrases::other_findings(report));
        // They would crowd the groups with one annotation a run, but a known cause must not hide them.
        let has_others = !runs.are_grouped() || runs.causes().any(|it| it.known.is_some());
        let others = others.into_iter().filter(|it| has_others && it.severity > Severity::Info);

        let mut faults: Vec<_> = (groups.into_iter().map(|it| (it.example(), Some(it))))
            .chain(others.map(|finding| (finding, None)))
            .collect();
        faults.sort_by_key(|(finding, _)| finding.known.is_some());
        let faults = faults.into_iter().map(|(finding, group)| match group {
            Some(group) if group.causes.len() > 1 => of_group(group, &runs),
            _ => of_finding(finding, &runs.names),
        });
        let missing = runs.missing.iter().take(MISSING).map(|it| of_missing(it, &runs));
        missing.chain(faults).take(ANNOTATIONS).collect()
    }
}

fn of_missing(missing: &Missing, runs: &Runs) -> String {
    let title = format!("No recording: {} runs", runs.share(runs.missing.len()));
    annotation("error", &title, [missing.message(), format!("Next: {}", missing.advice)])
}

fn of_group(group: &Group, runs: &Runs) -> String {
    let example = group.example();
    let title = format!("{}: {} runs", example.rule, runs.share(group.causes.len()));
    annotation(
        level(example),
        &title,
        [group.title.clone(), next_step(example), runs.members(group)],
    )
}

fn of_finding(finding: &Finding, names: &Names) -> String {
    let title = format!("{}: {}", finding.rule, names.location(finding));
    let origin = finding.origin.as_ref().map(|it| format!("Origin: {}", names.origin(it)));
    let lines = [finding.labelled()].into_iter().chain(origin);
    annotation(
        level(finding),
        &title,
        lines.chain([next_step(finding), finding.source.to_string()]),
    )
}

fn level(finding: &Finding) -> &'static str {
    if finding.known.is_some() { "notice" } else { finding.severity.as_str() }
}

fn annotation(level: &str, title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: &str| safe_line(line).replace('%', "%25");
    let title = escape(title).replace(':', "%3A").replace(',', "%2C");
    let lines: Vec<_> = lines.into_iter().map(|line| escape(&line)).collect();
    format!("::{level} title={title}::{}\n", lines.join("%0A"))
}
