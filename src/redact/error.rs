//! Why a copy, or one file of it, was not written.

use std::io;
use std::path::PathBuf;

use crate::error::Refusal;

/// Why [`redact`](crate::redact()) wrote no copy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RedactError {
    /// The copy cannot or must not go there, for the reason given.
    #[error("will not write to {}: {}", .0.display(), .1)]
    Refused(PathBuf, &'static str),
    /// The system refused.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// [`redact_until`](crate::redact_until()) was told to stop.
    #[error("it was interrupted, and no copy was written")]
    Stopped,
}

/// Why one file was not copied. After a refusal the other files are still copied.
pub(super) enum Failure {
    Refused(Refusal),
    Write(io::Error),
    Stopped,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}
