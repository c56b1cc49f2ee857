//! Sorts what came out of the files into recordings, failures, and files that are only mentioned.

use std::collections::HashSet;
use std::sync::Arc;

use crate::dialect::{CHAT, DIALECTS, LOG, Reading, Recording};
use crate::error::{Holds, InputError, Refusal};
use crate::homes::{self, Glance};
use crate::input::Opened;
use crate::log::Log;
use crate::model::Input;
use crate::place::split_path;
use crate::words::{counted, listed};

const PASS_A_RECORDING: &str = "pass an agent's recording; `turnscribe --help` lists the formats";

/// One file on disk, opened and read.
pub(crate) struct File {
    pub name: String,
    pub bytes: u64,
    pub opened: Result<Opened<(Reading, Log)>, Refusal>,
}

impl File {
    /// Without an archive's entries, because what belongs to those is in the archive or nowhere.
    pub(super) fn own_recordings(&self) -> impl Iterator<Item = &Recording> {
        let streams = self.opened.iter().flat_map(|opened| &opened.streams);
        let own = streams.filter(|(path, _)| **path == self.name);
        own.flat_map(|(_, (reading, _))| reading.recordings())
    }

    pub(super) fn recordings_mut(&mut self) -> impl Iterator<Item = &mut Recording> {
        let streams = self.opened.iter_mut().flat_map(|opened| &mut opened.streams);
        streams.flat_map(|(_, (reading, _))| reading.recordings_mut())
    }

    /// If it is an archive of an agent's home folder, it keeps only the sessions.
    pub(super) fn sifted(
        name: String,
        bytes: u64,
        mut opened: Result<Opened<(Reading, Log)>, Refusal>,
    ) -> Self {
        // An empty entry is only ever mentioned, so it need not be told from other unknown ones.
        let glance = |(reading, _): &(Reading, Log)| Glance {
            dialect: reading.recordings().first().map(|it| DIALECTS[it.dialect].name()),
            is_empty: false,
        };
        opened.iter_mut().for_each(|opened| homes::sift_archive(&name, opened, glance));
        Self { name, bytes, opened }
    }
}

#[derive(Default)]
pub(super) struct Gathered {
    /// In input order.
    pub recordings: Vec<Found>,
    pub inputs: Vec<Input>,
    pub errors: Vec<InputError>,
    pub log: Log,
    /// The files of no known format in the argument at hand, and what each looked like.
    unknown: Vec<(Arc<str>, Refusal)>,
}

pub(super) struct Found {
    pub path: Arc<str>,
    /// The position of the argument that led to it.
    pub argument: usize,
    pub recording: Recording,
}

/// `arguments` is each input as the user named it, with its files.
pub(super) fn gather(arguments: Vec<(String, Vec<File>)>, log: Log) -> Gathered {
    let companions = companions(arguments.iter().flat_map(|(_, files)| files));
    let mut gathered = Gathered { log, ..Gathered::default() };
    for (argument, (name, mut files)) in arguments.into_iter().enumerate() {
        pass_over_logs(&mut files, &companions, &mut gathered.log);
        let earlier = gathered.inputs.len();
        let is_companion = companions.contains(name.as_str());
        let bytes = files.iter().map(|file| file.bytes).sum();
        for file in files.into_iter().filter(|file| !companions.contains(file.name.as_str())) {
            gathered.add(file, argument, &companions);
        }
        let unknown = std::mem::take(&mut gathered.unknown);
        if gathered.inputs.len() == earlier && !is_companion {
            let input = Input { path: name.clone(), bytes, ..Input::default() };
            if matches!(&unknown[..], [(_, only)] if only.holds == Holds::EmptyList) {
                gathered.inputs.push(Input { dialect: Some(CHAT), ..input });
            } else {
                gathered.refuse(input, nothing_in(&name, unknown));
            }
        } else if !unknown.is_empty() {
            let files = counted(unknown.len(), "file");
            let names = listed(unknown.iter().map(|(path, _)| below(path, &name)), unknown.len());
            gathered.log.note(&name, format!("passed over {files} of no known format: {names}"));
            if let Some((path, store)) = unknown.iter().find(|(_, it)| it.holds == Holds::Store) {
                gathered.log.note(path, format!("{}; {}", store.problem, store.advice));
            }
        }
    }
    gathered
}

