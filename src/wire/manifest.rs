//! `manifest.json`: what was read, what is missing, and which files belong to the report.

use std::borrow::Cow;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::fields::{WriteOnly, flag};
use crate::frame::{Probe, Source};
use crate::json::Value;
use crate::model::{BugReport, Bundle, Counts, Manifest};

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
        path: Cow::from(&bundle.path),
        report: Cow::Borrowed(&bundle.report),
        environment: bundle.environment.as_ref().map(Cow::Borrowed),
        excluded: bundle.excluded.as_ref().map(Cow::Borrowed),
    });
    let exposed = manifest.exposed_secrets.iter().map(|exposure| ExposureV1 {
        kind: exposure.kind.as_str(),
        conversation: &exposure.conversation,
        turn: exposure.turn,
        step: exposure.step,
    });
    let scrubbed = manifest.scrubbed.as_ref().map(|kinds| {
        kinds.iter().map(|(kind, &places)| ScrubbedV1 { kind: kind.as_str(), places })
    });
    let manifest = ManifestV1 {
        format: MANIFEST_FORMAT.into(),
        packed: flag(manifest.is_packed),
        inputs: Vec::from_iter(inputs).into(),
        counts: manifest.counts.into(),
        redacted_keys: manifest.redacted_keys.as_slice().into(),
        warnings: manifest.warnings.as_slice().into(),
        notes: manifest.notes.as_slice().into(),
        files: files.into(),
        kept: (!kept.is_empty()).then(|| kept.into()),
        bundles: (!manifest.bundles.is_empty()).then(|| Vec::from_iter(bundles).into()),
        exposed_secrets: Vec::from_iter(exposed).into(),
        scrubbed: scrubbed.map(|kinds| Vec::from_iter(kinds).into()),
    };
    super::write_json(&manifest, out)
}

/// The keys of [`ManifestV1`] that list files, for readers that cannot count on a whole manifest.
const FILE_LISTS: [&str; 2] = ["files", "kept"];

/// Reads the names of a report's files and what it says about its recordings, as far as it is whole.
pub(crate) fn read(source: &mut Source) -> (Vec<String>, Manifest) {
    let (mut names, mut manifest) = (Vec::new(), Manifest::default());
    while source.next_document() {
        source.members(|source, key| match key {
            "packed" => manifest.is_packed = source.parse() == Some(true),
            "redactedKeys" => manifest.redacted_keys = source.parse().unwrap_or_default(),
            "warnings" => manifest.warnings = source.parse().unwrap_or_default(),
            "bundles" => {
                let bundles: Vec<BundleV1> = source.parse().unwrap_or_default();
                manifest.bundles = bundles.into_iter().map(Bundle::from).collect();
            }
            _ if FILE_LISTS.contains(&key) => {
                names.extend(source.parse::<Vec<_>>().unwrap_or_default());
            }
            _ => {}
        });
    }
    (names, manifest)
}

/// The names of its files, from a first look at the file.
pub(crate) fn peek_file_names<'a>(probe: &Probe<'a>) -> impl Iterator<Item = &'a str> {
    FILE_LISTS.into_iter().flat_map(|key| probe.get(key).items()).filter_map(|name| name.str())
}

/// The paths of its inputs, likewise. A packed bundle has none, as it is a recording in its own right.
pub(crate) fn peek_repeated_inputs(probe: &Probe) -> Vec<String> {
    let inputs = probe.get("inputs").items().filter(|_| !probe.has("packed"));
    inputs.map(|input| input.get("path").str().unwrap_or_default().to_owned()).collect()
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ManifestV1<'a> {
    format: Cow<'a, str>,
    /// Only in a bug bundle that `pack` made.
    packed: Option<bool>,
    inputs: WriteOnly<Vec<InputV1<'a>>>,
    counts: WriteOnly<Counts>,
    redacted_keys: WriteOnly<&'a [String]>,
    warnings: WriteOnly<&'a [String]>,
    notes: WriteOnly<&'a [String]>,
    files: Cow<'a, [String]>,
    /// What earlier replays left in the folder.
    kept: Option<Cow<'a, [String]>>,
    bundles: Option<WriteOnly<Vec<BundleV1<'a>>>>,
    exposed_secrets: WriteOnly<Vec<ExposureV1<'a>>>,
    scrubbed: Option<WriteOnly<Vec<ScrubbedV1>>>,
}

impl ManifestV1<'_> {
    /// `None` unless `json` is a whole manifest of this version.
    pub(crate) fn parse(json: &[u8]) -> Option<Self> {
        serde_json::from_slice(json).ok().filter(|it: &Self| it.format == MANIFEST_FORMAT)
    }

    pub(crate) fn file_names(&self) -> impl Iterator<Item = &String> {
        self.files.iter().chain(self.kept.as_deref().unwrap_or_default())
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.packed == Some(true)
    }

    pub(crate) fn is_scrubbed(&self) -> bool {
        self.scrubbed.is_some()
    }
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

#[derive(Serialize, Deserialize, JsonSchema)]
struct BundleV1<'a> {
    path: Cow<'a, str>,
    report: Cow<'a, BugReport>,
    environment: Option<Cow<'a, Value>>,
    excluded: Option<Cow<'a, Value>>,
}

impl From<BundleV1<'_>> for Bundle {
    fn from(BundleV1 { path, report, environment, excluded }: BundleV1) -> Self {
        Self {
            path: path.into_owned(),
            report: report.into_owned(),
            environment: environment.map(Cow::into_owned),
            excluded: excluded.map(Cow::into_owned),
        }
    }
}
