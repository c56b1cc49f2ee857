//! A report that lies among the recordings that it was made from would count their runs twice.

use std::collections::HashSet;

use super::sets::Member;
use super::survey::{Content, File};
use crate::output::names::{ANALYSIS, CONVERSATION, MANIFEST};
use crate::place::path_parts;

/// The paths of the manifests whose inputs are all among `files`.
pub(super) fn reports(files: &[File]) -> HashSet<&str> {
    let members = || files.iter().flat_map(members_of);
    let reports = members().filter_map(|it| Some((it.path.as_str(), &it.ties.as_ref()?.repeats)));
    let reports: Vec<_> = reports.filter(|(_, inputs)| !inputs.is_empty()).collect();
    if reports.is_empty() {
        return HashSet::new();
    }

    let paths = files.iter().map(|it| &it.survey.path).chain(members().map(|it| &it.path));
    let paths: Vec<_> = paths.map(|path| path_parts(path)).collect();
    let whole: HashSet<_> = paths.iter().map(Vec::as_slice).collect();
    let all_ends: HashSet<_> = paths.iter().flat_map(|path| ends(path)).collect();
    // The report may have been made in another folder, so one path need only end with the other.
    let is_there = |input: Vec<&str>| {
        all_ends.contains(&input[..]) || ends(&input).any(|end| whole.contains(end))
    };
    let is_repeat = |inputs: &[String]| {
        // These names would match the report's own files.
        let is_telling = |path: &Vec<&str>| {
            path.last().is_some_and(|name| ![ANALYSIS, CONVERSATION, MANIFEST].contains(name))
        };
        let mut inputs = inputs.iter().map(|path| path_parts(path)).filter(is_telling).peekable();
        inputs.peek().is_some() && inputs.all(is_there)
    };
    reports.into_iter().filter(|(_, inputs)| is_repeat(inputs)).map(|(path, _)| path).collect()
}

fn members_of(file: &File) -> &[Member] {
    match &file.survey.content {
        Content::Loose(member) => std::slice::from_ref(member),
        Content::Split { members, .. } => members,
        Content::Whole => &[],
    }
}

fn ends<'a>(path: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    (0..path.len()).map(|start| &path[start..])
}