/// A log beside recordings may be the stderr of a run that went on, so its error is no verdict.
fn pass_over_logs(files: &mut [File], companions: &HashSet<String>, log: &mut Log) {
    let is_log = |recording: &Recording| DIALECTS[recording.dialect].name() == LOG;
    let opened = files.iter_mut().filter_map(|file| file.opened.as_mut().ok());
    let mut streams: Vec<_> = opened.map(|opened| &mut opened.streams).collect();
    let all = streams.iter().flat_map(|streams| streams.iter());
    if all.flat_map(|(_, (reading, _))| reading.recordings()).all(is_log) {
        return;
    }
    for streams in &mut streams {
        let logs = streams.extract_if(.., |(_, (it, _))| it.recordings().iter().any(is_log));
        for (path, _) in logs.filter(|(path, _)| !companions.contains(&**path)) {
            log.warn(path, "passed over a log that ends in an error; name it alone to see which");
        }
    }
}

fn companions<'a>(files: impl Iterator<Item = &'a File>) -> HashSet<String> {
    let streams =
        files.filter_map(|file| file.opened.as_ref().ok()).flat_map(|opened| &opened.streams);
    let (mut named, mut read) = (HashSet::new(), HashSet::new());
    for (path, (reading, _)) in streams {
        for recording in reading.recordings() {
            let folder = split_path(path).0;
            let paths = recording.companions.iter().map(|name| format!("{folder}{name}"));
            named.extend(paths.map(|path| (recording.dialect, path)));
            read.insert((recording.dialect, &**path));
        }
    }
    named.retain(|(dialect, path)| !read.contains(&(*dialect, path.as_str())));
    named.into_iter().map(|(_, path)| path).collect()
}

impl Gathered {
    fn add(&mut self, file: File, argument: usize, companions: &HashSet<String>) {
        let mut input = Input { path: file.name, bytes: file.bytes, ..Input::default() };
        let Opened { containers, streams, mut log } = match file.opened {
            Ok(opened) => opened,
            Err(refusal) => return self.refuse(input, refusal),
        };
        input.containers = containers;
        let mut dialect = None;
        for (path, (reading, stream_log)) in streams {
            match reading {
                _ if companions.contains(&*path) => {}
                Reading::Unknown(refusal) => self.unknown.push((path, refusal)),
                Reading::Refused(refusal) => {
                    input.error.get_or_insert_with(|| refusal.problem.clone());
                    self.errors.push(refusal.at(&path));
                }
                Reading::Recordings(recordings) => {
                    dialect = recordings.iter().map(|it| it.dialect).chain(dialect).min();
                    log.append(stream_log);
                    let found = |recording| Found { path: path.clone(), argument, recording };
                    self.recordings.extend(recordings.into_iter().map(found));
                }
            }
        }
        (input.dialect, input.skipped_records) =
            (dialect.map(|at| DIALECTS[at].name()), log.skipped_records);
        if input.dialect.is_some() || input.error.is_some() {
            self.inputs.push(input);
            self.log.append(log);
        } else if let Some(damage) = log.warnings.first() {
            // What the damage hides may well have been a recording.
            let damage = damage.strip_prefix(&format!("{}: ", input.path)).unwrap_or(damage);
            let problem =
                format!("no recording could be read from it ({})", damage.trim_end_matches('.'));
            self.refuse(input, Refusal::new(problem, "get a whole, unencrypted copy of the file"));
        }
    }

    fn refuse(&mut self, input: Input, refusal: Refusal) {
        let error = Some(refusal.problem.clone());
        self.errors.push(refusal.at(&input.path));
        self.inputs.push(Input { error, ..input });
    }
}

/// Why an argument gave nothing.
fn nothing_in(name: &str, mut unknown: Vec<(Arc<str>, Refusal)>) -> Refusal {
    match unknown.len() {
        0 => Refusal::new("it holds no files", PASS_A_RECORDING),
        1 => match unknown.remove(0) {
            (path, refusal) if *path == *name => refusal,
            (path, refusal) => Refusal {
                problem: format!(
                    "its only file is {}, and {}",
                    below(&path, name),
                    refusal.problem
                ),
                ..refusal
            },
        },
        count => {
            let names = listed(unknown.iter().map(|(path, _)| below(path, name)), count);
            let store = unknown.iter().find(|(_, it)| it.holds == Holds::Store);
            Refusal::new(
                format!("none of its {count} files is a recording: {names}"),
                store.map_or(PASS_A_RECORDING, |(_, store)| &store.advice),
            )
        }
    }
}

fn below<'a>(path: &'a str, argument: &str) -> &'a str {
    path.strip_prefix(argument).map_or(path, |rest| rest.trim_start_matches('/'))
}
