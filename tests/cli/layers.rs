//! The library's top-level modules import each other in one direction only.

use std::collections::BTreeSet;
use std::path::Path;

use regex_lite::Regex;

use crate::support::files_in;

/// Small modules that know no stage. Any module may import them, and each the ones before it.
const UTILITIES: &[&str] = &[
    "testing",
    "limits",
    "words",
    "version",
    "matching",
    "error_text",
    "parallel",
    "vector",
    "spool",
    "place",
    "log",
    "error",
    "json",
];

/// The other modules that each one may import. They must come earlier, so that there is no cycle.
const STAGES: &[(&str, &[&str])] = &[
    ("model", &[]),
    ("frame", &[]),
    ("build", &["model"]),
    ("analysis", &["model"]),
    ("wire", &["model", "frame", "analysis"]),
    // `wire` is for turnscribe's own files, which are an input format too, and `analysis` for the
    // catalogue that tells an error from the other lines of a log.
    ("dialect", &["model", "frame", "build", "wire", "analysis"]),
    // `dialect` is for the table of records that carry streamed text.
    ("privacy", &["model", "dialect"]),
    ("view", &["model", "analysis", "privacy"]),
    // `wire` is for the manifest, which says which files in a folder are ours.
    ("output", &["model", "wire"]),
    ("input", &["model", "output"]),
    // The content of a file says whether it is a session, where its place does not.
    ("homes", &["frame", "dialect", "input"]),
];

/// Whole jobs. Each may import any stage, and the jobs before it.
const JOBS: &[&str] = &[
    "read", "write", "sessions", "guuey", "redact", "pack", "batch", "calls", "diff", "replay",
    "schema",
];

fn allowed(module: &str) -> Vec<&'static str> {
    let before =
        |list: &'static [&'static str]| Some(&list[..list.iter().position(|it| *it == module)?]);
    if let Some(earlier) = before(UTILITIES) {
        return earlier.to_vec();
    } else if let Some(earlier) = before(JOBS) {
        return [UTILITIES, &STAGES.iter().map(|(name, _)| *name).collect::<Vec<_>>(), earlier]
            .concat();
    }
    let stage = STAGES.iter().position(|(name, _)| *name == module);
    let stage =
        stage.unwrap_or_else(|| panic!("give the module `{module}` its place in this file"));
    let imports = STAGES[stage].1;
    let is_earlier = |import: &&str| STAGES[..stage].iter().any(|(name, _)| name == import);
    assert!(imports.iter().all(is_earlier), "`{module}` lists a stage that comes after it");
    [UTILITIES, imports].concat()
}

#[test]
fn no_module_imports_one_that_the_layering_forbids() {
    // Anything after `crate::` counts, so a name that the root re-exports is refused as well.
    let path = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let mut forbidden = BTreeSet::new();
    for (name, bytes) in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let module = name.split(['/', '\\', '.']).next().unwrap();
        let (text, is_test) = (
            String::from_utf8_lossy(&bytes),
            name.ends_with("tests.rs") || name.ends_with("properties.rs"),
        );
        if !name.ends_with(".rs") || is_test || ["bin", "lib", "fuzzing"].contains(&module) {
            continue;
        }
        let allowed = allowed(module);
        let code = text.lines().take_while(|line| *line != "mod tests {");
        for line in code.filter(|line| !line.trim_start().starts_with("//")) {
            let imports = path.captures_iter(line).map(|found| found.extract::<1>().1[0]);
            let wrong = imports.filter(|import| *import != module && !allowed.contains(import));
            forbidden.extend(wrong.map(|import| format!("src/{name} imports crate::{import}")));
        }
    }
    assert!(forbidden.is_empty(), "{forbidden:#?}");
}
