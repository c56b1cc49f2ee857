//! What a batch reports while it runs.

/// How far a [`Batch`](crate::Batch) has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// It begins to sort this many files into recordings.
    Sorting(u64),
    /// It begins to read the recordings that need it.
    Reading {
        /// How many do.
        changed: u64,
        /// How many have their result from an earlier run.
        unchanged: u64,
    },
    /// One more of those files or recordings is done.
    Step,
}
