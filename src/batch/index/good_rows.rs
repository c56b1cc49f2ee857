//! Which rows of an index each failed run is to be compared with, by their labels.

use std::collections::HashMap;

use super::Row;
use crate::batch::labels::tasks;

/// Rows go by their positions.
#[derive(Default)]
pub(super) struct GoodRows {
    by_task: Vec<Vec<usize>>,
    task_of: HashMap<usize, usize>,
    /// The passing runs that are left out, as they would make right writes look wrong.
    pub not_whole: Vec<usize>,
}

impl GoodRows {
    pub(super) fn new(rows: &[Row]) -> Self {
        let mut all = Self::default();
        for (position, task) in tasks(rows.iter().map(|row| &row.labels)).into_iter().enumerate() {
            let (whole, others): (_, Vec<_>) =
                task.passed.iter().partition(|&&at| rows[at].is_whole());
            all.by_task.push(whole);
            all.not_whole.extend(others);
            all.task_of.extend(task.failed.into_iter().map(|at| (at, position)));
        }
        all
    }

    pub(super) fn of(&self, row: usize) -> &[usize] {
        self.task_of.get(&row).map_or(&[], |&task| &self.by_task[task])
    }
}
