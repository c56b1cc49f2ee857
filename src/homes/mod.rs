//! The folders in which agents keep their sessions, beside settings, caches and much else.

mod location;
pub(crate) mod pattern;
mod sift;
mod table;

pub(crate) use self::location::{Location, abbreviated};
pub(crate) use self::sift::{Glance, list, no_session, note_others, sift_archive};
pub(crate) use self::table::{DATABASES, HOMES};

/// One way in which an agent keeps sessions. The paths are [`pattern`]s from the home folder.
#[derive(Debug)]
pub(crate) struct Home {
    pub agent: &'static str,
    pub dialect: &'static str,
    /// Its [`Location`]s. The first whose variable is set counts, and the last needs none.
    pub folders: &'static [&'static str],
    /// Each match is what is read for one session: a file, or a folder of [`Self::parts`].
    pub sessions: &'static str,
    /// A [`Location`] of more sessions, for an agent that can keep them apart from its settings.
    pub moved_sessions: Option<&'static str>,
    pub parts: Parts,
    pub sub_agents: SubAgents,
    pub project: Project,
    /// Files and folders that show a folder to be this home, and that are never opened.
    pub own: &'static [&'static str],
}

/// The files that make a session.
#[derive(Debug)]
pub(crate) enum Parts {
    /// It is one file.
    One,
    /// These, in its folder.
    Files(&'static str),
    /// A file for each event in `events/`, numbered by its name, and any of these.
    Events(&'static str),
}

#[derive(Debug)]
pub(crate) enum SubAgents {
    /// They have no files outside their session.
    Within,
    /// These files. A folder above each is named after its session, or else its `sessionId` is.
    Files(&'static [&'static str]),
    /// They lie among the sessions, and only this key of their first record tells them apart.
    Marked(&'static str),
}

/// Where a session names the folder that the agent worked in.
#[derive(Debug)]
pub(crate) enum Project {
    Unrecorded,
    /// The first value of this key.
    Key(&'static str),
    /// The heading of the list of files in its first prompt.
    Heading,
    /// `.project_root` two folders up. Older versions name that folder by the path's SHA-256.
    RootFile,
}

/// Sessions that are kept in a form which is not read.
pub(crate) struct Database {
    /// As [`Home::folders`].
    pub folders: &'static [&'static str],
    pub files: &'static str,
    pub problem: &'static str,
    pub advice: &'static str,
}

impl Parts {
    /// The patterns of its files, from a session's folder.
    pub(crate) fn patterns(&self) -> Vec<&'static str> {
        match self {
            Self::One => Vec::new(),
            Self::Files(files) => vec![files],
            Self::Events(others) => vec![others, "events/*.json"],
        }
    }
}

impl SubAgents {
    pub(crate) fn patterns(&self) -> &'static [&'static str] {
        match self {
            Self::Files(patterns) => patterns,
            Self::Within | Self::Marked(_) => &[],
        }
    }
}
