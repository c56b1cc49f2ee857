//! Sums findings up as a verdict and a cause.

use crate::model::{Finding, Report, Severity, Verdict};

impl Report {
    /// The report in one word.
    pub fn verdict(&self) -> Verdict {
        verdict(self.findings.iter(), !self.conversations.is_empty())
    }

    /// The verdict as it would be without the known issues.
    pub fn new_verdict(&self) -> Verdict {
        let new = self.findings.iter().filter(|finding| finding.known.is_none());
        verdict(new, !self.conversations.is_empty() || !self.findings.is_empty())
    }

    /// The error or warning that best explains the run.
    pub fn cause(&self) -> Option<&Finding> {
        cause(self.findings.iter())
    }
}

/// The finding that best explains the run.
///
/// This starts at the last of the most severe findings, and follows "explained by" as far as it leads.
pub(crate) fn cause<'a>(
    findings: impl DoubleEndedIterator<Item = &'a Finding> + Clone,
) -> Option<&'a Finding> {
    let faults = || findings.clone().filter(|finding| finding.severity > Severity::Info);
    let mut cause = faults().max_by_key(|finding| finding.severity)?;
    while let Some(deeper) = faults().rfind(|other| cause.is_explained_by(other)) {
        cause = deeper;
    }
    Some(cause)
}

pub(crate) fn verdict<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    has_conversation: bool,
) -> Verdict {
    match findings.map(|finding| finding.severity).max() {
        Some(Severity::Error) => Verdict::Failed,
        Some(Severity::Warning) => Verdict::Suspect,
        _ if has_conversation => Verdict::Ok,
        _ => Verdict::Empty,
    }
}
