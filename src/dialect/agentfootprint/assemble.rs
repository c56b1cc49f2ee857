//! Joins runs into conversations: by bundle file, else by session, else by run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::bundle::{BundleManifest, holds_events};
use super::document::Documents;
use super::record::{Events, Ids};
use super::run::{Run, conversation, report_unknown};
use crate::build::{OwnId, Sessions};
use crate::dialect::format::{Assembly, Files};
use crate::place::split_path;

pub(in crate::dialect) enum File {
    Manifest(Box<BundleManifest>),
    Documents(Documents),
    /// Events of any number of runs, interleaved.
    Log(Events),
}

/// The runs of one conversation.
#[derive(Default)]
struct Group {
    runs: Vec<Run>,
    own_id: Option<OwnId>,
}

struct OpenBundle {
    path: Arc<str>,
    manifest: Box<BundleManifest>,
    /// Where in the input its first file stands. Its conversations are placed there together.
    slot: Option<usize>,
    found: HashSet<Arc<str>>,
}

pub(super) fn assemble(files: Files<File>, assembly: &mut Assembly) {
    let (mut bundles, mut by_folder, mut recordings) = (Vec::new(), HashMap::new(), Vec::new());
    for (path, file) in join_rotated(files) {
        match file {
            File::Manifest(manifest) => {
                by_folder.insert(split_path(&path).0.to_owned(), bundles.len());
                bundles.push(OpenBundle { path, manifest, slot: None, found: HashSet::new() });
            }
            File::Documents(documents) => {
                recordings.push((path, documents.runs, documents.conversation_id))
            }
            File::Log(log) => recordings.push((path.clone(), Run::split(&path, log), None)),
        }
    }

    // Each slot is a loose conversation, or all those of one bundle.
    let mut slots = Sessions::<Vec<Group>>::default();
    for (path, mut runs, id) in recordings {
        let folder = split_path(&path).0;
        let roots = [Some(folder), folder.strip_suffix("conversations/")].into_iter().flatten();
        let mut roots = roots.filter(|root| holds_events(&path[root.len()..]));
        if let Some(bundle) = roots.find_map(|root| by_folder.get(root)).map(|&at| &mut bundles[at])
        {
            bundle.found.insert(path.clone());
            let version = bundle.manifest.library_version();
            runs.iter_mut().for_each(|run| run.version = run.version.take().or(version.clone()));
            report_unknown(&mut runs, &path, &mut assembly.log);
            let id = id.unwrap_or_else(|| "conv-1".to_owned());
            let own_id = Some(OwnId { id, given_by: bundle.path.clone() });
            let slot = *bundle.slot.get_or_insert_with(|| slots.find_or_add(None, Vec::new));
            slots.all[slot].extend((!runs.is_empty()).then_some(Group { runs, own_id }));
            continue;
        }
        report_unknown(&mut runs, &path, &mut assembly.log);
        for run in runs {
            let Ids { run_id, session_id } = run.ids();
            let slot = slots.find_or_add(session_id.or(run_id).as_ref(), || vec![Group::default()]);
            slots.all[slot][0].runs.push(run);
        }
    }

    for groups in &mut slots.all {
        // conv-10 comes after conv-9.
        groups.sort_by_cached_key(|group| {
            group.own_id.as_ref().map(|own| (own.id.len(), own.id.clone()))
        });
    }
    let groups = slots.all.into_par_iter().flatten_iter();
    assembly.families =
        groups.map(|Group { runs, own_id }| conversation(runs, own_id).into()).collect();
    for OpenBundle { path, manifest, found, .. } in bundles {
        assembly.bundles.push(manifest.into_bundle(&path, &found, &mut assembly.log));
    }
}

/// Puts a rotated log `NAME.1` in front of `NAME`, as one stream: it may have been cut mid-run.
fn join_rotated(files: Files<File>) -> impl Iterator<Item = (Arc<str>, File)> {
    let is_log = |(_, (_, file)): &(usize, &(Arc<str>, File))| matches!(file, File::Log(_));
    let logs: HashMap<_, _> =
        files.iter().enumerate().filter(is_log).map(|(at, (path, _))| (path.clone(), at)).collect();
    let mut files: Vec<_> = files.into_iter().map(Some).collect();
    (0..files.len()).filter_map(move |at| {
        let is_earlier_part =
            |path: &str| current_name(path).is_some_and(|name| logs.contains_key(name));
        let (path, file) = files[at].take_if(|(path, _)| !is_earlier_part(path))?;
        let File::Log(log) = file else { return Some((path, file)) };
        let mut joined = Events::default();
        for ending in ROTATED {
            let earlier =
                logs.get(format!("{path}{ending}").as_str()).and_then(|&at| files[at].take());
            if let Some((_, File::Log(earlier))) = earlier {
                joined.append(earlier);
            }
        }
        joined.append(log);
        Some((path, File::Log(joined)))
    })
}

const ROTATED: [&str; 3] = [".1", ".1.gz", ".1.zst"];

/// The name of the log that a rotated one was split from.
pub(super) fn current_name(path: &str) -> Option<&str> {
    ROTATED.iter().find_map(|ending| path.strip_suffix(ending))
}
