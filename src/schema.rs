//! JSON Schemas of the JSON outputs, made from the types that write them where there are such.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, json_schema};

use crate::batch::{Groups, Row};
use crate::calls::{CallRow, ToolStats};
use crate::diff::{CallDiff, Diff};
use crate::replay::TurnResult;
use crate::sessions::Session;
use crate::wire::analysis::AnalysisV1;
use crate::wire::atif::Trajectory;
use crate::wire::conversation;
use crate::wire::manifest::ManifestV1;

/// A JSON output that has a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Schema {
    /// conversation.json
    Conversation,
    /// manifest.json
    Manifest,
    /// analysis.json
    Analysis,
    /// A file in atif/
    Atif,
    /// A line of a batch's index.jsonl
    Index,
    /// groups.json, and what `groups --json` prints
    Groups,
    /// A line that `calls --json` prints
    Calls,
    /// A line that `calls --stats --json` prints
    CallStats,
    /// What `diff --json` prints
    Diff,
    /// What `diff --calls --json` prints
    DiffCalls,
    /// A line that `events` prints
    Events,
    /// A replay's turn-results.json
    TurnResults,
    /// A line that `list --json` prints
    List,
}

impl Schema {
    /// The schema, in JSON Schema 2020-12. Later releases may add keys and enum values.
    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::Conversation => conversation::schema(DRAFT),
            Self::Manifest => of::<ManifestV1>(),
            Self::Analysis => of::<AnalysisV1>(),
            Self::Atif => of::<Trajectory>(),
            Self::Index => of::<Row>(),
            Self::Groups => of::<Groups>(),
            Self::Calls => of::<CallRow>(),
            Self::CallStats => of::<ToolStats>(),
            Self::Diff => of::<Diff>(),
            Self::DiffCalls => of::<CallDiff>(),
            Self::Events => events(),
            Self::List => of::<Session>(),
            Self::TurnResults => of::<Vec<TurnResult>>(),
        }
        .to_value()
    }
}

const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

fn of<T: JsonSchema>() -> schemars::Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// Events are printed by hand, as an absent key and a null mean different things.
fn events() -> schemars::Schema {
    json_schema!({
        "$schema": DRAFT,
        "title": "A guuey turn event",
        "type": "object",
        "required": ["kind"],
        "properties": {
            "kind": {"enum": ["session", "message", "error", "profile-link", "done"]},
            "threadId": {"type": ["string", "null"]},
            "status": {"enum": ["using-tool", "thinking", "responding"]},
            "activeTool": {"type": ["string", "null"]},
            "assistantText": {"type": "string"},
            "agEvents": {"type": "array", "items": {"type": "object"}},
            "message": {"type": "string"},
            "code": {"type": ["string", "null"]},
            "request": {
                "type": "object",
                "required": ["appId", "requested"],
                "properties": {"appId": {"type": "string"}, "requested": {"enum": ["read", "read-write"]}},
            },
            "stopReason": {"type": ["string", "null"]},
        },
    })
}
