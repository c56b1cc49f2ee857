//! What the views call a conversation: its id, or its file where a report's runs are in several.

use std::collections::{HashMap, HashSet};

use super::phrases::position;
use crate::model::{Finding, Origin, Report};

pub(super) struct Names<'a> {
    /// By id. It is `None` where files would not tell the runs apart.
    by_file: Option<HashMap<&'a str, String>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(report: &'a Report, has_several_runs: bool) -> Self {
        Self { by_file: (has_several_runs && has_several_files(report)).then(|| by_file(report)) }
    }

    /// "conv-2", "a.jsonl", "a.jsonl #2" for a second run in it, or "a.jsonl, sub-agent 1".
    pub(super) fn of<'s>(&'s self, id: &'s str) -> &'s str {
        self.by_file.as_ref().and_then(|names| names.get(id)).map_or(id, String::as_str)
    }

    /// That of its conversation. One that is in none has at most its file.
    pub(super) fn of_finding<'s>(&'s self, finding: &'s Finding) -> Option<&'s str> {
        let file = self.by_file.as_ref().map(|_| finding.source.path());
        finding.conversation.as_ref().map(|id| self.of(id)).or(file)
    }

    /// "a.jsonl, turn 2, step 3".
    pub(super) fn location(&self, finding: &Finding) -> String {
        position(self.of_finding(finding), finding.turn, finding.step)
    }

    /// "a.jsonl, turn 2, step 3: the call to Bash, which got no result".
    pub(super) fn origin(&self, origin: &Origin) -> String {
        let Origin { conversation, turn, step, description, .. } = origin;
        format!("{}: {description}", position(Some(self.of(conversation)), Some(*turn), *step))
    }

    /// What marks the origin of `symptom`.
    pub(super) fn planted_here(&self, symptom: &Finding) -> String {
        format!("The failure in {} has its origin here", self.location(symptom))
    }
}

fn has_several_files(report: &Report) -> bool {
    let roots = report.conversations.iter().filter(|it| it.parent.is_none());
    let files: HashSet<_> = roots.map(|it| it.source.path()).collect();
    files.len() > 1 || report.manifest.inputs.len() > 1
}

/// A name rests on the conversation's own run alone, so other inputs do not change it.
fn by_file(report: &Report) -> HashMap<&str, String> {
    let mut names = HashMap::<&str, String>::new();
    let (mut runs, mut agents, mut roots) = (HashMap::new(), HashMap::new(), HashMap::new());
    let next = |counts: &mut HashMap<_, usize>, key| {
        *counts.entry(key).and_modify(|it| *it += 1).or_insert(1)
    };
    for conversation in &report.conversations {
        let file = conversation.source.path();
        // Sub-agents are numbered through their run, since a recording can nest them to any depth.
        let root: Option<&str> =
            conversation.parent.as_deref().and_then(|id| roots.get(id).copied());
        roots.insert(conversation.id.as_str(), root.unwrap_or(&conversation.id));
        let name = match root {
            Some(root) => format!("{}, sub-agent {}", names[root], next(&mut agents, root)),
            None => match next(&mut runs, file) {
                1 => file.to_owned(),
                number => format!("{file} #{number}"),
            },
        };
        names.insert(&conversation.id, name);
    }
    names
}
