//! Joins runs into conversations: by bundle file, else by session, else by run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::File;
use super::bundle::{BundleManifest, holds_events};
use super::record::{Events, Ids, Stretch};
use super::signal::Fact;
use super::translate::Translator;
use crate::build::{ConversationBuilder, Endings, OwnId};
use crate::dialect::format::Assembly;
use crate::json::Text;
use crate::place::{Place, split_path};

/// One recording, or the events of a log that share a run id.
pub(super) struct Run {
    path: Arc<str>,
    stretches: Vec<Stretch>,
    /// The snapshot's own run id, for a recording whose events have none.
    pub fallback_id: Option<Text>,
    /// The original of the run's last failure, as its snapshot kept it.
    pub raw_error: Option<Text>,
    pub is_complete: bool,
    pub version: Option<String>,
}

impl Run {
    pub(super) fn new(path: &Arc<str>, events: Events) -> Self {
        Self {
            path: path.clone(),
            stretches: events.stretches,
            fallback_id: None,
            raw_error: None,
            is_complete: false,
            version: None,
        }
    }

    /// The runs of a log, in order of first appearance.
    pub(super) fn split(path: &Arc<str>, log: Events) -> Vec<Self> {
        let (mut runs, mut positions, mut current) = (Vec::new(), HashMap::new(), 0);
        for stretch in log.stretches {
            if let Some(ids) = &stretch.ids {
                // Events before the first id go with it.
                let next = if positions.is_empty() { 0 } else { runs.len() };
                current = *positions.entry(ids.run_id.clone()).or_insert(next);
            }
            if current == runs.len() {
                runs.push(Self::new(path, Events::default()));
            }
            runs[current].stretches.push(stretch);
        }
        runs
    }

    fn tell(mut self, builder: &mut ConversationBuilder) {
        // A snapshot keeps the original of the last turn's last failure.
        let signals = self.stretches.iter_mut().flat_map(|stretch| &mut stretch.signals);
        let last_marker =
            signals.rev().find(|it| matches!(it.fact, Fact::TurnStart(_) | Fact::Fatal(_)));
        if let Some(Fact::Fatal(fatal)) = last_marker.map(|signal| &mut signal.fact) {
            fatal.raw_error = self.raw_error;
        }

        let source = builder.source.clone();
        builder.at(&source).branch = None;
        builder.begin_run();
        let mut translator = Translator::default();
        for signal in self.stretches.into_iter().flat_map(|stretch| stretch.signals) {
            translator.take(signal, builder);
        }
        translator.tell_denial(builder);
        if self.is_complete {
            builder.at(source).branch = None;
            builder.complete_derived_turn();
        }
    }

    /// The ids of its first event that has any. An empty one counts as none.
    fn ids(&self) -> Ids {
        let first = self.stretches.iter().find_map(|stretch| stretch.ids.clone());
        let ids =
            first.unwrap_or_else(|| Ids { run_id: self.fallback_id.clone(), session_id: None });
        let given = |id: Option<Text>| id.filter(|id| !id.is_empty());
        Ids { run_id: given(ids.run_id), session_id: given(ids.session_id) }
    }
}

/// The runs of one conversation.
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

pub(super) fn assemble(files: Vec<(Arc<str>, File)>, assembly: &mut Assembly) {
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
    let mut slots: Vec<Vec<Group>> = Vec::new();
    let mut by_key = HashMap::new();
    for (path, mut runs, id) in recordings {
        let folder = split_path(&path).0;
        let roots = [Some(folder), folder.strip_suffix("conversations/")].into_iter().flatten();
        let mut roots = roots.filter(|root| holds_events(&path[root.len()..]));
        if let Some(bundle) = roots.find_map(|root| by_folder.get(root)).map(|&at| &mut bundles[at])
        {
            bundle.found.insert(path.clone());
            let version = bundle.manifest.library_version();
            runs.iter_mut().for_each(|run| run.version = run.version.take().or(version.clone()));
            let id = id.unwrap_or_else(|| "conv-1".to_owned());
            let own_id = Some(OwnId { id, given_by: bundle.path.clone() });
            let slot = *bundle.slot.get_or_insert(slots.len());
            slots.resize_with(slots.len().max(slot + 1), Vec::new);
            slots[slot].extend((!runs.is_empty()).then_some(Group { runs, own_id }));
            continue;
        }
        for run in runs {
            let Ids { run_id, session_id } = run.ids();
            let key = session_id.or(run_id);
            let slot = key.map_or(slots.len(), |key| *by_key.entry(key).or_insert(slots.len()));
            match slots.get_mut(slot) {
                Some(groups) => groups[0].runs.push(run),
                None => slots.push(vec![Group { runs: vec![run], own_id: None }]),
            }
        }
    }

    for groups in &mut slots {
        // conv-10 comes after conv-9.
        groups.sort_by_cached_key(|group| {
            group.own_id.as_ref().map(|own| (own.id.len(), own.id.clone()))
        });
    }
    let groups = slots.into_par_iter().flatten_iter();
    assembly.families =
        groups.map(|Group { runs, own_id }| conversation(runs, own_id).into()).collect();
    for OpenBundle { path, manifest, found, .. } in bundles {
        assembly.bundles.push(manifest.into_bundle(&path, &found, &mut assembly.log));
    }
}

/// Puts a rotated log `NAME.1` in front of `NAME`, as one stream: it may have been cut mid-run.
fn join_rotated(files: Vec<(Arc<str>, File)>) -> impl Iterator<Item = (Arc<str>, File)> {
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

/// `runs` is never empty.
pub(super) fn conversation(runs: Vec<Run>, own_id: Option<OwnId>) -> ConversationBuilder {
    let mut builder = ConversationBuilder::new(Place::file(&runs[0].path), Endings::Recorded);
    let meta = &mut builder.meta;
    (meta.session_id, meta.own_id, meta.runs) =
        (runs[0].ids().session_id, own_id, runs.len() as u64);
    meta.records = runs.iter().flat_map(|run| &run.stretches).map(|stretch| stretch.count).sum();
    meta.version = runs.iter().find_map(|run| run.version.clone());
    runs.into_iter().for_each(|run| run.tell(&mut builder));
    builder.drop_lone_empty_turn();
    builder
}
