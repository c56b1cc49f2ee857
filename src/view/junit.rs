//! `junit.xml`: a suite for each conversation and a case for each turn.

use std::borrow::Cow;
use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use super::reading_order::ReadingOrder;
use super::safe::visible;
use super::{phrases, terminal};
use crate::analysis;
use crate::model::{Conversation, Finding, Report, Severity, Status};

struct Case<'a> {
    name: String,
    seconds: Option<f64>,
    ending: Ending<'a>,
    transcript: String,
}

enum Ending<'a> {
    Passed,
    Failed(&'a Finding),
    /// The turn neither completed nor failed, or failed in a known way.
    Skipped(Cow<'a, str>),
}

impl<'a> Ending<'a> {
    fn of(failure: &'a Finding) -> Self {
        if failure.known.is_some() {
            Self::Skipped(failure.labelled().into())
        } else {
            Self::Failed(failure)
        }
    }
}

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let order = ReadingOrder::new(report);
    let outside = report.findings.iter().filter(|finding| finding.turn.is_none());
    let case = |name: &str, ending| Case {
        name: name.into(),
        seconds: None,
        ending,
        transcript: String::new(),
    };
    let mut of_run: Vec<_> =
        outside.map(|finding| case(finding.rule, Ending::of(finding))).collect();
    if of_run.is_empty() && report.conversations.is_empty() {
        of_run.push(case("recording", Ending::Skipped(phrases::headline(report).into())));
    }
    let suites: Vec<_> = (!of_run.is_empty())
        .then_some(("run", of_run))
        .into_iter()
        .chain(report.in_view_order().map(|it| (it.id.as_str(), cases(it, &order))))
        .collect();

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
    matches!(case.ending, Ending::Failed(_))
}

fn cases<'a>(conversation: &'a Conversation, order: &ReadingOrder<'a>) -> Vec<Case<'a>> {
    let mut transcripts = vec![String::new(); conversation.turns.len()];
    let mut findings = vec![Vec::new(); conversation.turns.len()];
    for turn_view in order.turn_views(conversation) {
        transcripts[turn_view.position] += &terminal::plain_text(&turn_view);
        let of_steps = turn_view.parts.iter().flat_map(|part| &part.findings);
        for &finding in of_steps.chain(&turn_view.findings) {
            findings[finding.turn.unwrap_or(turn_view.position)].push(finding);
        }
    }
    let turns = conversation.turns.iter().zip(transcripts).zip(findings).enumerate();
    let cases = turns.map(|(position, ((turn, transcript), findings))| {
        let is_error = |it: &&Finding| it.severity == Severity::Error;
        let has_new_error = findings.iter().copied().filter(is_error).any(|it| it.known.is_none());
        let counted = findings.iter().copied().filter(|it| it.known.is_none() || !has_new_error);
        let ending = match analysis::cause(counted.clone()) {
            Some(cause) if counted.clone().any(|it| is_error(&it)) => Ending::of(cause),
            _ if turn.outcome.status == Status::Completed => Ending::Passed,
            _ => Ending::Skipped(turn.outcome.status.as_str().into()),
        };
        let seconds = turn.duration_ms.map(|milliseconds| milliseconds / 1000.0);
        Case { name: format!("turn {}", position + 1), seconds, ending, transcript }
    });
    cases.collect()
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
                        Ending::Failed(cause) => failure type=(cause.rule) message=(text(&cause.labelled())) {
                            (text(&cause.labelled()))
                            @if let Some(origin) = &cause.origin { "\nOrigin: " (text(&phrases::origin(origin))) }
                            "\nSide: " (cause.side.as_str()) "\nNext: " (phrases::next_step(cause))
                            "\nEvidence: " (text(&cause.source.to_string()))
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
