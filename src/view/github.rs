//! Annotations for a GitHub Actions job: the only workflow commands that are ever printed.

use super::phrases::{self, location};
use super::safe_line;
use crate::model::{Report, Severity};

/// GitHub shows no more than this many of a kind for one step.
const ANNOTATIONS: usize = 10;

impl Report {
    /// Up to ten workflow commands, a line each, for the errors and warnings. The cause is first,
    /// and known issues are last, as notices.
    pub fn github_annotations(&self) -> String {
        if self.conversations.is_empty() && self.cause().is_none() {
            return annotation("warning", "No conversation", &phrases::headline(self));
        }
        let mut findings: Vec<_> =
            self.cause().into_iter().chain(phrases::other_findings(self)).collect();
        findings.sort_by_key(|finding| finding.known.is_some());
        let annotations =
            findings.into_iter().filter(|it| it.severity > Severity::Info).take(ANNOTATIONS).map(
                |it| {
                    let title = format!("{}: {}", it.rule, location(it));
                    let origin =
                        it.origin.as_ref().map(|it| format!("Origin: {}", phrases::origin(it)));
                    let lines = [it.labelled()].into_iter().chain(origin);
                    let lines = lines.chain([phrases::next_step(it), it.source.to_string()]);
                    let message = lines.map(|line| safe_line(&line)).collect::<Vec<_>>().join("\n");
                    annotation(
                        if it.known.is_some() { "notice" } else { it.severity.as_str() },
                        &title,
                        &message,
                    )
                },
            );
        annotations.collect()
    }
}

fn annotation(level: &str, title: &str, message: &str) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let title = escape(&safe_line(title)).replace(':', "%3A").replace(',', "%2C");
    format!("::{level} title={title}::{}\n", escape(message))
}
