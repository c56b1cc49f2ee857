//! What the labels of an index leave open, so that no figure hides what it lacks.

use schemars::JsonSchema;
use serde::Serialize;

use super::Row;
use super::good_rows::GoodRows;
use crate::batch::labels::Unused;
use crate::words::{counted, listed};

/// Each is a list of paths.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LabelCheck<'a> {
    /// In the labels file, and of no recording.
    unmatched: &'a [String],
    /// In the labels file, and not used, because they are not of just one recording.
    ambiguous: &'a [String],
    /// Recordings without a label.
    unlabelled: Vec<&'a str>,
    /// Runs that passed, but are too damaged for the failed runs of their task to be compared with.
    not_whole: Vec<&'a str>,
    /// Runs that were not compared with the passing runs that their labels give them.
    uncompared: Vec<&'a str>,
    #[serde(skip)]
    is_part: bool,
}

impl<'a> LabelCheck<'a> {
    /// `None` where no labels were given. `is_part` says that `unused` may be of missing shards.
    pub(super) fn new(rows: &'a [Row], unused: &'a Unused, is_part: bool) -> Option<Self> {
        let Unused { unmatched, ambiguous } = unused;
        if unmatched.is_empty()
            && ambiguous.is_empty()
            && rows.iter().all(|it| it.labels.is_empty())
        {
            return None;
        }
        let good = GoodRows::new(rows);
        let is_uncompared = |(at, row): &(usize, &Row)| {
            let (done, due) = (row.good_runs.unwrap_or(0), good.of(*at).len());
            // A shard was compared with the runs of the other shards too.
            row.turns > 0 && (done < due || (done > due && row.shard.is_none()))
        };
        let uncompared = rows.iter().enumerate().filter(is_uncompared).map(|(_, row)| &*row.path);
        let unlabelled = rows.iter().filter(|row| row.labels.is_empty()).map(|row| &*row.path);
        Some(Self {
            unmatched,
            ambiguous,
            unlabelled: unlabelled.collect(),
            not_whole: good.not_whole.iter().map(|&at| &*rows[at].path).collect(),
            uncompared: uncompared.collect(),
            is_part,
        })
    }

    pub(super) fn sentences(&self) -> impl Iterator<Item = String> {
        let [unmatched, ambiguous] =
            [self.unmatched, self.ambiguous].map(|it| Vec::from_iter(it.iter().map(|it| &**it)));
        let about = |lead: &str, noun, paths: &[&str], advice: &str| {
            let (count, names) = (counted(paths.len(), noun), listed(paths, paths.len()));
            (!paths.is_empty()).then(|| format!("{lead} {count}: {names}.{advice}"))
        };
        let elsewhere = if self.is_part { " The missing shards may hold them." } else { "" };
        let sentences = [
            about("No recording matches", "labelled path", &unmatched, elsewhere),
            about(
                "More than one match is possible for",
                "labelled path",
                &ambiguous,
                " Their labels are not used. Write each path as the index has it.",
            ),
            about("There is no label for", "recording", &self.unlabelled, ""),
            about(
                "Failed runs are not compared with",
                "damaged or empty passing run",
                &self.not_whole,
                "",
            ),
            about(
                "The comparison with passing runs is missing or out of date for",
                "run",
                &self.uncompared,
                " Pass --labels to `batch`, or to `groups` on all shards with their reports.",
            ),
        ];
        sentences.into_iter().flatten()
    }
}
