//! Finds the files of sessions by their places and names, without opening any.

use std::path::{Path, PathBuf};

use crate::error::{InputError, Refusal};
use crate::homes::{DATABASES, HOMES, Home, Location, Parts, abbreviated, pattern};
use crate::input::shown;

/// How many characters of a session's name make its short id.
const ID_CHARS: usize = 8;

/// A session or a sub-agent, as far as its path tells.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub home: &'static Home,
    pub path: PathBuf,
    /// False for a sub-agent that only its content shows to be one.
    pub is_sub_agent: bool,
}

#[derive(Default)]
pub(super) struct Search {
    pub found: Vec<Found>,
    pub searched: Vec<String>,
    pub databases: Vec<InputError>,
    pub errors: Vec<InputError>,
}

impl Search {
    pub(super) fn run() -> Self {
        let mut search = Self::default();
        for home in HOMES {
            for folder in search.locate(home.folders) {
                search.add_home(home, &folder);
            }
            let moved = search.locate(home.moved_sessions.as_slice());
            search.found.extend(moved.into_iter().map(|path| Found::new(home, path, false)));
        }
        for database in DATABASES {
            let folders = search.locate(database.folders).into_iter();
            let mut files = folders.flat_map(|it| pattern::find(&it, database.files, &mut vec![]));
            let refusal = Refusal::new(database.problem, database.advice);
            search.databases.extend(files.next().map(|file| refusal.at(&abbreviated(&file))));
        }
        // A path can match as a session and as a sub-agent, and is then the latter.
        search.found.sort_by(|a, b| {
            (a.path.as_os_str(), b.is_sub_agent).cmp(&(b.path.as_os_str(), a.is_sub_agent))
        });
        search.found.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
        search.errors.sort_by(|a, b| a.path.cmp(&b.path));
        search.errors.dedup();
        search
    }

    fn locate(&mut self, locations: &[&'static str]) -> Vec<PathBuf> {
        let Some(location) = Location::first_of(locations) else { return Vec::new() };
        let name = abbreviated(&location.path());
        if !self.searched.contains(&name) {
            self.searched.push(name);
        }
        location.find(&mut self.errors)
    }

    fn add_home(&mut self, home: &'static Home, folder: &Path) {
        let sub_agents = home.sub_agents.patterns().iter().map(|files| (*files, true));
        for (files, is_sub_agent) in sub_agents.chain([(home.sessions, false)]) {
            let mut paths = pattern::find(folder, files, &mut self.errors);
            paths.retain(|path| !path.strip_prefix(folder).is_ok_and(|it| home.owns(&shown(it))));
            self.found.extend(paths.into_iter().map(|path| Found::new(home, path, is_sub_agent)));
        }
    }
}

impl Found {
    pub(super) fn new(home: &'static Home, path: PathBuf, is_sub_agent: bool) -> Self {
        Self { home, path, is_sub_agent }
    }

    /// The files that may tell its time and its project, in name order. Of its events, only the last.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        if matches!(self.home.parts, Parts::One) {
            return vec![self.path.clone()];
        }
        let of_part = |part| {
            let mut files = pattern::find(&self.path, part, &mut Vec::new());
            files.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
            let is_last_enough = matches!(self.home.parts, Parts::Events(_));
            if is_last_enough { Vec::from_iter(files.pop()) } else { files }
        };
        self.home.parts.patterns().into_iter().flat_map(of_part).collect()
    }

    /// The name that tells it from the agent's other sessions. It usually ends in the agent's own id.
    pub(super) fn name(&self) -> String {
        let is_named_by_folder = self.path.ends_with("events.jsonl");
        let named = self.path.iter().nth_back(usize::from(is_named_by_folder)).unwrap_or_default();
        named.to_string_lossy().split('.').next().unwrap_or_default().to_owned()
    }
}

/// The end of an id. Its start would not do, since many ids start with the time.
pub(super) fn short_id(id: &str) -> &str {
    let start = id.char_indices().nth_back(ID_CHARS - 1).map_or(0, |(at, _)| at);
    // It is passed as an argument, so it must not look like a flag.
    id[start..].trim_start_matches('-')
}

/// The ways in which a session's name can end, given its whole id. Gemini CLI uses only the start.
pub(super) fn short_ids(id: &str) -> [&str; 2] {
    [short_id(id), &id[..id.floor_char_boundary(ID_CHARS)]]
}
