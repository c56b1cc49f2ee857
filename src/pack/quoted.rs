//! Which of the reporter's files a bundle quotes, as far as its calls tell.

use std::collections::BTreeSet;

use crate::model::{ToolKind, Turn};
use crate::view::command_line;

/// The programs whose arguments are the files that they print.
const PRINTERS: [&str; 6] = ["bat", "cat", "head", "nl", "sed", "tail"];

#[derive(Default)]
pub(super) struct Quoted {
    pub files: BTreeSet<String>,
    /// How many results may quote files that their calls do not name.
    pub other_results: usize,
}

impl Quoted {
    pub(super) fn by<'a>(turns: impl Iterator<Item = &'a Turn>) -> Self {
        let mut quoted = Self::default();
        for turn in turns {
            // The text of a change is in its arguments, whatever became of the call.
            let changes =
                turn.calls().filter(|it| matches!(it.kind(), ToolKind::Edit | ToolKind::Write));
            quoted.files.extend(changes.flat_map(|call| call.facts().paths));
            for (_, tool) in turn.tool_steps() {
                match tool.call.kind() {
                    ToolKind::Read if tool.has_succeeded() => {
                        quoted.files.extend(tool.call.facts().paths)
                    }
                    ToolKind::Shell | ToolKind::Search | ToolKind::Other => {
                        let script =
                            tool.call.facts().command.map(command_line).unwrap_or_default();
                        quoted.files.extend(printed_files(&script).map(String::from));
                        quoted.other_results += 1;
                    }
                    _ => {}
                }
            }
        }
        quoted
    }
}

/// Some agents have no tool for reading, and use commands such as `sed -n 1,80p FILE`.
fn printed_files(script: &str) -> impl Iterator<Item = &str> {
    let before_here_document = script.split("<<").next().unwrap_or_default();
    before_here_document.split([';', '&', '|', '\n']).flat_map(|command| {
        let mut words = command.split_whitespace();
        let program = words.next().filter(|program| PRINTERS.contains(program));
        let operands = words.take_while(move |word| program.is_some() && !word.contains('>'));
        let operands = operands.filter(|word| !word.starts_with('-'));
        let files = operands.skip(usize::from(program == Some("sed")));
        files.map(|word| word.trim_matches(['\'', '"'])).filter(|word| is_plain_path(word))
    })
}

fn is_plain_path(word: &str) -> bool {
    word.contains(char::is_alphabetic)
        && word.chars().all(|char| char.is_alphanumeric() || "/._-~@*".contains(char))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_that_a_command_prints_are_found() {
        for (script, files) in [
            (
                "cd app && sed -n '1,80p' src/a.rs; cat -n .env \"Makefile\"",
                &["src/a.rs", ".env", "Makefile"][..],
            ),
            ("head -n 20 a.txt 2>/dev/null | tail -5", &["a.txt"]),
            ("cargo test | tail -n 30 > out.log", &[]),
            ("python - <<EOF\ncat food\nEOF", &[]),
        ] {
            assert_eq!(Vec::from_iter(printed_files(script)), files, "{script}");
        }
    }
}
