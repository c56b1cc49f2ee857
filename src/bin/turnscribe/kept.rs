//! `--last` and `--session`, which stand for a session that an agent keeps on this machine.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use turnscribe::{Reader, Sessions, safe_line};

use crate::console;
use crate::exit::Exit;

/// How many paths a message names.
const SHOWN: usize = 5;

/// The flags, for `required_unless_present_any` on the input that they stand for.
pub const FLAGS: [&str; 2] = ["last", "session"];

#[derive(Args)]
pub struct Kept {
    /// Read the newest session of the current folder, or failing that of any
    #[arg(long)]
    last: bool,
    /// Read the session that `list` shows with this ID, or that has it in its file's name
    #[arg(long, value_name = "ID", conflicts_with = "last", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

impl Kept {
    /// `None` if neither flag was given. Unless `is_quiet`, a line says which session is the newest.
    pub fn path(&self, is_quiet: bool) -> Result<Option<PathBuf>, Exit> {
        match &self.session {
            Some(id) => with_id(id).map(Some),
            None => self.last.then(|| newest(is_quiet)).transpose(),
        }
    }
}

fn newest(is_quiet: bool) -> Result<PathBuf, Exit> {
    let mut sessions = Sessions::find(Reader::new());
    let Some(session) = sessions.newest_for(&std::env::current_dir().unwrap_or_default()) else {
        mention_unread(&sessions);
        console::error(
            "--last found no session on this machine",
            "pass a recording's path; `turnscribe list` says where sessions were looked for",
        );
        return Err(Exit::Unusable);
    };
    // The one that the user means may be among these.
    mention_errors(&sessions);
    if !is_quiet {
        console::aside(format_args!("Last session: {}\n", session.label()));
    }
    Ok(session.path)
}

fn with_id(id: &str) -> Result<PathBuf, Exit> {
    let sessions = Sessions::find(Reader::new());
    let mut paths = sessions.with_id(id);
    match paths.len() {
        1 => Ok(paths.remove(0)),
        0 => {
            mention_errors(&sessions);
            console::error(
                format_args!("there is no session {id}"),
                "`turnscribe list` shows the IDs",
            );
            Err(Exit::Unusable)
        }
        count => {
            console::error(format_args!("{count} sessions match {id}"), "pass the path of one");
            list(paths.iter().take(SHOWN).map(|path| path.display().to_string()));
            Err(Exit::Usage)
        }
    }
}

/// Says which sessions are missing from a list, and what to do about them.
pub fn mention_unread(sessions: &Sessions) {
    mention_errors(sessions);
    for database in sessions.databases() {
        console::aside(safe_line(&format!("note: {database}; {}", database.advice)) + "\n");
    }
}

fn mention_errors(sessions: &Sessions) {
    for error in sessions.errors().iter().take(SHOWN) {
        console::warn(format_args!("cannot read {error}; {}", error.advice));
    }
    if let more @ 1.. = sessions.errors().len().saturating_sub(SHOWN) {
        console::warn(format_args!("and {more} more that could not be read"));
    }
}

pub fn mention_searched(sessions: &Sessions) {
    console::aside("No sessions were found. These folders were searched:\n");
    list(sessions.searched().iter().cloned());
}

fn list(paths: impl Iterator<Item = String>) {
    paths.for_each(|path| console::aside(safe_line(&format!("  {path}")) + "\n"));
}
