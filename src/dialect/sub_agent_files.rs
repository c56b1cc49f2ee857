//! Where an agent keeps the files of a session's sub-agents.

use foldhash::HashSet;

use crate::json::Text;
use crate::log::Log;
use crate::place::Place;
use crate::words::counted;

/// Describes some files by their place and name. A session that is given alone is read with them.
pub(crate) struct SubAgentFiles {
    /// As a path of the input: with its final `/`, or empty.
    pub folder: String,
    /// How far below the folder they may lie. With 1, they lie right in it.
    pub depth: usize,
    /// Their names hold each of these.
    pub name_parts: [String; 2],
    /// Where the names fit other sessions' files too, the key that their [`Ties`](super::Ties) want.
    pub tie: Option<String>,
}

/// Says that `session` started the sub-agents with these ids, and that no input holds them.
pub(super) fn note_missing(session: &Place, missing: HashSet<&Text>, log: &mut Log) {
    if !missing.is_empty() {
        let sub_agents = counted(missing.len(), "sub-agent");
        let fact = format!("it started {sub_agents} whose steps and tokens are in no input");
        log.note(session.path(), fact);
    }
}
