//! A bug bundle's manifest: the reporter's words, and what they left out.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;

use crate::frame::Source;
use crate::json::Value;
use crate::log::Log;
use crate::model::{BugReport, Bundle};
use crate::place::split_path;
use crate::words::{counted, listed};

/// What a bundle may hold besides its manifest.
pub(super) const CONTENTS: [&str; 6] = [
    "envelope.json",
    "recording.json",
    "conversations/",
    "conversation.json",
    "environment.json",
    "narrative.txt",
];

#[derive(Default)]
pub(in crate::dialect) struct BundleManifest {
    report: BugReport,
    environment: Option<Value>,
    excluded: Option<Value>,
    files: Vec<ListedFile>,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct ListedFile {
    name: String,
}

#[derive(Default, Deserialize)]
struct Excluded {
    conversations: Option<u64>,
}

#[derive(Deserialize)]
struct Environment {
    agentfootprint: Option<String>,
}

impl BundleManifest {
    pub(super) fn read(source: &mut Source) -> Self {
        let mut manifest = Self::default();
        source.next_document();
        source.members(|source, key| match key {
            "report" => manifest.report = source.parse().unwrap_or_default(),
            "environment" => manifest.environment = source.parse(),
            "excluded" => manifest.excluded = source.parse(),
            "files" => manifest.files = source.parse().unwrap_or_default(),
            "warnings" => manifest.warnings = source.parse().unwrap_or_default(),
            _ => {}
        });
        manifest
    }

    pub(super) fn library_version(&self) -> Option<String> {
        self.environment.as_ref()?.parse::<Environment>()?.agentfootprint
    }

    /// `found` is the paths of the recordings that lie in the bundle.
    pub(super) fn into_bundle(
        self,
        path: &str,
        found: &HashSet<Arc<str>>,
        log: &mut Log,
    ) -> Bundle {
        let folder = split_path(path).0;
        let shown = folder.strip_suffix('/').unwrap_or(".");
        let excluded = self.excluded.as_ref().and_then(Value::parse);
        if let Some(Excluded { conversations: Some(count @ 1..) }) = excluded {
            log.warn(shown, format!("the reporter left out {}", counted(count, "conversation")));
        }
        let names = self.files.iter().map(|file| file.name.as_str());
        let missing: Vec<_> = names
            .filter(|name| {
                holds_events(name) && !found.contains(format!("{folder}{name}").as_str())
            })
            .collect();
        if !missing.is_empty() {
            let names = listed(&missing, missing.len());
            log.damage(
                shown,
                format!("the bundle lists {names}, which could not be found or read"),
            );
        }
        self.warnings.iter().for_each(|warning| log.repeat_from_bundle(shown, warning));
        let Self { report, environment, excluded, .. } = self;
        Bundle { path: shown.to_owned(), report, environment, excluded }
    }
}

/// Whether a file of this name, from the manifest's folder, is one of the bundle's recordings.
pub(super) fn holds_events(name: &str) -> bool {
    matches!(split_path(name), ("", "envelope.json" | "recording.json") | ("conversations/", _))
}
