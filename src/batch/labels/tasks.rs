//! Sorts labelled runs by their task.

use std::collections::BTreeMap;

use super::LabelSet;

/// The runs of one task, by their positions.
#[derive(Default)]
pub(in crate::batch) struct Task {
    pub passed: Vec<usize>,
    pub failed: Vec<usize>,
}

/// The tasks that have something to compare: a run that passed and one that did not.
pub(in crate::batch) fn tasks<'a>(runs: impl Iterator<Item = &'a LabelSet>) -> Vec<Task> {
    let mut by_name: BTreeMap<_, Task> = BTreeMap::new();
    for (at, labels) in runs.enumerate() {
        if let Some((name, has_passed)) = labels.task().zip(labels.passed) {
            let task = by_name.entry(name).or_default();
            if has_passed { task.passed.push(at) } else { task.failed.push(at) }
        }
    }
    by_name.into_values().filter(|it| !it.passed.is_empty() && !it.failed.is_empty()).collect()
}
