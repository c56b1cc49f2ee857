//! `manifest.json`.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::json::Value;
use crate::model::{BugReport, Counts, Manifest};

pub(crate) const MANIFEST_FORMAT: &str = "turnscribe.manifest.v1";

pub(crate) fn write(
    manifest: &Manifest,
    files: &[String],
    kept: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let inputs = manifest.inputs.iter().map(|input| InputV1 {
        path: &input.path,
        container: if input.containers.is_empty() {
            "file".into()
        } else {
            input.containers.join("+")
        },
        dialect: input.dialect,
        bytes: input.bytes,
        skipped_records: input.skipped_records,
        error: input.error.as_deref(),
    });
    let bundles = manifest.bundles.iter().map(|bundle| BundleV1 {
        path: &bundle.path,
        report: &bundle.report,
        environment: bundle.environment.as_ref(),
        excluded: bundle.excluded.as_ref(),
    });
    let exposed = manifest.exposed_secrets.iter().map(|exposure| ExposureV1 {
        kind: exposure.kind.as_str(),
        conversation: &exposure.conversation,
        turn: exposure.turn,
        step: exposure.step,
    });
    let scrubbed = manifest.scrubbed.as_ref().map(|kinds| {
        kinds.iter().map(|(kind, &places)| ScrubbedV1 { kind: kind.as_str(), places }).collect()
    });
    let manifest = ManifestV1 {
        format: MANIFEST_FORMAT,
        inputs: inputs.collect(),
        counts: manifest.counts,
        redacted_keys: &manifest.redacted_keys,
        warnings: &manifest.warnings,
        notes: &manifest.notes,
        files,
        kept: (!kept.is_empty()).then_some(kept),
        bundles: (!manifest.bundles.is_empty()).then(|| bundles.collect()),
        exposed_secrets: exposed.collect(),
        scrubbed,
    };
    super::write_json(&manifest, out)
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ManifestV1<'a> {
    format: &'static str,
    inputs: Vec<InputV1<'a>>,
    counts: Counts,
    redacted_keys: &'a [String],
    warnings: &'a [String],
    notes: &'a [String],
    files: &'a [String],
    /// What earlier replays left in the folder.
    kept: Option<&'a [String]>,
    bundles: Option<Vec<BundleV1<'a>>>,
    exposed_secrets: Vec<ExposureV1<'a>>,
    scrubbed: Option<Vec<ScrubbedV1>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct ExposureV1<'a> {
    kind: &'static str,
    conversation: &'a str,
    turn: usize,
    step: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct ScrubbedV1 {
    kind: &'static str,
    places: usize,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InputV1<'a> {
    path: &'a str,
    container: String,
    #[serialize_always]
    dialect: Option<&'a str>,
    bytes: u64,
    skipped_records: u64,
    error: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct BundleV1<'a> {
    path: &'a str,
    report: &'a BugReport,
    environment: Option<&'a Value>,
    excluded: Option<&'a Value>,
}
