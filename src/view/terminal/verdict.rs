//! What `show` prints first: the verdict, its cause, the reporter's words and the other findings.

use std::collections::HashMap;
use std::io;

use anstyle::Style;

use super::screen::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW};
use super::{FOLDED, Terminal};
use crate::analysis;
use crate::model::{Finding, Report, Severity, Verdict};
use crate::view::families::Stretch;
use crate::view::runs::Runs;
use crate::view::summary::counts_and_groups;
use crate::view::{cost, phrases};

/// How many other findings, and how many warnings, stand above a summary.
const ABOVE_SUMMARY: usize = 2;

impl Terminal<'_> {
    /// If only some turns or one conversation are wanted, the verdict is that of `stretches`.
    pub(super) fn verdict(
        &mut self,
        report: &Report,
        runs: &Runs,
        stretches: &[Stretch],
    ) -> io::Result<()> {
        let part = self.wanted_part();
        if part.is_none() && runs.are_several() {
            counts_and_groups(runs).iter().try_for_each(|(label, text)| self.fact(label, text))?;
            self.screen.blank()?;
        }
        let findings = match part {
            Some(_) => findings_in(report, stretches, self.show.turn.is_none()),
            None => report.findings.iter().collect(),
        };
        let findings = findings.iter().copied();
        let cause = analysis::cause(findings.clone());
        let verdict = analysis::verdict(findings.clone(), !report.conversations.is_empty());
        let headline = match (cause, &part) {
            (Some(cause), _) => cause.headline(),
            (None, Some(part)) => format!("{} in {part}", phrases::NO_FAULT),
            (None, None) => phrases::headline(report),
        };
        let style = match verdict {
            Verdict::Failed => RED,
            Verdict::Ok if runs.missing.is_empty() => GREEN,
            _ => YELLOW,
        };
        self.screen.field((style, &verdict.as_str().to_uppercase()), (BOLD, &headline), None)?;
        cause.into_iter().try_for_each(|cause| self.cause(cause))?;
        let is_elsewhere = |whole: &&Finding| cause.is_none_or(|it| !std::ptr::eq(it, *whole));
        if let Some(whole) = report.cause().filter(is_elsewhere) {
            let text = format!("{}: {}", self.names.location(whole), whole.headline());
            self.screen.one_line((severity_style(whole), "Elsewhere"), (PLAIN, &text))?;
        }
        cost::unpriced(report.conversations.iter())
            .iter()
            .try_for_each(|note| self.fact("Cost", note))?;
        self.context(report, phrases::besides(cause, findings))
    }

    /// "turns 2 to 4 of conv-1".
    fn wanted_part(&self) -> Option<String> {
        let turns = self.show.turn.map(|first| match self.show.last_turn {
            Some(usize::MAX) => format!("the turns from {}", first + 1),
            Some(last) if last > first => format!("turns {} to {}", first + 1, last + 1),
            _ => format!("turn {}", first + 1),
        });
        turns.into_iter().chain(self.show.conversation.clone()).reduce(|a, b| format!("{a} of {b}"))
    }

    fn cause(&mut self, cause: &Finding) -> io::Result<()> {
        let facts = [
            ("Message", phrases::whole_message(cause)),
            ("Where", Some(format!("{} ({})", self.names.location(cause), cause.rule))),
            ("Origin", cause.origin.as_ref().map(|it| self.names.origin(it))),
            ("When", phrases::occasion(cause)),
            ("Evidence", Some(cause.source.to_string())),
            ("Side", Some(cause.side.as_str().to_owned())),
            ("Next", Some(phrases::next_step(cause))),
            ("Id", Some(cause.fingerprint.clone())),
        ];
        let mut facts = facts.into_iter().filter_map(|(label, text)| Some((label, text?)));
        facts.try_for_each(|(label, text)| self.fact(label, &text))
    }

    fn context(&mut self, report: &Report, mut others: Vec<&Finding>) -> io::Result<()> {
        let is_brief = self.show.is_summary && !self.show.is_full;
        let most = if is_brief { ABOVE_SUMMARY } else { self.most(FOLDED) };
        let has_words = |bundle: &&_| phrases::reporters_words(bundle).next().is_some();
        for bundle in report.manifest.bundles.iter().filter(has_words).take(most) {
            self.screen.blank()?;
            let mut words = phrases::reporters_words(bundle).take(if is_brief { 1 } else { most });
            words.try_for_each(|(label, text)| self.fact(label, text))?;
        }
        others.retain(|finding| self.show.is_full || finding.severity > Severity::Info);
        let warnings = &report.manifest.warnings;
        if others.len() + warnings.len() > 0 {
            self.screen.blank()?;
        }
        for finding in others.iter().take(most) {
            let text = format!("{}: {}", self.names.location(finding), finding.headline());
            self.screen.one_line((severity_style(finding), "Also"), (PLAIN, &text))?;
        }
        for warning in warnings.iter().take(most) {
            match is_brief {
                true => self.screen.one_line((YELLOW, "Warning"), (PLAIN, warning))?,
                false => self.screen.field((YELLOW, "Warning"), (PLAIN, warning), None)?,
            }
        }
        self.rest(others.len().saturating_sub(most) + warnings.len().saturating_sub(most))
    }

    pub(super) fn fact(&mut self, label: &str, text: &str) -> io::Result<()> {
        self.screen.field((DIM, label), (PLAIN, text), Some(self.most(FOLDED)))
    }

    /// Says how many items of a list were left out.
    pub(super) fn rest(&mut self, count: usize) -> io::Result<()> {
        match count {
            0 => Ok(()),
            _ => self.fact("", &format!("and {count} more; --full shows them")),
        }
    }

    /// `folded`, or no limit if nothing is to be folded.
    pub(super) fn most(&self, folded: usize) -> usize {
        if self.show.is_full { usize::MAX } else { folded }
    }
}

/// A finding outside any turn counts only where whole conversations are wanted.
fn findings_in<'a>(report: &'a Report, stretches: &[Stretch], is_whole: bool) -> Vec<&'a Finding> {
    let by_id = stretches.iter().map(|it| (&report.conversations[it.conversation].id, &it.turns));
    let wanted: HashMap<_, _> = by_id.collect();
    let is_wanted = |finding: &&Finding| {
        let turns = finding.conversation.as_ref().and_then(|id| wanted.get(id));
        turns.is_some_and(|turns| finding.turn.map_or(is_whole, |turn| turns.contains(&turn)))
    };
    report.findings.iter().filter(is_wanted).collect()
}

pub(super) fn severity_style(finding: &Finding) -> Style {
    match finding.severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Info => DIM,
    }
}
