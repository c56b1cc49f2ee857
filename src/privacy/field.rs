//! Text that can be masked, in any of the types that hold it.

use std::sync::Arc;

use crate::json::{Text, Value};

/// A piece of recorded text, wherever it is kept.
pub(crate) enum Field<'a> {
    Text(&'a mut Text),
    String(&'a mut String),
    Path(&'a mut Arc<str>),
    Value(&'a mut Value),
}

impl Field<'_> {
    pub(super) fn as_str(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::String(text) => text,
            Self::Path(text) => text,
            Self::Value(value) => value.as_str(),
        }
    }

    pub(super) fn replace(self, new: String) {
        match self {
            Self::Text(text) => *text = new.into(),
            Self::String(text) => *text = new,
            Self::Path(text) => *text = new.into(),
            Self::Value(value) if value.as_text().is_some() => *value = new.into(),
            // Only strings and whole values have changed, unless it nests too deep to be walked.
            Self::Value(value) if crate::json::check(new.as_bytes()).is_ok() => {
                *value = Value::from_own_json(new)
            }
            Self::Value(value) => *value = new.into(),
        }
    }
}
