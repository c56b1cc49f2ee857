//! Where an agent keeps the files of a session's sub-agents.

/// Describes some files by their place and name. A session that is given alone is read with them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

/// Whether a recorded id can be part of a path without leading out of its folder.
pub(super) fn is_plain_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
