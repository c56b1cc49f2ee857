//! The few facts about a call that mean the same for every agent.

/// What a call's arguments say, in the terms of its [`ToolKind`](super::ToolKind).
///
/// A field is empty if it does not go with the kind, or if the arguments do not have it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolFacts {
    /// What a shell call runs.
    pub command: Option<ShellCommand>,
    /// The files that it reads, writes or edits, or the folder that it searches, as recorded.
    pub paths: Vec<String>,
    /// The text that an edit or a write puts into files, in order.
    pub changes: Vec<TextChange>,
    /// What a search looks for: words, a regular expression or a glob.
    pub query: Option<String>,
    /// The address that a fetch loads, or that a web search opens.
    pub url: Option<String>,
}

/// A command, in the form in which it was recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShellCommand {
    /// Text for a shell to interpret. If a call runs several commands, each is a line of it.
    Script(String),
    /// A program, followed by its arguments.
    Argv(Vec<String>),
}

/// One piece of text that a call puts into a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextChange {
    /// The file, if the call names it.
    pub path: Option<String>,
    /// The text that is replaced. `None` if the call writes a whole file or inserts at a position.
    pub old: Option<String>,
    /// The text that is put in. For a hunk of a patch, both texts include its context lines.
    pub new: String,
}
