//! What the terminal and the page both say about an index and its groups.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};

use super::groups::{Group, Groups};
use super::row::{Row, RowVerdict, is_of_app};
use super::totals::{Sums, Totals};
use crate::model::{Known, Usage};
use crate::version::Version;
use crate::view::cost::cost;
use crate::view::phrases::tokens;
use crate::view::screen::{BOLD, DIM, PLAIN, Screen};
use crate::words::{LISTED, counted, listed};

/// Why a group of differing writes has no pass rate to speak of.
pub(super) const ONLY_FAILED: &str = "only failed runs are compared";

/// One thing that is known of a group or a row.
pub(super) struct Fact<'a> {
    pub label: &'static str,
    pub text: String,
    pub target: Option<Target<'a>>,
}

/// Where a fact leads. The terminal prints it after the text.
pub(super) enum Target<'a> {
    Recording(&'a Row),
    Issue(&'a Known),
}

impl Target<'_> {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Recording(row) => &row.path,
            Self::Issue(known) => known.link.as_deref().unwrap_or_default(),
        }
    }
}

impl Groups<'_> {
    /// Writes the totals, the values side by side and the first `most` groups, for a terminal `width`
    /// columns wide.
    pub fn show(
        &self,
        most: usize,
        width: usize,
        has_colour: bool,
        mut out: impl Write,
    ) -> io::Result<()> {
        let mut screen = Screen { out: &mut out, width, has_colour };
        screen.heading(BOLD, &self.headline())?;
        screen.heading(DIM, &self.totals.facts().join(" · "))?;
        self.breakdown.iter().try_for_each(|breakdown| breakdown.show(most, &mut screen))?;
        if self.is_ranked() && !self.groups.is_empty() {
            screen.blank()?;
            screen.heading(BOLD, "Groups, first those that most surely go with failure")?;
        }
        for group in self.groups.iter().take(most) {
            screen.blank()?;
            screen.field((BOLD, &format!("{}×", group.count)), (BOLD, &group.title), Some(3))?;
            for Fact { label, text, target } in group.facts() {
                let target = target.as_ref().map(Target::name);
                let parts = [&*text].into_iter().filter(|text| !text.is_empty()).chain(target);
                // A differing write's message ends with what the passing runs had.
                let lines = if group.difference.is_some() { 6 } else { 3 };
                screen.field(
                    (DIM, label),
                    (PLAIN, &Vec::from_iter(parts).join(", ")),
                    Some(lines),
                )?;
            }
        }
        if self.groups.len() > most {
            screen.blank()?;
            let noun = if self.is_ranked() { "more group" } else { "smaller group" };
            screen.heading(DIM, &format!("and {}", counted(self.groups.len() - most, noun)))?;
        }
        Ok(())
    }

    /// Whether the groups are in the order of their tie to failure, and not of size.
    pub(super) fn is_ranked(&self) -> bool {
        self.totals.sums.pass_rate.is_some()
    }

    /// It says that all is well only if nothing could hide a fault.
    pub(super) fn headline(&self) -> String {
        let rows = self.totals.rows;
        let some = |what, is_one: fn(&Row) -> bool| {
            let count = rows.iter().filter(|row| is_one(row)).count();
            (count > 0).then(|| format!("{count} {what}"))
        };
        let doubts = [
            some("could not be read", |row| row.verdict == RowVerdict::Unreadable),
            some("could be read only in part", |row| {
                row.verdict != RowVerdict::Unreadable && (row.error.is_some() || row.damaged)
            }),
            some("held no conversation", |row| row.verdict == RowVerdict::Empty),
            self.is_part.then(|| "others are missing".to_owned()),
        ];
        let doubts: Vec<_> = doubts.into_iter().flatten().collect();
        let mut headline = counted(rows.len(), "recording");
        let faults: usize = self.groups.iter().map(|group| group.count).sum();
        if faults > 0 {
            let groups = counted(self.groups.len(), "group");
            headline += &format!(", {faults} with a fault, in {groups}");
        } else if doubts.is_empty() && !rows.is_empty() {
            headline += ", none with an error or warning";
        }
        if doubts.is_empty() { headline } else { format!("{headline}; {}", doubts.join(", ")) }
    }
}

impl<'a> Fact<'a> {
    pub(super) fn new(label: &'static str, text: impl Display) -> Self {
        Self { label, text: text.to_string(), target: None }
    }

    pub(super) fn known(known: &'a Known) -> Self {
        let target = known.link.is_some().then_some(Target::Issue(known));
        Self { target, ..Self::new("Known", &known.label) }
    }

    /// `None` if there are no names.
    fn names(label: &'static str, names: &BTreeSet<&str>) -> Option<Self> {
        (!names.is_empty()).then(|| Self::new(label, listed(names, names.len())))
    }

