//! One line of `index.jsonl`. Users keep these, so a key that is added needs a default.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::difference::Difference;
use crate::analysis::{self, pattern};
use crate::batch::labels::LabelSet;
use crate::batch::shard::Shard;
use crate::model::{Category, Known, Report, Severity, Side, Usage, Verdict};
use crate::privacy::{Field, Scrubber};
use crate::version::Version;
use crate::words::listed;

pub(super) const FORMAT: &str = "turnscribe.index.v1";

/// What marks the version of the reporter's app among those of agents.
const APP: &str = "app ";

/// One recording of a batch.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    pub path: String,
    #[serialize_always]
    pub dialect: Option<String>,
    pub verdict: RowVerdict,
    /// These describe its cause.
    pub rule: Option<String>,
    pub fingerprint: Option<String>,
    pub message: Option<String>,
    pub side: Option<Side>,
    pub category: Option<Category>,
    pub tool: Option<String>,
    /// The type of the exception, if the error is a traceback.
    pub exception: Option<String>,
    /// The telling part of the recorded error, with its ids, numbers and paths blanked.
    pub pattern: Option<String>,
    /// The same for the error's start, where that differs. Rows with a `v1` fingerprint are matched by it.
    pub start_pattern: Option<String>,
    pub known: Option<Known>,
    /// When its cause happened, in UTC.
    pub cause_time: Option<String>,
    /// The agent's version at that time.
    pub cause_version: Option<Version>,
    /// What planted its cause, if that only showed later.
    pub cause_origin: Option<String>,
    /// Only if its cause is a write that differs from those of passing runs.
    pub difference: Option<Difference>,
    /// The fingerprint of the cause that it would have without that comparison.
    pub own_fingerprint: Option<String>,
    /// The severity of its gravest finding that is no known issue.
    pub new_severity: Option<Severity>,
    #[serde(default)]
    pub turns: u64,
    /// Cached input counts once.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Only where the model wrote more than the recording counts.
    pub output_tokens_is_lower_bound: Option<bool>,
    pub cost_usd: Option<f64>,
    /// By a price file, for the tokens that no recorded cost covers.
    pub estimated_cost_usd: Option<f64>,
    /// Only where pricing left something out, such as a model with no price.
    pub cost_is_lower_bound: Option<bool>,
    #[serde(default)]
    pub tool_errors: u64,
    #[serde(default)]
    pub tools: BTreeSet<String>,
    pub advertised_tools: Option<BTreeSet<String>>,
    #[serde(default)]
    pub models: BTreeSet<String>,
    /// In the order of release.
    #[serde(default)]
    pub versions: BTreeSet<Version>,
    /// When it began, in UTC.
    pub time: Option<String>,
    #[serde(default)]
    pub bytes: u64,
    #[serde(default)]
    pub warnings: usize,
    #[serde(default)]
    pub damaged: bool,
    /// The file to open first, from the batch's folder.
    pub report: Option<String>,
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "LabelSet::is_empty")]
    pub labels: LabelSet,
    /// How many passing runs of its task it was compared with.
    pub good_runs: Option<usize>,
    pub shard: Option<Shard>,
    pub format: Option<String>,
}

/// A report's verdict, or that there is no report.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub(crate) enum RowVerdict {
    Failed,
    Suspect,
    #[default]
    Unreadable,
    Empty,
    Ok,
}

impl RowVerdict {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Suspect => "suspect",
            Self::Unreadable => "unreadable",
            Self::Empty => "empty",
            Self::Ok => "ok",
        }
    }
}

impl Row {
    pub(super) fn cost(&self) -> Usage {
        Usage {
            cost_usd: self.cost_usd,
            estimated_cost_usd: self.estimated_cost_usd,
            is_cost_lower_bound: self.cost_is_lower_bound == Some(true),
            ..Usage::default()
        }
    }

    pub(super) fn tokens(&self) -> Option<u64> {
        self.input_tokens.into_iter().chain(self.output_tokens).reduce(u64::saturating_add)
    }

    /// Whether it has a conversation, and nothing of it was lost.
    pub(super) fn is_whole(&self) -> bool {
        self.turns > 0 && self.error.is_none() && !self.damaged
    }

    /// With the cause of its report as read back, where a comparison gives or takes one. All else
    /// stays, as a report does not keep the known issues and the prices that its batch had.
    pub(super) fn with_difference_of(&self, report: &Report) -> Self {
        let new = Self::new(&self.path, report);
        if self.difference.or(new.difference).is_none() {
            return self.clone();
        }
        Self {
            verdict: new.verdict,
            rule: new.rule,
            fingerprint: new.fingerprint,
            message: new.message,
            side: new.side,
            category: new.category,
            tool: new.tool,
            exception: new.exception,
            pattern: new.pattern,
            start_pattern: new.start_pattern,
            known: new.known,
            cause_time: new.cause_time,
            cause_version: new.cause_version,
            cause_origin: new.cause_origin,
            difference: new.difference,
            own_fingerprint: new.own_fingerprint,
            new_severity: new.new_severity,
            ..self.clone()
        }
    }

    pub(crate) fn unreadable(path: &str, problems: &[String]) -> Self {
        let error = (!problems.is_empty()).then(|| listed(problems, problems.len()));
        Self { path: path.to_owned(), error, format: Some(FORMAT.to_owned()), ..Self::default() }
    }

