//! `junit.xml`: a suite for each conversation and a case for each turn.

use std::collections::HashMap;
use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use super::names::Names;
use super::reading_order::ReadingOrder;
use super::runs::Runs;
use super::safe::visible;
use super::{phrases, terminal};
use crate::analysis;
use crate::model::{Conversation, Finding, Report, RuleId, Severity, Status};

struct Case {
    name: String,
    seconds: Option<f64>,
    ending: Ending,
    transcript: String,
}

impl Case {
    /// `owner` tells it from the cases of other runs and conversations.
    fn new(owner: Option<&str>, name: &str, ending: Ending) -> Self {
        let name = text(&owner.map_or(name.to_owned(), |owner| format!("{owner}, {name}")));
        Self { name, seconds: None, ending, transcript: String::new() }
    }
}

enum Ending {
    Passed,
    Failed {
        kind: &'static str,
        message: String,
        details: String,
    },
    /// The turn was cancelled or paused, has no end in its format, or failed in a known way.
    Skipped(String),
}

impl Ending {
    fn of(failure: &Finding, names: &Names) -> Self {
        if failure.known.is_some() {
            return Self::Skipped(failure.headline());
        }
        let origin = failure.origin.as_ref().map(|it| format!("\nOrigin: {}", names.origin(it)));
        let details = format!(
            "{}{}\nSide: {}\nNext: {}\nEvidence: {}",
            failure.labelled(),
            origin.unwrap_or_default(),
            failure.side.as_str(),
            phrases::next_step(failure),
            failure.source,
        );
        Self::Failed { kind: failure.rule, message: failure.headline(), details }
    }

    fn missing(message: String, more: &str) -> Self {
        Self::Failed { kind: "no-recording", details: format!("{message}{more}"), message }
    }
}

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (order, runs) = (ReadingOrder::new(report), Runs::new(report));
    let of_run = cases_outside_turns(report, &runs);
    let of_conversations =
        report.in_view_order().map(|it| (runs.names.of(&it.id), cases(it, &order, &runs)));
    let mut suites: Vec<_> = (!of_run.is_empty())
        .then_some(("run", of_run))
        .into_iter()
        .chain(of_conversations)
        .collect();
    number_namesakes(suites.iter_mut().flat_map(|(_, cases)| cases));

    let all = || suites.iter().flat_map(|(_, cases)| cases);
    let xml = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name="turnscribe" tests=(all().count()) failures=(all().filter(is_failed).count()) errors="0" {
            "\n" @for (name, cases) in &suites { (suite(name, cases)) "\n" }
        }
        "\n"
    };
    out.write_all(xml.into_string().as_bytes())
}

fn is_failed(case: &&Case) -> bool {
    matches!(case.ending, Ending::Failed { .. })
}

fn cases_outside_turns(report: &Report, runs: &Runs) -> Vec<Case> {
    let missing = runs.missing.iter().map(|it| {
        let ending = Ending::missing(it.message(), &format!("\nNext: {}", it.advice));
        Case::new(runs.are_several().then_some(it.path), "recording", ending)
    });
    let failures = report.findings.iter().filter(|finding| finding.turn.is_none()).map(|it| {
        let owner = runs.names.of_finding(it).filter(|_| runs.are_several());
        Case::new(owner, it.rule, Ending::of(it, &runs.names))
    });
    let mut cases: Vec<_> = missing.chain(failures).collect();
    if cases.is_empty() && report.conversations.is_empty() {
        cases.push(Case::new(None, "recording", Ending::missing(phrases::headline(report), "")));
    }
    cases
}

fn cases(conversation: &Conversation, order: &ReadingOrder, runs: &Runs) -> Vec<Case> {
    let mut transcripts = vec![String::new(); conversation.turns.len()];
    let mut findings = vec![Vec::new(); conversation.turns.len()];
    for turn_view in order.turn_views(conversation) {
        transcripts[turn_view.position] += &terminal::plain_text(&turn_view, &runs.names);
        let of_steps = turn_view.parts.iter().flat_map(|part| &part.findings);
        for &finding in of_steps.chain(&turn_view.findings) {
            findings[finding.turn.unwrap_or(turn_view.position)].push(finding);
        }
    }
    let is_one_of_many = runs.are_several() || conversation.parent.is_some();
    let owner = is_one_of_many.then(|| runs.names.of(&conversation.id));
    let turns = conversation.turns.iter().zip(transcripts).zip(findings).enumerate();
    let cases = turns.map(|(position, ((turn, transcript), findings))| {
        let ending = match failure(&findings) {
            Some(failure) => Ending::of(failure, &runs.names),
            None if turn.outcome.status == Status::Completed => Ending::Passed,
            None => Ending::Skipped(turn.outcome.status.as_str().into()),
        };
        let seconds = turn.duration_ms.map(|milliseconds| milliseconds / 1000.0);
        Case { seconds, transcript, ..Case::new(owner, &format!("turn {}", position + 1), ending) }
    });
    cases.collect()
}

/// Why a turn with these findings fails: the cause of its error, or that its agent was killed.
fn failure<'a>(findings: &[&'a Finding]) -> Option<&'a Finding> {
    let all = || findings.iter().copied();
    let errors = || all().filter(|it| it.severity == Severity::Error);
    if errors().next().is_none() {
        return all().find(|it| it.rule_id == RuleId::CutOff && it.severity > Severity::Info);
    }
    let has_new_error = errors().any(|it| it.known.is_none());
    analysis::cause(all().filter(|it| it.known.is_none() || !has_new_error))
}

/// GitLab keeps only the first case of a name.
fn number_namesakes<'a>(cases: impl Iterator<Item = &'a mut Case>) {
    let mut counts = HashMap::<_, usize>::new();
    for case in cases {
        // No name ends in a bracket by itself, so a numbered one is new.
        if let number @ 2.. =
            *counts.entry(case.name.clone()).and_modify(|it| *it += 1).or_insert(1)
        {
            case.name += &format!(" ({number})");
        }
    }
}

fn suite(name: &str, cases: &[Case]) -> Markup {
    let skipped = cases.iter().filter(|case| matches!(case.ending, Ending::Skipped(_))).count();
    html! {
        testsuite name=(text(name)) tests=(cases.len()) failures=(cases.iter().filter(is_failed).count()) errors="0" skipped=(skipped) {
            "\n"
            @for case in cases {
                testcase classname=(text(name)) name=(case.name) time=[case.seconds.map(|it| format!("{it:.3}"))] {
                    @match &case.ending {
                        Ending::Passed => {}
                        Ending::Skipped(why) => skipped message=(text(why)) {}
                        Ending::Failed { kind, message, details } => {
                            failure type=(kind) message=(text(message)) { (text(details)) }
                        }
                    }
                    system-out { (text(&case.transcript)) }
                }
                "\n"
            }
        }
    }
}

/// Makes text valid in XML, and breaks up the `[[ATTACHMENT` marker that makes a CI server attach a
/// file.
fn text(recorded: &str) -> String {
    let lines = visible(recorded).replace("[[ATTACHMENT", "[\\[ATTACHMENT");
    lines.split('\n').map(super::safe_line).collect::<Vec<_>>().join("\n")
}
