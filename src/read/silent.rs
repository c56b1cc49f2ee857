//! Finds the files of runs that recorded no turn, as when an agent dies just after it starts.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::model::Report;

/// Those of `runs` that no turn or finding of the report comes from.
pub(super) fn files(mut runs: BTreeSet<Arc<str>>, report: &Report) -> Vec<Arc<str>> {
    let turns = report.conversations.iter().flat_map(|it| &it.turns);
    let places = (report.conversations.iter().map(|it| &it.source))
        .chain(turns.flat_map(|turn| [&turn.place, &turn.end]))
        .chain(report.findings.iter().map(|it| &it.source));
    for place in places {
        runs.remove(&place.path);
        if runs.is_empty() {
            break;
        }
    }
    // A bundle holds what its reporter chose, so an empty part of one is no run that went missing.
    let bundles = &report.manifest.bundles;
    let is_bundled = |path: &str| bundles.iter().any(|it| Path::new(path).starts_with(&it.path));
    runs.into_iter().filter(|path| !is_bundled(path)).collect()
}
