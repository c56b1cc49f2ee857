//! A lone `conversation.json`, or a report that turnscribe wrote, read back.

mod findings;
mod restore;
mod upgrade;

use std::collections::HashMap;

use self::restore::families;
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::build::{Stamp, Time};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::place::{Place, split_path};
use crate::wire::UtcTime;
use crate::wire::analysis::{self, ANALYSIS_FORMAT, AnalysisV1};
use crate::wire::conversation::{self, ConversationV1};
use crate::wire::manifest::{self, MANIFEST_FORMAT};

pub(super) struct Transcript;

#[derive(PartialEq)]
pub(super) enum Layout {
    Conversations,
    Analysis,
    Manifest,
    Newer(String),
}

pub(super) enum File {
    Conversations(Vec<(Place, ConversationV1<'static>)>),
    Analysis(Box<AnalysisV1<'static>>),
    /// The names of a report's other files.
    Manifest(Vec<String>),
}

impl Dialect for Transcript {
    const NAME: &'static str = "transcript";
    type Layout = Layout;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Layout> {
        match probe.get("format").str() {
            Some(ANALYSIS_FORMAT) => Some(Layout::Analysis),
            Some(MANIFEST_FORMAT) => Some(Layout::Manifest),
            Some(format)
                if ["turnscribe.analysis.", "turnscribe.manifest."]
                    .iter()
                    .any(|ours| format.starts_with(ours)) =>
            {
                Some(Layout::Newer(format.to_owned()))
            }
            _ => conversation::is_conversation_file(probe).then_some(Layout::Conversations),
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        match layout {
            Layout::Conversations => Ok(File::Conversations(conversation::read(source))),
            Layout::Analysis => Ok(File::Analysis(Box::new(analysis::read(source)))),
            Layout::Manifest => Ok(File::Manifest(manifest::read_file_names(source))),
            Layout::Newer(format) => Err(Refusal::newer(format)),
        }
    }

    /// A report's views repeat its conversations, and some of them are in a known dialect.
    fn companions(file: &File) -> Vec<String> {
        let File::Manifest(files) = file else { return Vec::new() };
        let is_view = |name: &&String| {
            !["conversation.json", "analysis.json", "manifest.json"].contains(&name.as_str())
        };
        files.iter().filter(is_view).cloned().collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        if probe.get("format").str() == Some(MANIFEST_FORMAT) {
            ties.own(path, manifest::peek_file_names(probe));
            ties.names_folder = true;
        }
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        let (mut transcripts, mut analyses) = (Vec::new(), HashMap::new());
        for (path, file) in files {
            match file {
                File::Conversations(conversations) => transcripts.push((path, conversations)),
                File::Analysis(analysis) => {
                    analyses.insert(split_path(&path).0.to_owned(), (path, *analysis));
                }
                File::Manifest(_) => {}
            }
        }
        for (path, conversations) in transcripts {
            let analysis = analyses.remove(split_path(&path).0).map(|(_, analysis)| analysis);
            assembly.families.extend(families(&path, conversations, analysis.unwrap_or_default()));
        }
        // A run that failed before its first turn has an analysis and no conversation.json.
        let mut alone: Vec<_> = analyses.into_values().collect();
        alone.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (path, analysis) in alone {
            assembly.families.extend(families(&path, Vec::new(), analysis));
        }
    }
}

fn stamp(place: &Place, time: Option<UtcTime>) -> Stamp {
    Stamp::new(place.clone(), time.map(|time| Time(time.milliseconds())))
}