    /// `None` if the row has no time.
    fn failure(label: &'static str, row: &'a Row) -> Option<Self> {
        let version = span(&row.versions_at_cause()).map(|it| format!(", version {it}"));
        let text = format!("{} UTC{}", clock(row.seen()?), version.unwrap_or_default());
        Some(Self { label, text, target: Some(Target::Recording(row)) })
    }
}

impl<'a> Group<'a> {
    /// Its pass rate, and what a reader must know so as not to be misled by it.
    fn passed(&self) -> Option<String> {
        let rate = self.whole_pass_rate()?;
        Some(match self.failed_elsewhere {
            _ if self.difference.is_some() => format!("none, as {ONLY_FAILED}"),
            Some(more) => {
                let runs = counted(more, "failed run");
                format!("{rate}, counting {runs} with this fault in the groups of differing writes")
            }
            None => rate.to_string(),
        })
    }

    pub(super) fn facts(&self) -> impl Iterator<Item = Fact<'a>> {
        let example = Some(Target::Recording(self.example_row));
        let tasks = self.rows.iter().filter_map(|row| row.labels.task()).collect();
        let message = self.difference.and(self.example_row.message.as_ref());
        let facts = [
            self.known.map(Fact::known),
            self.passed().map(|passed| Fact::new("Passed", passed)),
            message.map(|message| Fact::new("Such as", message)),
            Some(Fact::new("Why", &self.why)),
            Fact::names("Origin", &self.origins),
            self.side.map(|side| Fact::new("Side", side.as_str())),
            Fact::names("Tasks", &tasks),
            Fact::names("Models", &self.models),
            versions(&self.versions).map(|versions| Fact::new("Versions", versions)),
            self.first.and_then(|row| Fact::failure("First", row)),
            self.last
                .filter(|_| self.last != self.first)
                .and_then(|row| Fact::failure("Last", row)),
            Fact::names("Ids", &self.fingerprints),
            Some(Fact { target: example, ..Fact::new("Example", "") }),
        ];
        facts.into_iter().flatten()
    }
}

impl Totals<'_> {
    pub(super) fn facts(&self) -> Vec<String> {
        let Sums { input_tokens, output_tokens, tool_errors, pass_rate, .. } = self.sums;
        let is_output_lower_bound = self.sums.output_tokens_is_lower_bound == Some(true);
        let usage =
            Usage { input_tokens, output_tokens, is_output_lower_bound, ..Usage::default() };
        let verdicts = self
            .sums
            .verdicts
            .iter()
            .map(|(verdict, count)| format!("{count} {}", verdict.as_str()));
        let coverage = self.tool_coverage.as_ref().map(|it| {
            let offered = counted(it.covered.len() + it.uncovered.len(), "tool");
            format!("{} of {offered} used", it.covered.len())
        });
        let facts = [
            pass_rate.map(|rate| format!("{rate} passed")),
            verdicts.reduce(|all, next| format!("{all}, {next}")),
            self.covering(tokens(&usage), |row| row.tokens().is_some()),
            self.covering(cost(&self.rows.iter().map(Row::cost).sum()), |row| {
                cost(&row.cost()).is_some()
            }),
            self.covering(Some(counted(tool_errors, "tool error")), |row| {
                row.verdict != RowVerdict::Unreadable
            }),
            self.covering(coverage, |row| row.advertised_tools.is_some()),
        ];
        facts.into_iter().flatten().collect()
    }

    /// A total that leaves recordings out says how many it covers.
    fn covering(&self, total: Option<String>, is_covered: fn(&Row) -> bool) -> Option<String> {
        match self.rows.iter().filter(|row| is_covered(row)).count() {
            0 => None,
            all if all == self.recordings => total,
            some => Some(format!("{} ({some} of {} recordings)", total?, self.recordings)),
        }
    }
}

/// "2026-03-01 09:30:00", for a row's time.
pub(super) fn clock(time: &str) -> String {
    time.trim_end_matches('Z').replace('T', " ")
}

/// A long list becomes a span, as cutting it would lose the newest.
fn versions(versions: &BTreeSet<&Version>) -> Option<String> {
    match versions.len() {
        0 => None,
        count @ ..=LISTED => Some(listed(versions, count)),
        count => Some(format!("{} ({count} versions)", span(versions)?)),
    }
}

/// "0.98.0 to 0.100.0, app 3.1".
pub(super) fn span(versions: &BTreeSet<&Version>) -> Option<String> {
    let spans = [false, true].into_iter().filter_map(|is_app| {
        let mut own = versions.iter().filter(|version| is_of_app(version) == is_app);
        let first = own.next()?;
        Some(own.next_back().map_or(first.to_string(), |last| format!("{first} to {last}")))
    });
    spans.reduce(|agent, app| format!("{agent}, {app}"))
}
