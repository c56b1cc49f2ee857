//! A program's version, which sorts in the order of release.

use std::cmp::Ordering;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Any text is a version. Those that follow Semantic Versioning sort as it says, and `1.0rc1` and
/// `1.0.post1` as Python sorts them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub(crate) struct Version(pub String);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage<'a> {
    Before(Vec<Part<'a>>),
    Release,
    After(Vec<Part<'a>>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Number(u64),
    Word(&'a str),
}

impl Version {
    /// The text comes last, so that only equal texts are equal.
    fn key(&self) -> impl Ord {
        let without_build = self.0.split('+').next().unwrap_or_default();
        let (name, rest) = split_where(without_build, |char| char.is_ascii_digit());
        let (numbers, suffix) = split_where(rest, |char| !char.is_ascii_digit() && char != '.');
        let stage = match parts(suffix) {
            parts if parts.is_empty() => Stage::Release,
            parts if parts[0] == Part::Word("post") => Stage::After(parts),
            parts => Stage::Before(parts),
        };
        (name.trim_end_matches('v'), parts(numbers), stage, &self.0)
    }
}

fn split_where(text: &str, is_start: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_start).unwrap_or(text.len()))
}

/// The runs of digits and of letters.
fn parts(text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for mut rest in text.split(|char: char| !char.is_alphanumeric()) {
        while let Some(first) = rest.chars().next() {
            let run;
            (run, rest) = split_where(rest, |char| char.is_ascii_digit() != first.is_ascii_digit());
            parts.push(run.parse().map_or(Part::Word(run), Part::Number));
        }
    }
    parts
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.key().cmp(&other.key()) }
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_in_the_order_of_release() {
        for ascending in [
            "0.9.12, 0.98.0, v0.99.0, 0.100.0, 0.100.0.1, 1.0.0, app 2.9, app v2.10, nightly",
            "1.0.0-2, 1.0.0-10, 1.0.0-alpha, 1.0.0-alpha.2, 1.0.0-alpha.10, 1.0.0-alpha.beta, \
             1.0.0-beta, 1.0.0-rc.1, 1.0.0, 1.0.0+build.5, 1.0.1-alpha",
            "1.4a1, 1.4rc2, 1.4rc10, 1.4, 1.4.post1, 1.4.1",
            "2026-3-9, 2026-03-10, 99999999999999999999999.1, é1",
        ] {
            let versions: Vec<_> = ascending.split(", ").map(|it| Version(it.into())).collect();
            for (at, earlier) in versions.iter().enumerate() {
                for later in &versions[at + 1..] {
                    assert!(earlier < later, "{earlier} is not before {later}");
                }
            }
        }
    }
}
