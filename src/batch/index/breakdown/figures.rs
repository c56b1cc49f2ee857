//! The table of figures that the terminal and the page both show for the values.

use std::collections::BTreeSet;

use super::Value;
use crate::batch::index::Row;
use crate::batch::index::row::RowVerdict;
use crate::model::Usage;
use crate::view::cost::cost;
use crate::view::phrases::{bounded, grouped};

/// A column, with a cell for each value.
pub(in crate::batch::index) struct Figures {
    pub title: String,
    pub cells: Vec<String>,
}

impl Figures {
    /// Without the columns that no value has anything for.
    pub(in crate::batch::index) fn of(values: &[Value]) -> Vec<Self> {
        let column = |title: &str, cell: &dyn Fn(&Value) -> Option<String>| {
            let cells: Vec<_> = values.iter().map(|it| cell(it).unwrap_or_default()).collect();
            cells.iter().any(|it| !it.is_empty()).then(|| Self { title: title.to_owned(), cells })
        };
        let verdicts: BTreeSet<_> = values.iter().flat_map(|it| it.sums.verdicts.keys()).collect();
        let mut columns = vec![
            column("runs", &|it| Some(it.count.to_string())),
            column("passed", &|it| it.sums.pass_rate.map(|rate| rate.to_string())),
        ];
        columns.extend(verdicts.into_iter().map(|verdict| {
            column(verdict.as_str(), &|it| {
                Some(it.sums.verdicts.get(verdict).unwrap_or(&0).to_string())
            })
        }));
        columns.extend([
            column("tool errors", &|it| Some(grouped(it.sums.tool_errors))),
            column("all tokens", &tokens),
            column("cost", &total_cost),
        ]);
        columns.into_iter().flatten().collect()
    }
}

fn tokens(value: &Value) -> Option<String> {
    let total = value.rows.iter().filter_map(|row| row.tokens()).reduce(u64::saturating_add)?;
    let is_lower_bound = value.sums.output_tokens_is_lower_bound == Some(true);
    Some(bounded(total, is_lower_bound || lacks(value, |row| row.tokens().is_some())))
}

fn total_cost(value: &Value) -> Option<String> {
    let mut usage: Usage = value.rows.iter().map(|row| row.cost()).sum();
    usage.is_cost_lower_bound |= lacks(value, |row| cost(&row.cost()).is_some());
    cost(&usage)
}

/// Whether a sum leaves out a recording, which would make its value look cheaper than it is.
fn lacks(value: &Value, is_counted: fn(&Row) -> bool) -> bool {
    value.rows.iter().any(|row| row.verdict != RowVerdict::Empty && !is_counted(row))
}
