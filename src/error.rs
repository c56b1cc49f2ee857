//! Why an input could not be read.

use std::io;

/// An input that could not be read: what is wrong, where, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
#[non_exhaustive]
pub struct InputError {
    /// The file as the user named it, or an entry below it.
    pub path: String,
    /// What is wrong.
    pub problem: String,
    /// What to do next.
    pub advice: String,
    /// The first few lines, shortened, of a text file that was not understood.
    pub excerpt: Option<String>,
}

/// An [`InputError`] that does not know its path yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub problem: String,
    pub advice: String,
    pub excerpt: Option<String>,
    pub holds: Holds,
}

/// What a file of no known format holds, where that changes what is said of its folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    Anything,
    /// Sessions that must be exported first.
    Store,
    /// `[]`, which is a chat without messages if nothing else was given.
    EmptyList,
}

impl Refusal {
    pub(crate) fn new(problem: impl Into<String>, advice: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            advice: advice.into(),
            excerpt: None,
            holds: Holds::Anything,
        }
    }

    /// A format of a version that this release does not know.
    pub(crate) fn newer(format: impl std::fmt::Display) -> Self {
        Self::new(
            format!("it is {format}, a format version that this release cannot read"),
            "update turnscribe, or save the recording in the earlier format",
        )
    }

    pub(crate) fn too_large(max_bytes: u64) -> Self {
        Self::new(
            format!("it holds more than {} once expanded", crate::words::size(max_bytes)),
            "if you trust the file, raise the limit with --max-bytes",
        )
    }

    pub(crate) fn at(self, path: &str) -> InputError {
        let Self { problem, advice, excerpt, .. } = self;
        InputError { path: path.to_owned(), problem, advice, excerpt }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::new("no such file or folder", "check the path"),
            io::ErrorKind::PermissionDenied => {
                Self::new("permission denied", "make it readable, or read a copy")
            }
            io::ErrorKind::IsADirectory => Self::new("it is a folder", "pass a file"),
            _ => Self::new(error.to_string(), "check that the file is whole and readable"),
        }
    }
}
