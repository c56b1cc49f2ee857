//! What counts in a call's arguments, and in which of them two calls differ.

use std::borrow::Cow;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;
use serde_with::skip_serializing_none;

use crate::analysis::{NewIds, is_prose, without_uuids};
use crate::model::{Call, ToolKind};
use crate::words::words_of_name;

/// Arguments in which a model comments on its call. A write may store them, so there only prose is
/// wording.
const COMMENTS: &[&str] = &[
    "description",
    "explanation",
    "justification",
    "rationale",
    "reasoning",
    "summary",
    "thought",
];
/// Arguments that speak to a person or a model. An unknown tool may take a code there, as in
/// `reason: "damaged"`, so there only prose is wording.
#[rustfmt::skip]
const MESSAGES: &[&str] = &[
    "comment", "instruction", "message", "note", "notes", "prompt", "question", "reason", "result", "task",
];

pub(super) struct Arguments {
    recorded: Json,
    /// Without wording, and with the same text for all ids that differ in every run.
    pub compared: Json,
}

/// An argument that differs. It is absent on the side that does not have it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct ChangedArgument {
    /// Such as `flights[1].date`. It is empty if the arguments are no object.
    pub path: String,
    pub a: Option<Json>,
    pub b: Option<Json>,
}

impl Arguments {
    /// `None` if the recording does not have them.
    pub(super) fn of(call: &Call, new_ids: &NewIds) -> Option<Self> {
        let args = call.args.as_ref()?.to_lossy().decoded();
        // A text that only holds a masked secret among other words is no marker.
        if call.known_args().is_none() && args.as_text().is_some_and(|it| !it.contains(' ')) {
            return None;
        }
        let recorded =
            serde_json::from_str(&args.to_json()).unwrap_or_else(|_| Json::from(args.as_str()));
        let mut compared = recorded.clone();
        if matches!(call.kind(), ToolKind::Plan | ToolKind::Question) {
            compared = Json::Null;
        } else if let Json::Object(members) = &mut compared {
            members.retain(|key, value| !is_wording(call, key, value));
        }
        new_ids.replace("", &mut compared);
        even_out(&mut compared);
        Some(Self { recorded, compared })
    }

    pub(super) fn changes(&self, other: &Self) -> Vec<ChangedArgument> {
        let mut changes = Vec::new();
        let recorded = [&self.recorded, &other.recorded];
        find_changes("", recorded, [&self.compared, &other.compared], &mut changes);
        changes
    }

    /// The names of the arguments that differ as they were recorded, and not as they are compared.
    pub(super) fn ignored_changes(&self, other: &Self) -> Vec<String> {
        let names = [self, other].into_iter().filter_map(|it| it.recorded.as_object());
        let names: BTreeSet<_> = names.flat_map(|members| members.keys()).collect();
        let is_ignored = |name: &&String| {
            self.recorded[name] != other.recorded[name]
                && self.compared[name] == other.compared[name]
        };
        names.into_iter().filter(is_ignored).cloned().collect()
    }
}

fn is_wording(call: &Call, key: &str, value: &Json) -> bool {
    let Some(text) = value.as_str() else { return false };
    let is_surely_so = call.kind() != ToolKind::Other || call.is_aside() || is_prose(text);
    match words_of_name(key).last().as_deref() {
        Some(word) if COMMENTS.contains(&word) => is_surely_so || !call.is_write(),
        Some(word) => is_surely_so && MESSAGES.contains(&word),
        None => false,
    }
}

/// Takes out `null`, which is as good as no value, and what only makes a name or a request unique.
fn even_out(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(even_out),
        Json::Object(members) => {
            members.retain(|key, it| !it.is_null() && !key.to_lowercase().contains("idempotency"));
            members.values_mut().for_each(even_out);
        }
        // A UUID that is a whole argument is what the call is about.
        Json::String(text) => match without_uuids(text) {
            Cow::Owned(blanked) if blanked.len() > 1 => *text = blanked,
            _ => {}
        },
        _ => {}
    }
}

fn find_changes(
    path: &str,
    recorded: [&Json; 2],
    compared: [&Json; 2],
    changes: &mut Vec<ChangedArgument>,
) {
    match compared {
        // An id can be new to one run and known to the other.
        [a, b] if a == b || recorded[0] == recorded[1] => {}
        [Json::Object(a), Json::Object(b)] => {
            for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                let [recorded, compared] = [recorded, compared].map(|both| both.map(|it| &it[key]));
                find_changes(&path, recorded, compared, changes);
            }
        }
        [Json::Array(a), Json::Array(b)] if a.len() == b.len() => {
            for at in 0..a.len() {
                let [recorded, compared] = [recorded, compared].map(|both| both.map(|it| &it[at]));
                find_changes(&format!("{path}[{at}]"), recorded, compared, changes);
            }
        }
        _ => {
            let [a, b] = recorded.map(|it| (!it.is_null()).then(|| it.clone()));
            changes.push(ChangedArgument { path: path.to_owned(), a, b });
        }
    }
}
