//! The label of a failure that is already tracked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a finding is known as.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Known {
    /// A few words for it.
    pub label: String,
    /// Where it is tracked.
    pub link: Option<String>,
}

impl Known {
    /// The link, if a page may lead to it.
    pub(crate) fn web_link(&self) -> Option<&str> {
        self.link
            .as_deref()
            .filter(|link| link.starts_with("https://") || link.starts_with("http://"))
    }
}

impl std::fmt::Display for Known {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "known: {}", self.label)?;
        self.link.iter().try_for_each(|link| write!(f, ", {link}"))
    }
}
