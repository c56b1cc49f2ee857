//! What kind of work a call does, whichever agent made it.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::arguments::Arguments;
use super::conversation::Call;

/// What a tool does. Agents give the same tool many names, so go by [`Call::kind`] and not by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToolKind {
    /// Runs a command, or reads from, writes to or stops one that is running.
    Shell,
    /// Changes parts of files, or applies a patch.
    Edit,
    /// Writes a whole file.
    Write,
    /// Reads files.
    Read,
    /// Lists a folder, or searches files, the web or the available tools.
    Search,
    /// Loads a URL.
    Fetch,
    /// Starts another agent.
    SubAgent,
    /// Asks the user something.
    Question,
    /// Works on a plan or a to-do list, or presents a plan for approval.
    Plan,
    /// Any tool that is not well known, which includes every MCP tool.
    Other,
}

impl ToolKind {
    /// The kind in lower case, such as `shell` or `sub-agent`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Read => "read",
            Self::Search => "search",
            Self::Fetch => "fetch",
            Self::SubAgent => "sub-agent",
            Self::Question => "question",
            Self::Plan => "plan",
            Self::Other => "other",
        }
    }
}

/// How the kind follows from a name.
#[derive(Clone, Copy)]
enum Meaning {
    Always(ToolKind),
    /// The name is an everyday word that other tools use too, so it only counts with this argument.
    With(&'static str, ToolKind),
    /// One tool that views, creates or edits a file, as its `command` argument says.
    Editor,
}

/// The well-known tools. Case and underscores do not matter, so `web_fetch` also covers `WebFetch`.
#[rustfmt::skip]
const NAMES: &[(Meaning, &[&str])] = {
    use Meaning::*;
    use ToolKind::*;
    &[
        (Always(Shell), &[
            "bash", "bash_output", "command_execution", "container.exec", "exec_command",
            "execute_bash", "execute_command", "kill_bash", "kill_shell", "local_shell", "powershell",
            "read_bash", "run_commands", "run_shell_command", "run_terminal_cmd", "shell",
            "shell_command", "stop_bash", "terminal", "write_bash", "write_stdin",
        ]),
        (Always(Read), &[
            "notebook_read", "read", "read_file", "read_files", "read_many_files", "view_image",
        ]),
        (Always(Edit), &[
            "apply_diff", "apply_patch", "edit", "edit_file", "file_change", "insert_content",
            "multi_edit", "notebook_edit", "replace_in_file", "search_and_replace", "str_replace",
        ]),
        (Always(Write), &["create_file", "write", "write_file", "write_to_file"]),
        (Always(Search), &[
            "codebase_search", "find_file", "glob", "google_web_search", "grep", "grep_files",
            "grep_search", "list_code_definition_names", "list_dir", "list_directory", "list_files",
            "ls", "rg", "search_codebase", "search_dir", "search_file", "search_file_content",
            "search_files", "tool_search", "web_search",
        ]),
        (Always(Fetch), &["fetch_web_content", "web_fetch"]),
        (Always(SubAgent), &[
            "agent", "delegate_to_agent", "invoke_agent", "new_task", "spawn_agent", "task",
        ]),
        (Always(Question), &[
            "ask_followup_question", "ask_question", "ask_user", "ask_user_question", "question",
            "request_user_input",
        ]),
        (Always(Plan), &[
            "enter_plan_mode", "exit_plan_mode", "plan_mode_respond", "task_create", "task_get",
            "task_list", "task_tracker", "task_update", "todo_read", "todo_write", "update_plan",
            "update_todo", "update_todo_list", "write_todos",
        ]),
        (Editor, &[
            "editor", "file_editor", "str_replace_based_edit_tool", "str_replace_editor", "text_editor",
        ]),
        // Codex has an `exec` too, but that one takes JavaScript as free text.
        (With("command", Shell), &["exec", "run"]),
        (With("path", Read), &["open", "view"]),
        (With("file_text", Write), &["create"]),
        (With("old_string", Edit), &["replace"]),
        (With("patchText", Edit), &["patch"]),
        (With("pattern", Search), &["find"]),
        (With("path", Search), &["list"]),
        (With("url", Fetch), &["fetch"]),
    ]
};

impl Call {
    /// What the call does, judged by its tool's name and, for a few tools, by its arguments.
    ///
    /// ```
    /// use turnscribe::{Call, ToolKind};
    ///
    /// let mut call = Call::default();
    /// call.name = "run_shell_command".into();
    /// assert_eq!(call.kind(), ToolKind::Shell);
    /// ```
    pub fn kind(&self) -> ToolKind {
        let arguments = Arguments::of(self);
        match meaning_of(&self.name) {
            Some(Meaning::Always(ToolKind::Shell)) if arguments.patch_in_argv().is_some() => {
                ToolKind::Edit
            }
            Some(Meaning::Always(kind)) => kind,
            Some(Meaning::With(key, kind)) if arguments.has(key) => kind,
            Some(Meaning::Editor) => match arguments.text(&["command"]).as_deref() {
                Some("view") => ToolKind::Read,
                Some("create" | "write") => ToolKind::Write,
                _ => ToolKind::Edit,
            },
            Some(Meaning::With(..)) | None => ToolKind::Other,
        }
    }

    /// A script that the model wrote made this call. Codex gives those ids of its own.
    pub(crate) fn is_from_script(&self) -> bool {
        self.id.as_ref().is_some_and(|id| id.starts_with("exec-"))
    }
}

fn meaning_of(name: &str) -> Option<Meaning> {
    static BY_LETTERS: LazyLock<HashMap<Vec<u8>, Meaning>> = LazyLock::new(|| {
        let all =
            NAMES.iter().flat_map(|(meaning, names)| names.iter().map(move |it| (it, *meaning)));
        all.map(|(name, meaning)| (letters(name).collect(), meaning)).collect()
    });
    // It is longer than any known name, and spares an allocation for each call.
    let mut key = [0; 32];
    let length = key.iter_mut().zip(letters(name)).map(|(slot, letter)| *slot = letter).count();
    BY_LETTERS.get(&key[..length]).copied()
}

/// The name in lower case, without its underscores.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_name_is_hidden_by_an_earlier_spelling() {
        let mut seen = HashSet::new();
        for name in NAMES.iter().flat_map(|(_, names)| *names) {
            assert!(seen.insert(letters(name).collect::<Vec<_>>()), "{name}");
        }
    }
}
