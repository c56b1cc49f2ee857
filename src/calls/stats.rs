//! Counts, failures and percentiles of the durations, for each tool.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::CallRow;
use crate::view::phrases::{duration, grouped};
use crate::view::screen::{BOLD, DIM, Overflow, PLAIN, Screen};

/// Sums up calls by their tool, without keeping them.
#[derive(Clone, Debug, Default)]
pub struct CallStats(BTreeMap<String, Tally>);

#[derive(Clone, Debug, Default)]
struct Tally {
    calls: u64,
    failed: u64,
    /// How many calls took each whole number of milliseconds.
    durations: BTreeMap<u64, u64>,
}

/// The calls of one tool. It serializes to a line of `turnscribe calls --stats --json`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolStats {
    /// The tool's name.
    pub tool: String,
    /// How often it was called.
    pub calls: u64,
    /// How many of those calls failed.
    pub failed: u64,
    /// The median of the recorded durations, by nearest rank.
    pub p50_ms: Option<u64>,
    /// Their 95th percentile, by nearest rank.
    pub p95_ms: Option<u64>,
}

impl CallStats {
    /// Counts one more call.
    pub fn add(&mut self, row: &CallRow) {
        let tally = self.0.entry(row.tool.clone()).or_default();
        tally.calls += 1;
        tally.failed += u64::from(row.failed);
        if let Some(ms) = row.duration_ms {
            *tally.durations.entry(ms).or_default() += 1;
        }
    }

    /// The most used first, and equals by name.
    pub fn tools(&self) -> Vec<ToolStats> {
        let stats = self.0.iter().map(|(tool, tally)| ToolStats {
            tool: tool.clone(),
            calls: tally.calls,
            failed: tally.failed,
            p50_ms: tally.percentile(50),
            p95_ms: tally.percentile(95),
        });
        let mut tools: Vec<_> = stats.collect();
        tools.sort_by_key(|tool| Reverse(tool.calls));
        tools
    }

    /// Writes a table for a terminal. With no call, nothing is written.
    pub fn show(&self, has_colour: bool, mut out: impl Write) -> io::Result<()> {
        let mut screen = Screen { out: &mut out, width: usize::MAX, has_colour };
        let mut line = |styles: [_; 2], [calls, failed, p50, p95, tool]: [&str; 5]| {
            let numbers = format!("{calls:>10} {failed:>10} {p50:>12} {p95:>12}  ");
            screen.line(None, &[(styles[0], &numbers), (styles[1], tool)], Overflow::Leave)
        };
        if !self.0.is_empty() {
            line([DIM, DIM], ["Calls", "Failed", "p50", "p95", "Tool"])?;
        }
        self.tools().iter().try_for_each(|it| {
            let [p50, p95] =
                [it.p50_ms, it.p95_ms].map(|ms| ms.map_or("-".into(), |ms| duration(ms as f64)));
            line([PLAIN, BOLD], [&grouped(it.calls), &grouped(it.failed), &p50, &p95, &it.tool])
        })
    }
}

impl Tally {
    /// The shortest duration that at least `percent` of the timed calls do not exceed.
    fn percentile(&self, percent: u64) -> Option<u64> {
        let rank = (self.durations.values().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        self.durations.iter().find_map(|(&ms, count)| {
            seen += count;
            (seen >= rank).then_some(ms)
        })
    }
}
