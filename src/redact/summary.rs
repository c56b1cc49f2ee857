//! What a redaction changed and left out.

use std::collections::BTreeMap;
use std::fmt;

use crate::error::InputError;
use crate::view::safe_line;
use crate::words::counted;

/// What [`redact`](crate::redact()) did. It holds no secret, and displays as a few lines that are safe to print.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Redaction {
    /// How many files the copy holds, changed or not. With none, nothing was written.
    pub files: usize,
    /// How many places were changed, by kind of secret.
    pub kinds: BTreeMap<&'static str, usize>,
    /// How many places were changed, by file.
    pub changed: BTreeMap<String, usize>,
    /// What could not be cleaned, and so is not in the copy.
    pub left_out: Vec<InputError>,
    /// How many files belong with the input, and had no room in a copy that is one file.
    pub companions_left_behind: usize,
}

impl fmt::Display for Redaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", safe_line(&text));
        let kinds = self.kinds.iter().map(|(kind, places)| format!("{kind} ({places})"));
        let (kinds, files) = (kinds.collect::<Vec<_>>().join(", "), counted(self.files, "file"));
        line(match self.kinds.values().sum::<usize>() {
            0 => format!("Redacted nothing in {files}"),
            places => format!("Redacted {} in {files}: {kinds}", counted(places, "place")),
        })?;
        for (path, places) in &self.changed {
            line(format!("Changed  {path}: {}", counted(*places, "place")))?;
        }
        for error in &self.left_out {
            line(format!("Left out {error}; {}", error.advice))?;
        }
        if self.companions_left_behind > 0 {
            let files = counted(self.companions_left_behind, "file");
            line(format!(
                "Left out {files} beside it, such as its sub-agents; give -o a folder or a .zip to copy them too"
            ))?;
        }
        line("Redaction is a best effort. Read the copy before you share it.".to_owned())
    }
}
