//! Compares what two runs did, and not what they said.

mod align;
mod arguments;
mod run;
mod show;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use self::align::{Aligned, align};
use self::arguments::ChangedArgument;
use self::run::{Answer, RunCall};
use crate::calls::CallRow;
use crate::model::Report;

/// The calls of two runs, A and B, side by side, and their answers. Wording and results are no
/// differences.
///
/// It serializes to the JSON that `turnscribe diff --calls --json` prints.
///
/// ```
/// let read = |name| turnscribe::Reader::new().read([format!("samples/agentfootprint/{name}")]);
/// let diff = turnscribe::CallDiff::new(&read("healthy.json"), &read("rate-limited.zip"));
/// assert!(!diff.is_same());
/// ```
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CallDiff {
    format: &'static str,
    same: bool,
    /// In A's order, with those that only B has where B has them.
    calls: Vec<Pair>,
    answers: Answers,
    #[serde(skip)]
    has_several_conversations: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Answers {
    a: Answer,
    b: Answer,
}

/// A call, and its counterpart in the other run if it has one.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Pair {
    status: PairStatus,
    tool: String,
    /// It changes something outside the agent.
    write: bool,
    a: Option<CallRow>,
    b: Option<CallRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    arguments: Vec<ChangedArgument>,
    /// The arguments that differ only in what does not count, such as wording.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum PairStatus {
    Same,
    /// An argument differs, or the call worked in only one of the runs.
    Changed,
    /// It is the same call, at another place among the others.
    Moved,
    OnlyA,
    OnlyB,
}

impl CallDiff {
    /// Aligns the calls of two reports, whatever turns and sub-agents they are in.
    pub fn new(a: &Report, b: &Report) -> Self {
        let reports = Report::masked_alike([a, b]);
        let [in_a, in_b] = reports.each_ref().map(|report| run::calls(report));
        let pair = |aligned| match aligned {
            Aligned::Both { a, b, is_moved } => Pair::of([&in_a[a], &in_b[b]], is_moved),
            Aligned::OnlyA(a) => Pair::alone(PairStatus::OnlyA, &in_a[a]),
            Aligned::OnlyB(b) => Pair::alone(PairStatus::OnlyB, &in_b[b]),
        };
        let calls: Vec<_> = align([&in_a, &in_b]).into_iter().map(pair).collect();
        let [a, b] = reports.each_ref().map(|report| Answer::of(report));
        Self {
            format: "turnscribe.diff-calls.v1",
            same: calls.iter().all(|pair| pair.status == PairStatus::Same),
            calls,
            answers: Answers { a, b },
            has_several_conversations: reports.iter().any(|it| it.conversations.len() > 1),
        }
    }

    /// True if both runs make the same calls, and the same ones fail.
    pub fn is_same(&self) -> bool {
        self.same
    }
}

impl Pair {
    fn of([a, b]: [&RunCall; 2], is_moved: bool) -> Self {
        let known = a.arguments.as_ref().zip(b.arguments.as_ref());
        let arguments = known.map(|(a, b)| a.changes(b)).unwrap_or_default();
        let ignored = known.map(|(a, b)| a.ignored_changes(b)).unwrap_or_default();
        let status = match is_moved {
            _ if !arguments.is_empty() || a.outcome() != b.outcome() => PairStatus::Changed,
            true => PairStatus::Moved,
            false => PairStatus::Same,
        };
        let (tool, write) = (a.row.tool.clone(), a.is_write || b.is_write);
        Self {
            status,
            tool,
            write,
            a: Some(a.row.clone()),
            b: Some(b.row.clone()),
            arguments,
            ignored,
        }
    }

    fn alone(status: PairStatus, call: &RunCall) -> Self {
        let row = Some(call.row.clone());
        let (a, b) = if status == PairStatus::OnlyA { (row, None) } else { (None, row) };
        Self {
            status,
            tool: call.row.tool.clone(),
            write: call.is_write,
            a,
            b,
            arguments: Vec::new(),
            ignored: Vec::new(),
        }
    }
}
