//! Joins the files of each run, and the runs of each session.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::file::{File, Response};
use super::pages;
use super::run::Run;
use super::run_log::RunLog;
use crate::build::{ConversationBuilder, Endings, Family, Sessions, Time};
use crate::dialect::format::{Assembly, Files};
use crate::log::Log;
use crate::place::{Place, split_path};

/// A log file's content. Only its name can tell which run it is.
struct LogFile {
    path: Arc<str>,
    position: usize,
    log: RunLog,
}

pub(super) fn assemble(files: Files<File>, assembly: &mut Assembly) {
    let settings = files.first().map(|(_, file)| file.settings).unwrap_or_default();
    let (mut known, mut logs) = (BTreeMap::new(), Vec::new());
    let mut pages: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (position, (path, file)) in files.into_iter().enumerate() {
        logs.extend(file.logs.into_iter().map(|log| LogFile { path: path.clone(), position, log }));
        for (place, response) in file.responses {
            let id = match &response {
                Response::Page(page) => &page.run_id,
                Response::Record(record) => &record.id,
                Response::Event(event) => &event.run_id,
            };
            let run = known.entry(id.clone()).or_insert_with(|| Run::new(place.clone(), position));
            run.responses += 1;
            match response {
                Response::Page(page) => {
                    pages.entry(page.run_id.clone()).or_default().push((path.clone(), page));
                }
                // Of two copies, the one that was saved after the run's end is the one to keep.
                Response::Record(record) => {
                    if run.record().is_none_or(|kept| kept.final_status().is_none()) {
                        run.record = Some((place, record));
                    }
                }
                Response::Event(event) => {
                    run.first_event = run.first_event.or(event.created_at);
                    run.prompt = run.prompt.take().or(event.into_prompt());
                }
            }
        }
    }

    let logs = without_copies(logs, &mut assembly.log);
    // A run that is known only from its pages has its log already.
    let ids = run_ids(&logs, &known, |id, run| run.record.is_some() || !pages.contains_key(id));
    let mut runs = Vec::new();
    for (id, LogFile { path, position, log }) in ids.into_iter().zip(logs) {
        let alone = || Run::new(Place::file(&path), position);
        let mut run = id.and_then(|id| known.remove(&id)).unwrap_or_else(alone);
        (run.source, run.position) = (Place::file(&path), run.position.min(position));
        runs.push(Run { log: Some(log), ..run });
    }
    for (id, run) in known {
        let log = pages.remove(&id).and_then(|it| pages::read(it, settings, &mut assembly.log));
        runs.push(Run { log, ..run });
    }
    assembly.families = sessions(runs).into_iter().map(family).collect();
}

/// Logs with the same name and start are one run saved twice, and the longer is kept.
fn without_copies(logs: Vec<LogFile>, log: &mut Log) -> Vec<LogFile> {
    let (mut kept, mut seen) = (Vec::<LogFile>::new(), HashMap::new());
    for mut file in logs {
        let identity = (
            stem(&file.path).to_owned(),
            file.log.first.time,
            file.log.output.session_id().cloned(),
        );
        let at = *seen.entry(identity).or_insert(kept.len());
        match kept.get_mut(at) {
            Some(copy) => {
                if file.log.records > copy.log.records {
                    std::mem::swap(copy, &mut file);
                }
                log.note(&file.path, format!("a copy of {}, so it was passed over", copy.path));
            }
            None => kept.push(file),
        }
    }
    kept
}

/// The run of each log: the one that it is named after, or else the only one that it can be.
fn run_ids(
    logs: &[LogFile],
    known: &BTreeMap<String, Run>,
    may_pair: impl Fn(&str, &Run) -> bool,
) -> Vec<Option<String>> {
    let names: HashSet<_> = logs.iter().map(|file| stem(&file.path)).collect();
    // With several logs at hand, a log and a record belong together only if they share a folder.
    let scope = |path: &str| if logs.len() == 1 { "" } else { split_path(path).0 }.to_owned();
    let mut scopes: HashMap<_, (usize, Vec<&str>)> = HashMap::new();
    logs.iter().for_each(|file| scopes.entry(scope(&file.path)).or_default().0 += 1);
    for (id, run) in known.iter().filter(|(id, run)| may_pair(id, run)) {
        scopes.entry(scope(run.source.path())).or_default().1.push(id);
    }
    let id = |file: &LogFile| match (stem(&file.path), &scopes[&scope(&file.path)]) {
        (name, _) if known.contains_key(name) => Some(name.to_owned()),
        (_, (1, ids)) if ids.len() == 1 && !names.contains(ids[0]) => Some(ids[0].to_owned()),
        _ => None,
    };
    logs.iter().map(id).collect()
}

/// The file's name without any of its extensions.
fn stem(path: &str) -> &str {
    split_path(path).1.split('.').next().unwrap_or_default()
}

/// Sessions in the order of their first files.
fn sessions(mut runs: Vec<Run>) -> Vec<Vec<Run>> {
    runs.sort_by_key(|run| (run.position, run.started()));
    let mut sessions = Sessions::default();
    for run in runs {
        let at = sessions.find_or_add(run.session_id(), Vec::new);
        sessions.all[at].push(run);
    }
    sessions.all
}

fn family(mut runs: Vec<Run>) -> Family {
    let (source, session_id) = (Place::file(&runs[0].source.path), runs[0].session_id().cloned());
    let mut session = Family::from(ConversationBuilder::without_runs(source, Endings::Recorded));
    runs.sort_by_key(|run| run.started().unwrap_or(Time(i64::MAX)));
    let mut first_version = None;
    for run in runs {
        run.append_to(&mut session);
        first_version = first_version.or_else(|| session.root().meta.version.clone());
    }
    let meta = &mut session.root_mut().meta;
    (meta.session_id, meta.version) = (session_id, first_version);
    session
}
