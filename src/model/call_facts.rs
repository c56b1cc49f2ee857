//! Reads a call's facts from its arguments, under the keys that the well-known tools use.

use super::arguments::Arguments;
use super::conversation::Call;
use super::patch;
use super::tool_facts::{ShellCommand, TextChange, ToolFacts};
use super::tool_kind::ToolKind;

const PATH: &[&str] =
    &["file_path", "path", "filePath", "absolute_path", "notebook_path", "dir_path", "dir"];
const OLD: &[&str] = &["old_string", "oldText", "old_str", "oldString", "old_text", "search"];
const NEW: &[&str] =
    &["new_string", "newText", "new_str", "newString", "new_text", "replace", "new_source"];
/// Text that is written or inserted, and replaces nothing.
const CONTENT: &[&str] = &["content", "file_text", "insert_text"];
const PATCH: &[&str] = &["input", "patch", "patchText"];
const QUERY: &[&str] = &["pattern", "query", "regex", "search_term", "file_name"];
const COMMAND: &[&str] = &["command", "cmd"];

impl Call {
    /// The facts that go with the call's [kind](Self::kind).
    ///
    /// They are read from [`args`](Self::args) on each use and never stored, so they are masked exactly
    /// when the arguments are.
    ///
    /// ```
    /// use turnscribe::{Reader, ShellCommand};
    ///
    /// let recording = r#"[
    ///     {"role": "user", "content": "Which files are here?"},
    ///     {"role": "assistant", "content": [
    ///         {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "ls"}}]}
    /// ]"#;
    /// let report = Reader::new().read_from("chat.json", recording.as_bytes());
    /// let call = &report.conversations[0].turns[0].unfinished_calls[0];
    /// assert_eq!(call.facts().command, Some(ShellCommand::Script("ls".into())));
    /// ```
    pub fn facts(&self) -> ToolFacts {
        let arguments = Arguments::of(self);
        let none = ToolFacts::default();
        match self.kind() {
            ToolKind::Shell => ToolFacts { command: command(arguments), ..none },
            ToolKind::Edit | ToolKind::Write => match self.patch() {
                Some(patch) => patch::read_patch(&patch),
                None if arguments.has("changes") => file_changes(arguments.get("changes")),
                None => replacements(arguments),
            },
            ToolKind::Read => ToolFacts { paths: paths(arguments), ..none },
            ToolKind::Search => ToolFacts {
                paths: paths(arguments),
                query: arguments.text(QUERY),
                url: arguments.text(&["url"]),
                ..none
            },
            ToolKind::Fetch => ToolFacts { url: arguments.text(&["url"]), ..none },
            ToolKind::SubAgent | ToolKind::Question | ToolKind::Plan | ToolKind::Other => none,
        }
    }

    /// A patch is either the whole of the arguments, as free text, or one of them.
    fn patch(&self) -> Option<String> {
        let arguments = Arguments::of(self);
        let text = match self.args.as_ref()?.as_text() {
            Some(text) => text.to_string(),
            None => arguments.text(PATCH).or_else(|| arguments.patch_in_argv()?.string())?,
        };
        patch::is_patch(&text).then_some(text)
    }
}

impl ToolFacts {
    /// Whether one of these facts was read from the argument with this key.
    pub(super) fn is_from(&self, key: &str) -> bool {
        let ToolFacts { command, paths, changes, query, url } = self;
        let sources: [(bool, &[&[&str]]); 5] = [
            (command.is_some(), &[COMMAND, &["commands"]]),
            (!paths.is_empty(), &[PATH, &["files", "paths"]]),
            (!changes.is_empty(), &[OLD, NEW, CONTENT, PATCH, &["edits", "changes", "command"]]),
            (query.is_some(), &[QUERY]),
            (url.is_some(), &[&["url"]]),
        ];
        sources.iter().any(|(is_known, keys)| *is_known && keys.iter().any(|it| it.contains(&key)))
    }
}

fn command(arguments: Arguments) -> Option<ShellCommand> {
    let script = arguments.text(COMMAND);
    let script = script.or_else(|| Some(arguments.get("commands").strings()?.join("\n")));
    let argv = || arguments.get("command").strings().map(ShellCommand::Argv);
    script.map(ShellCommand::Script).or_else(argv)
}

/// One path, or a list whose items are paths or objects with a path.
fn paths(arguments: Arguments) -> Vec<String> {
    let listed = ["files", "paths"].into_iter().flat_map(|key| arguments.get(key).items());
    let listed = listed.filter_map(|item| item.string().or_else(|| item.text(PATH)));
    arguments.text(PATH).into_iter().chain(listed).collect()
}

/// The changes to one file: a single one among the arguments, or a list of them under `edits`.
fn replacements(arguments: Arguments) -> ToolFacts {
    let path = arguments.text(PATH);
    let change = |edit: Arguments| {
        let old = edit.text(OLD);
        // Some tools let a call delete text by leaving out the new text.
        let deletion = old.as_ref().map(|_| String::new());
        let new = edit.text(NEW).or_else(|| edit.text(CONTENT)).or(deletion)?;
        Some(TextChange { path: path.clone(), old, new })
    };
    let edits = std::iter::once(arguments).chain(arguments.get("edits").items());
    let changes = edits.filter_map(change).collect();
    ToolFacts { paths: Vec::from_iter(path), changes, ..ToolFacts::default() }
}

/// Codex's `file_change` holds either a list of files with no text, or a map from path to change.
fn file_changes(files: Arguments) -> ToolFacts {
    let paths = files.items().filter_map(|file| file.text(PATH)).collect();
    let mut facts = ToolFacts { paths, ..ToolFacts::default() };
    for (path, change) in files.members() {
        // The kind of change is either under `type`, or is the only key and wraps the details.
        let kind_and_details = match change.text(&["type"]) {
            Some(kind) => Some((kind, change)),
            None => change.members().next(),
        };
        match kind_and_details {
            Some((kind, details)) if kind == "add" => {
                let whole_file = |new| TextChange { path: Some(path.clone()), old: None, new };
                facts.changes.extend(details.text(CONTENT).map(whole_file));
                facts.paths.push(path);
            }
            Some((kind, details)) if kind == "update" => {
                let diff = details.text(&["unified_diff"]).unwrap_or_default();
                facts.changes.extend(patch::read_unified_diff(&path, &diff));
                facts.paths.extend(std::iter::once(path).chain(details.text(&["move_path"])));
            }
            _ => facts.paths.push(path),
        }
    }
    facts
}
