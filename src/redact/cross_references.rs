//! Updates what files record about each other once redaction has changed their sizes: a bundle's
//! manifest, and the offsets of log pages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use crate::json::{self, Fidelity, Peek, Text};
use crate::place::split_path;

/// What became of the files of one folder or archive, by their new names.
#[derive(Default)]
pub(super) struct CrossReferences {
    /// The size of each file, and the keys whose values it lost.
    files: BTreeMap<String, (usize, BTreeSet<String>)>,
    has_changes: bool,
    pub left_out: BTreeSet<String>,
    /// For each run, where each page of its log ended, and by how much the page grew.
    pages: HashMap<Vec<u8>, BTreeMap<i64, i64>>,
}

/// A page of a Paperclip log.
pub(super) struct Page {
    pub run: Vec<u8>,
    /// `None` for the last.
    pub end: Option<i64>,
    length: i64,
}

impl Page {
    pub(super) fn of(file: &[u8]) -> Option<Self> {
        let page = Some(root(file)).filter(|page| is_page(*page))?;
        let content: Text = json::parse_as(page.get("content").bytes(), Fidelity::Verbatim).ok()?;
        let (run, end) = (page.get("runId").bytes().into(), number(page.get("nextOffset")));
        Some(Self { run, end, length: content.len() as i64 })
    }
}

fn is_page(root: Peek) -> bool {
    root.has("nextOffset") || (root.has("logRef") && root.has("content"))
}

impl CrossReferences {
    /// Whether `file` records facts about other files, and so has to wait for [`CrossReferences::amend`].
    pub(super) fn refers_to_others(file: &[u8]) -> bool {
        root(file).has("manifestVersion") || is_page(root(file))
    }

    pub(super) fn note(&mut self, name: &str, size: u64, is_changed: bool, keys: BTreeSet<String>) {
        self.files.insert(name.to_owned(), (size as usize, keys));
        self.has_changes |= is_changed;
    }

    pub(super) fn note_page(&mut self, was: Page, file: &[u8]) {
        if let Some((end, new)) = was.end.zip(Page::of(file)) {
            self.pages.entry(new.run).or_default().insert(end, new.length - was.length);
        }
    }

    pub(super) fn amend(&self, name: &str, file: Vec<u8>) -> Vec<u8> {
        if let Some(Page { run, end: Some(end), .. }) = Page::of(&file) {
            let earlier = self.pages.get(&run).into_iter().flat_map(|pages| pages.range(..=end));
            let growth = earlier.map(|(_, growth)| growth).sum();
            return apply(
                &file,
                add(&file, root(&file).get("nextOffset"), growth).into_iter().collect(),
            );
        } else if !root(&file).has("manifestVersion")
            || (!self.has_changes && self.left_out.is_empty())
        {
            return file;
        }
        // A manifest lists its own size, and writing that number can change the size, so this is
        // repeated.
        let mut amended = apply(&file, self.manifest_edits(name, &file, None));
        for _ in 0..3 {
            amended = apply(&file, self.manifest_edits(name, &file, Some(amended.len())));
        }
        amended
    }

    fn manifest_edits(&self, name: &str, file: &[u8], own_size: Option<usize>) -> Vec<Edit> {
        let (manifest, (folder, own_name)) = (root(file), split_path(name));
        let (mut edits, mut growth) = (Vec::new(), HashMap::new());
        let (mut keys, mut warnings) = (BTreeSet::new(), BTreeSet::new());
        for listed in manifest.get("files").items() {
            let Some(name) = listed.get("name").str() else { continue };
            let path = format!("{folder}{name}");
            let noted = self.files.get(&path);
            keys.extend(noted.into_iter().flat_map(|(_, keys)| keys.iter().cloned()));
            if self.left_out.contains(&path) {
                warnings.insert(format!("{name} could not be redacted and was left out."));
            }
            let size = if name == own_name { own_size } else { noted.map(|(size, _)| *size) };
            if let Some((size, stated)) = size.zip(number(listed.get("bytes"))) {
                growth.insert(name, size as i64 - stated);
                edits.extend(add(file, listed.get("bytes"), size as i64 - stated));
            }
        }
        let sum = |sum: i64, growth: &i64| sum.saturating_add(*growth);
        for unit in manifest.get("units").items() {
            let files = unit.get("files").items().filter_map(|name| growth.get(name.str()?));
            edits.extend(add(file, unit.get("bytes"), files.fold(0, sum)));
        }
        for total in [manifest.get("totalBytes"), manifest.get("oversize").get("totalBytes")] {
            edits.extend(add(file, total, growth.values().fold(0, sum)));
        }
        edits.extend(append(file, manifest.get("redactedKeys"), keys));
        edits.extend(append(file, manifest.get("warnings"), warnings));
        edits
    }
}

struct Edit {
    range: Range<usize>,
    with: String,
}

fn apply(file: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.range.start));
    let mut file = file.to_vec();
    for Edit { range, with } in edits {
        file.splice(range, with.bytes());
    }
    file
}

fn root(file: &[u8]) -> Peek<'_> {
    Peek::new(file.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(file))
}

fn number(value: Peek) -> Option<i64> {
    str::from_utf8(value.bytes()).ok()?.trim().parse().ok().filter(|number| *number >= 0)
}

fn start(file: &[u8], value: Peek) -> usize {
    file.len() - value.onwards().len()
}

fn add(file: &[u8], value: Peek, amount: i64) -> Option<Edit> {
    let (start, with) = (start(file, value), number(value)?.saturating_add(amount).to_string());
    Some(Edit { range: start..start + value.bytes().trim_ascii_end().len(), with })
}

/// Adds to a list those strings that it lacks.
fn append(file: &[u8], list: Peek, mut strings: BTreeSet<String>) -> Option<Edit> {
    let (mut end, mut separator) = (start(file, list) + 1, "");
    for item in list.items() {
        strings.remove(item.str().unwrap_or_default());
        (end, separator) = (start(file, item) + item.bytes().len(), ", ");
    }
    let mut with = String::new();
    for string in strings {
        with.push_str(std::mem::replace(&mut separator, ", "));
        json::print::string(&mut with, &string);
    }
    list.is_array().then_some(Edit { range: end..end, with })
}
