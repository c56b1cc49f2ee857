//! Streams a file's documents: logs, with or without their samples, and samples that stand alone.

use serde::Deserialize;

use super::sample::{Failure, Sample};
use crate::error::Refusal;
use crate::frame::Source;
use crate::place::Place;

pub(super) const HEADER: &str = "header.json";
/// Stands in for the header until the run has ended.
const START: &str = "_journal/start.json";
const NEWEST_VERSION: u64 = 2;

pub(in crate::dialect) enum Document {
    Log(Header, Vec<Sample>),
    Sample(Box<Sample>),
    Digest,
}

/// A log without its samples.
pub(in crate::dialect) struct Header {
    pub(super) place: Place,
    pub(super) eval: Eval,
    /// The run has ended, in whatever way.
    pub(super) is_final: bool,
    pub(super) error: Option<(Failure, Place)>,
}

/// It has no field for the model's arguments, which can hold credentials.
#[derive(Default, Deserialize)]
pub(super) struct Eval {
    pub task: Option<String>,
    pub model: Option<String>,
    packages: Option<Packages>,
}

#[derive(Deserialize)]
struct Packages {
    inspect_ai: String,
}

impl Header {
    /// It is part of an `.eval`, so its samples have files of their own.
    pub(super) fn is_entry(&self) -> bool {
        log_folder(self.place.path()).is_some()
    }
}

impl Eval {
    pub(super) fn version(&self) -> Option<&str> {
        self.packages.as_ref().map(|packages| packages.inspect_ai.as_str())
    }
}

/// The `.eval`, or the folder that it was unpacked to, if `path` is one of its two headers.
pub(super) fn log_folder(path: &str) -> Option<&str> {
    let folder = path.strip_suffix(HEADER).or_else(|| path.strip_suffix(START));
    folder.filter(|folder| folder.is_empty() || folder.ends_with('/'))
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Document>, Refusal> {
    let mut documents = Vec::new();
    while source.next_document() {
        if source.peek().is_array() {
            source.items(|source| documents.push(read_one(source)));
        } else {
            documents.push(read_one(source));
        }
    }
    documents.into_iter().filter_map(Result::transpose).collect()
}

/// Which of the two it is shows only in its keys, which may come in any order.
fn read_one(source: &mut Source) -> Result<Option<Document>, Refusal> {
    let mut own = Sample::new(source.place());
    let (mut version, mut eval, mut status) = (None, None, None::<String>);
    let (mut samples, mut is_chunked) = (Vec::new(), false);
    source.members(|source, key| match key {
        "version" => version = source.parse::<u64>(),
        "eval" => eval = Some(source.parse().unwrap_or_default()),
        "status" => status = source.parse(),
        "samples" => source.items(|source| samples.extend(Sample::read(source))),
        "message_refs" => is_chunked = true,
        _ => own.read_member(source, key),
    });
    if let Some(version) = version.filter(|&version| version > NEWEST_VERSION) {
        return Err(Refusal::newer(format!("version {version} of Inspect's log")));
    } else if is_chunked {
        let advice = "pass the log that it was converted from";
        return Err(Refusal::new("it is an Inspect sample that is stored in chunks", advice));
    }
    let Some(eval) = eval else {
        return Ok(own.finish(source).map(|sample| Document::Sample(Box::new(sample))));
    };
    let is_final = status.is_some_and(|status| status != "started");
    Ok(Some(Document::Log(Header { place: own.place, eval, is_final, error: own.error }, samples)))
}
