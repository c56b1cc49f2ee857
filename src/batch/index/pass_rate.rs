//! How many of some runs passed, by their labels.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Row;

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub(super) struct PassRate {
    /// How many passed.
    pub passed: usize,
    /// How many have the label `passed` at all.
    pub labelled: usize,
}

impl PassRate {
    /// `None` if no row says whether it passed.
    pub(super) fn of<'a>(rows: impl Iterator<Item = &'a Row>) -> Option<Self> {
        let rates = rows.filter_map(|row| row.labels.passed);
        rates
            .map(|passed| Self { passed: passed.into(), labelled: 1 })
            .reduce(|a, b| Self { passed: a.passed + b.passed, labelled: a.labelled + b.labelled })
    }

    pub(super) fn share(self) -> f64 {
        self.passed as f64 / self.labelled as f64
    }

    /// The least rate of failure that these runs make likely: the lower end of Wilson's 95% score
    /// interval. It is 0.21 for one failed run, and 0.49 for 20 of 30.
    pub(super) fn least_failure_rate(self) -> f64 {
        const Z: f64 = 1.96;
        let (failed, all) = ((self.labelled - self.passed) as f64, self.labelled as f64);
        let spread = Z * (failed * self.share() + Z * Z / 4.0).sqrt();
        (failed + Z * Z / 2.0 - spread) / (all + Z * Z)
    }
}

/// "3 of 24 (13%)". It says 0% and 100% only where that is exact.
impl fmt::Display for PassRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, labelled } = *self;
        let percent = (self.share() * 100.0).round();
        let percent =
            if (1..labelled).contains(&passed) { percent.clamp(1.0, 99.0) } else { percent };
        write!(f, "{passed} of {labelled} ({percent}%)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_runs_are_weak_evidence() {
        let least = |passed, labelled| PassRate { passed, labelled }.least_failure_rate();
        let rounded = [least(0, 1), least(10, 30), least(0, 30)].map(|it| format!("{it:.3}"));
        assert_eq!(rounded, ["0.207", "0.488", "0.886"]);
        assert_eq!((least(1, 1), least(500, 500)), (0.0, 0.0));
    }

    #[test]
    fn rounding_hides_no_run() {
        let shown = [0, 1, 999, 1000].map(|passed| PassRate { passed, labelled: 1000 }.to_string());
        assert_eq!(
            shown.map(|it| it.split_once('(').unwrap().1.to_owned()),
            ["0%)", "1%)", "99%)", "100%)"]
        );
    }
}
