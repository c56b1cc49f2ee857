//! Reads the old and new text out of the patches that Codex and other agents write.

use super::tool_facts::{TextChange, ToolFacts};

/// Whether the text is in the format of the `apply_patch` tool.
pub(super) fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with("*** Begin Patch")
}

/// Reads an `apply_patch` patch. Each `*** ` line is a heading for the lines up to the next one.
pub(super) fn read_patch(patch: &str) -> ToolFacts {
    let mut facts = ToolFacts::default();
    for section in patch.split("\n*** ") {
        let mut lines = section.lines();
        let heading = lines.next().and_then(|heading| heading.split_once(": "));
        let Some((action, path)) = heading else { continue };
        match action {
            "Add File" => {
                let added = lines.filter_map(|line| line.strip_prefix('+'));
                let new = added.flat_map(|line| [line, "\n"]).collect();
                facts.changes.push(TextChange { path: Some(path.to_owned()), old: None, new });
            }
            // When a file is renamed, its hunks follow the heading with the new name.
            "Update File" | "Move to" => facts.changes.extend(hunks(path, lines)),
            "Delete File" => {}
            _ => continue,
        }
        facts.paths.push(path.to_owned());
    }
    facts
}

/// Reads a unified diff of the one file at `path`.
pub(super) fn read_unified_diff(path: &str, diff: &str) -> Vec<TextChange> {
    hunks(path, diff.lines().skip_while(|line| !line.starts_with("@@")))
}

/// One change for each hunk. An `@@` line starts a hunk, but the first hunk may lack one.
fn hunks<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> Vec<TextChange> {
    let lines: Vec<_> = lines.collect();
    let hunks = lines.split(|line| line.starts_with("@@")).filter(|hunk| !hunk.is_empty());
    let change = |hunk: &[&str]| TextChange {
        path: Some(path.to_owned()),
        old: Some(side(hunk, '-')),
        new: side(hunk, '+'),
    };
    hunks.map(change).collect()
}

/// The hunk's context lines and those marked with `sign`. An empty line counts as context, because
/// models often leave out its leading space.
fn side(hunk: &[&str], sign: char) -> String {
    let kept = hunk.iter().filter_map(|line| match *line {
        "" => Some(""),
        line => line.strip_prefix([' ', sign]),
    });
    kept.flat_map(|line| [line, "\n"]).collect()
}