    /// With its recorded text scrubbed. `report` stays, as it has to name a real file.
    pub(super) fn scrubbed(&self, scrubber: &mut Scrubber) -> Self {
        let (path, labels) = (scrubber.relative_path(&self.path), self.labels.scrubbed(scrubber));
        let mut row = Self { path, labels, ..self.clone() };
        let Self {
            message,
            exception,
            pattern,
            start_pattern,
            tool,
            known,
            error,
            tools,
            advertised_tools,
            models,
            versions,
            cause_version,
            cause_origin,
            ..
        } = &mut row;
        let known = known.iter_mut().flat_map(|Known { label, link }| [Some(label), link.as_mut()]);
        for text in [message, exception, pattern, start_pattern, tool, cause_origin, error]
            .map(Option::as_mut)
            .into_iter()
            .chain(known)
            .flatten()
        {
            scrubber.scrub(Field::String(text));
        }
        let mut scrubbed = |version: &Version| Version(scrubber.label(&version.0));
        *cause_version = cause_version.as_ref().map(&mut scrubbed);
        *versions = versions.iter().map(scrubbed).collect();
        for names in [tools, models].into_iter().chain(advertised_tools) {
            *names = names.iter().map(|name| scrubber.label(name)).collect();
        }
        row
    }

    /// When its cause happened, or else when it began.
    pub(super) fn seen(&self) -> Option<&str> {
        self.cause_time.as_deref().or(self.time.as_deref())
    }

    /// Its versions, without those of the agent in which its cause did not happen.
    pub(super) fn versions_at_cause(&self) -> BTreeSet<&Version> {
        let is_kept = |version: &&Version| self.cause_version.is_none() || is_of_app(version);
        self.versions.iter().filter(is_kept).chain(&self.cause_version).collect()
    }

    pub(crate) fn new(path: &str, report: &Report) -> Self {
        let (manifest, conversations, cause) =
            (&report.manifest, &report.conversations, report.cause());
        let turns = || conversations.iter().flat_map(|conversation| &conversation.turns);
        let usage: Usage = turns().filter_map(|turn| turn.usage).sum();
        let mut offers =
            conversations.iter().filter_map(|it| it.advertised_tools.clone()).peekable();
        let app_versions = manifest
            .bundles
            .iter()
            .filter_map(|it| Some(format!("{APP}{}", it.report.app_version.as_ref()?)));
        let versions =
            conversations.iter().map(|it| &it.version).chain(turns().map(|turn| &turn.version));
        let began = turns()
            .filter_map(|turn| turn.started_ms)
            .min()
            .or(cause.and_then(|cause| cause.time_ms));
        let problems: Vec<_> = manifest.errors.iter().map(|error| error.problem.clone()).collect();
        let words = cause.map(|cause| cause.pattern());
        let difference = cause.and_then(Difference::of);
        let own = report.findings.iter().filter(|it| Difference::of(it).is_none());
        Self {
            dialect: manifest.inputs.iter().find_map(|input| input.dialect).map(String::from),
            verdict: match report.verdict() {
                _ if !report.is_anything_read() => RowVerdict::Unreadable,
                Verdict::Failed => RowVerdict::Failed,
                Verdict::Suspect => RowVerdict::Suspect,
                Verdict::Empty => RowVerdict::Empty,
                Verdict::Ok => RowVerdict::Ok,
            },
            rule: cause.map(|cause| cause.rule.to_owned()),
            fingerprint: cause.map(|cause| cause.fingerprint.clone()),
            message: cause.map(|cause| cause.message.clone()),
            side: cause.map(|cause| cause.side),
            category: cause.and_then(|cause| cause.category),
            tool: cause.and_then(|cause| cause.tool.clone()),
            exception: cause.and_then(|cause| cause.shown_exception()).map(String::from),
            start_pattern: cause
                .map(|cause| pattern(&cause.recorded))
                .filter(|it| Some(it) != words.as_ref()),
            pattern: words,
            known: cause.and_then(|cause| cause.known.clone()),
            cause_time: cause.and_then(|cause| utc_second(cause.time_ms?)),
            cause_version: cause.and_then(|cause| cause.version.clone()).map(Version),
            cause_origin: cause.and_then(|cause| Some(cause.origin.as_ref()?.description.clone())),
            difference,
            own_fingerprint: difference
                .and_then(|_| Some(analysis::cause(own)?.fingerprint.clone())),
            new_severity: report
                .findings
                .iter()
                .filter(|it| it.known.is_none())
                .map(|it| it.severity)
                .max(),
            turns: manifest.counts.turns,
            input_tokens: usage.total_input_tokens(),
            output_tokens: usage.output_tokens,
            output_tokens_is_lower_bound: usage.is_output_lower_bound.then_some(true),
            cost_usd: usage.cost_usd.map(rounded_cost),
            estimated_cost_usd: usage.estimated_cost_usd.map(rounded_cost),
            cost_is_lower_bound: usage.is_cost_lower_bound.then_some(true),
            tool_errors: turns().map(|turn| turn.failed_call_count() as u64).sum(),
            tools: turns().flat_map(|turn| turn.tools.iter().cloned()).collect(),
            advertised_tools: offers.peek().is_some().then(|| offers.flatten().collect()),
            models: conversations.iter().flat_map(|it| it.models.iter().cloned()).collect(),
            versions: versions.flatten().cloned().chain(app_versions).map(Version).collect(),
            time: began.and_then(utc_second),
            bytes: manifest.inputs.iter().map(|input| input.bytes).sum(),
            warnings: manifest.warnings.len(),
            damaged: manifest.is_damaged,
            ..Self::unreadable(path, &problems)
        }
    }
}

pub(super) fn is_of_app(version: &Version) -> bool {
    version.0.starts_with(APP)
}

fn utc_second(time_ms: i64) -> Option<String> {
    jiff::Timestamp::from_second(time_ms / 1000).ok().map(|time| time.to_string())
}

/// To a millionth of a dollar, which reads back from JSON exactly.
pub(super) fn rounded_cost(cost: f64) -> f64 {
    (cost * 1e6).round() / 1e6
}
