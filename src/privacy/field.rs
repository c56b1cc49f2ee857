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
}
