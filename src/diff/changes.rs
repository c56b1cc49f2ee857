//! Compares two runs' models, tools, statuses and totals. A fact that only one of them recorded
//! does not count as a change.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Report, Turn, Usage};
use crate::view::phrases::{grouped, output_tokens};
use crate::words::listed;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Change {
    pub what: String,
    pub a: String,
    pub b: String,
}

pub(super) fn changes(reports: [&Report; 2]) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut compare = |what: &str, sides: [Option<String>; 2]| {
        if let [Some(a), Some(b)] = sides
            && a != b
        {
            changes.push(Change { what: what.to_owned(), a, b });
        }
    };

    let models = reports
        .map(|it| it.conversations.iter().flat_map(|it| &it.models).collect::<BTreeSet<_>>());
    compare("model", models.map(|names| (!names.is_empty()).then(|| listed(&names, names.len()))));
    if let [Some(a), Some(b)] = reports.map(offered) {
        for tool in a.symmetric_difference(&b) {
            let state = |tools: &BTreeSet<_>| {
                Some(if tools.contains(tool) { "on offer" } else { "absent" }.to_owned())
            };
            compare(&format!("offered {tool}"), [state(&a), state(&b)]);
        }
    }
    let calls = reports.map(calls);
    for tool in calls.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        compare(
            &format!("calls {tool}"),
            calls.each_ref().map(|it| Some(it.get(tool).unwrap_or(&0).to_string())),
        );
    }

    compare("turns", reports.map(|report| Some(turns(report).count().to_string())));
    for (a, b) in reports[0].conversations.iter().zip(&reports[1].conversations) {
        for (at, (first, second)) in a.turns.iter().zip(&b.turns).enumerate() {
            let statuses =
                [first, second].map(|turn| Some(turn.outcome.status.as_str().to_owned()));
            compare(&format!("status {}, turn {}", a.id, at + 1), statuses);
        }
    }
    // A failure outside any turn shows nowhere else.
    let run_failure =
        |it: &Report| it.findings.iter().find(|it| it.turn.is_none()).map(|it| it.pattern());
    compare(
        "run",
        reports.map(|it| {
            Some(run_failure(it).map_or("started".into(), |why| format!("failed: {why}")))
        }),
    );

    let usage = reports.map(|report| turns(report).filter_map(|turn| turn.usage).sum::<Usage>());
    compare("tokens in", usage.map(|usage| usage.total_input_tokens().map(grouped)));
    compare("tokens out", usage.each_ref().map(output_tokens));
    changes
}

fn turns(report: &Report) -> impl Iterator<Item = &Turn> {
    report.conversations.iter().flat_map(|conversation| &conversation.turns)
}

fn offered(report: &Report) -> Option<BTreeSet<&String>> {
    let mut lists =
        report.conversations.iter().filter_map(|it| it.advertised_tools.as_ref()).peekable();
    lists.peek().is_some().then(|| lists.flatten().collect())
}

fn calls(report: &Report) -> BTreeMap<&str, usize> {
    let mut calls = BTreeMap::new();
    for turn in turns(report) {
        for call in turn.calls() {
            *calls.entry(call.name.as_str()).or_default() += 1;
        }
    }
    calls
}
