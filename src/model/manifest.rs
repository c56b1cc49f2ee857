//! What was read, and what is missing.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SecretKind;
use crate::error::InputError;
use crate::json::Value;

/// What was read, and what is missing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Manifest {
    /// Problems that the user should see: damage, dropped events, conversations that were left out.
    pub warnings: Vec<String>,
    /// Facts that need no action.
    pub notes: Vec<String>,
    /// The keys whose value is a redaction placeholder, sorted.
    pub redacted_keys: Vec<String>,
    /// The inputs that could not be read.
    pub errors: Vec<InputError>,
    /// Bytes of some input were lost or changed.
    pub is_damaged: bool,
    pub(crate) inputs: Vec<Input>,
    /// The files of runs that recorded no turn.
    pub(crate) silent: Vec<Arc<str>>,
    pub(crate) counts: Counts,
    pub(crate) bundles: Vec<Bundle>,
    /// The report is itself a bug bundle, and stands in for a recording that its reader does not have.
    pub(crate) is_packed: bool,
    pub(crate) exposed_secrets: Vec<Exposure>,
    /// How many places of each kind redaction changed, if it ran.
    pub(crate) scrubbed: Option<BTreeMap<SecretKind, usize>>,
}

impl Manifest {
    /// Keeps them distinct, and in the order that JavaScript sorts by.
    pub(crate) fn add_redacted_keys(&mut self, keys: impl IntoIterator<Item = String>) {
        self.redacted_keys.extend(keys);
        self.redacted_keys.sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
        self.redacted_keys.dedup();
    }
}

/// Where a likely secret was found.
#[derive(Clone, Debug)]
pub(crate) struct Exposure {
    pub kind: SecretKind,
    pub conversation: String,
    pub turn: usize,
    pub step: Option<usize>,
}

/// One file that held a recording, or should have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Input {
    pub path: String,
    /// The archives and compression around it, outermost first.
    pub containers: Vec<&'static str>,
    /// `None` if nothing in it could be read.
    pub dialect: Option<&'static str>,
    pub bytes: u64,
    pub skipped_records: u64,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub(crate) struct Counts {
    pub conversations: u64,
    pub runs: u64,
    pub events: u64,
    pub turns: u64,
}

/// What a bug bundle says about itself.
#[derive(Clone, Debug)]
pub(crate) struct Bundle {
    /// The zip or folder that holds its manifest.
    pub path: String,
    pub report: BugReport,
    pub environment: Option<Value>,
    pub excluded: Option<Value>,
}

/// The reporter's own words.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BugReport {
    pub note: Option<String>,
    pub title: Option<String>,
    pub steps_to_reproduce: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub app_version: Option<String>,
}
