//! Fields that several of the documents have.

use serde::Deserialize;

use crate::json::Value;
use crate::model::{Category, Status, Termination};

/// A list in which any item may be of another type, as `"[Circular]"` is.
pub(super) type Loose<T> = Option<Vec<Option<T>>>;

pub(super) fn each<T>(list: Loose<T>) -> impl Iterator<Item = T> {
    list.into_iter().flatten().flatten()
}

#[derive(Deserialize)]
pub(super) struct Named {
    name: String,
}

pub(super) fn names(tools: Loose<Named>) -> Option<Vec<String>> {
    tools.is_some().then(|| each(tools).map(|tool| tool.name).collect())
}

/// A recorded `terminationReason`, which is `Some(None)` for `null`.
pub(super) fn recorded_reason(field: Option<&Value>) -> Option<Option<Termination>> {
    let field = field?;
    if field.to_json() == "null" { Some(None) } else { field.parse().map(Some) }
}

/// The status that a recorded reason implies, which overrides any other.
pub(super) fn status_by_reason(reason: &Termination) -> Option<Status> {
    match reason.category {
        Category::Cancelled => Some(Status::Cancelled),
        Category::Timeout => Some(Status::TimedOut),
        Category::Suspended => Some(Status::Paused),
        _ => None,
    }
}
