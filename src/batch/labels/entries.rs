//! Checks the entries of a labels file, whichever its form, and merges those of one path.

use std::collections::BTreeMap;

use super::set::LabelSet;
use crate::error::Refusal;
use crate::place::path_parts;

/// One path and its labels, as the file has them.
pub(super) struct Entry {
    /// Where it starts in the text, in bytes.
    pub offset: usize,
    pub path: String,
    pub labels: Vec<(String, String)>,
}

pub(super) fn collect(text: &str, entries: Vec<Entry>) -> Result<Vec<(String, LabelSet)>, Refusal> {
    let mut by_path: BTreeMap<_, LabelSet> = BTreeMap::new();
    for Entry { offset, path, labels } in entries {
        let path = path_parts(&path).join("/");
        if path.is_empty() {
            let no_path = Refusal::new("it has no path", "name its recording, or remove it");
            return Err(in_line(text, offset, no_path));
        }
        let set = by_path.entry(path).or_default();
        for (key, value) in labels {
            set.add(key.trim(), value.trim()).map_err(|refusal| in_line(text, offset, refusal))?;
        }
    }
    if by_path.values().all(LabelSet::is_empty) {
        return Err(Refusal::new("it holds no label", "give each path a label such as `passed`"));
    }
    Ok(by_path.into_iter().collect())
}

pub(super) fn in_line(text: &str, offset: usize, refusal: Refusal) -> Refusal {
    let line = line_at(text.as_bytes(), offset);
    Refusal { problem: format!("line {line}: {}", refusal.problem), ..refusal }
}

/// Counts from 1. A line ends with LF, CRLF or a lone CR.
pub(super) fn line_at(text: &[u8], offset: usize) -> usize {
    let ends_line = |&at: &usize| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    1 + memchr::memchr2_iter(b'\n', b'\r', &text[..offset]).filter(ends_line).count()
}
