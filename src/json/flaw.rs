//! Why a record could not be used.

use crate::limits::{HELD_BYTES, JSON_DEPTH, JSON_VALUES};
use crate::words::size;

/// Why a record could not be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flaw {
    Syntax,
    NotUtf8,
    TooDeep,
    TooLarge,
    TooManyValues,
    NoMemory,
    /// Sound JSON that lacks what its dialect needs.
    Shape,
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Syntax | Self::NotUtf8 => f.write_str("cut off or not valid JSON"),
            Self::TooDeep => write!(f, "nested more than {JSON_DEPTH} levels deep"),
            Self::TooLarge => write!(f, "larger than {}", size(HELD_BYTES as u64)),
            Self::TooManyValues => write!(f, "made of more than {JSON_VALUES} values"),
            Self::NoMemory => f.write_str("too large for the memory that is free"),
            Self::Shape => f.write_str("not of the expected shape"),
        }
    }
}
