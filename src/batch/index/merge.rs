//! Puts the rows of an index into groups.

use super::Row;
use super::succession::join_successors;
use crate::analysis::grouping::{self, Signature};

/// The rows that have a cause, in groups. The result does not depend on the rows' order.
pub(super) fn merge(rows: &[Row]) -> Vec<Vec<&Row>> {
    join_successors(grouping::group(rows.iter().filter_map(|row| Some((signature(row)?, row)))))
}

pub(super) fn words(row: &Row) -> Vec<&str> {
    grouping::words(row.pattern.as_deref().unwrap_or_default())
}

fn signature(row: &Row) -> Option<Signature<'_>> {
    Some(Signature {
        fingerprint: row.fingerprint.as_deref()?,
        rule: row.rule.as_deref(),
        category: row.category,
        tool: row.tool.as_deref(),
        exception: row.exception.as_deref(),
        pattern: row.pattern.as_deref().unwrap_or_default().into(),
    })
}
