//! A lone `conversation.json`, or a report or bug bundle that turnscribe wrote, read back.

mod findings;
mod restore;
mod upgrade;

use std::collections::{HashMap, HashSet};

use self::restore::families;
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::build::{Family, Stamp, Time};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::model::{Bundle, Conversation, Manifest};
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
    Manifest { files: Vec<String>, manifest: Box<Manifest> },
}

impl Dialect for Transcript {
    const NAME: &'static str = Conversation::READ_BACK;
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
            Layout::Manifest => {
                let (files, manifest) = manifest::read(source);
                Ok(File::Manifest { files, manifest: Box::new(manifest) })
            }
            Layout::Newer(format) => Err(Refusal::newer(format)),
        }
    }

    /// A report's views repeat its conversations, and some of them are in a known dialect.
    fn companions(file: &File) -> Vec<String> {
        let File::Manifest { files, .. } = file else { return Vec::new() };
        let is_view = |name: &&String| {
            !["conversation.json", "analysis.json", "manifest.json"].contains(&name.as_str())
        };
        files.iter().filter(is_view).cloned().collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        if probe.get("format").str() == Some(MANIFEST_FORMAT) {
            ties.own(path, manifest::peek_file_names(probe));
            ties.names_folder = true;
            ties.repeats = manifest::peek_repeated_inputs(probe);
        }
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        let (mut transcripts, mut analyses) = (Vec::new(), HashMap::new());
        let mut packed = HashSet::new();
        for (path, file) in files {
            match file {
                File::Conversations(conversations) => transcripts.push((path, conversations)),
                File::Analysis(analysis) => {
                    analyses.insert(split_path(&path).0.to_owned(), (path, *analysis));
                }
                File::Manifest { manifest, .. } if manifest.is_packed => {
                    let folder = split_path(&path).0;
                    pass_on(*manifest, folder.strip_suffix('/').unwrap_or("."), assembly);
                    packed.insert(folder.to_owned());
                }
                File::Manifest { .. } => {}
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
        for root in assembly.families.iter_mut().map(Family::root_mut) {
            root.meta.is_packed = packed.contains(split_path(root.source.path()).0);
        }
    }
}

/// Passes on what the bundle at `path` says about its recording, which the reader cannot look at.
fn pass_on(manifest: Manifest, path: &str, Assembly { bundles, log, .. }: &mut Assembly) {
    bundles.extend(manifest.bundles.into_iter().map(|it| Bundle { path: path.to_owned(), ..it }));
    log.redacted_keys.extend(manifest.redacted_keys);
    manifest.warnings.iter().for_each(|warning| log.repeat_from_bundle(path, warning));
}

fn stamp(place: &Place, time: Option<UtcTime>) -> Stamp {
    Stamp::new(place.clone(), time.map(|time| Time(time.milliseconds())))
}
