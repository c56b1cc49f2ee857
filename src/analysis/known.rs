//! Known issues: failures that are already tracked, so that only new ones raise an alarm.

use regex_lite::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, rules};
use crate::error::{InputError, Refusal};

/// A list of known issues, read from TOML.
///
/// ```
/// let known = turnscribe::KnownIssues::parse("known.toml", r#"
///     [[known]]
///     rule = "tool-error"
///     pattern = "table .* is locked"
///     label = "Nightly job holds the lock"
/// "#);
/// assert!(known.is_ok());
/// ```
#[derive(Clone, Debug, Default)]
pub struct KnownIssues(Vec<Entry>);

/// What a finding is known as.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Known {
    /// A few words for it.
    pub label: String,
    /// Where it is tracked.
    pub link: Option<String>,
}

#[derive(Clone, Debug)]
struct Entry {
    fingerprint: Option<String>,
    rule: Option<String>,
    pattern: Option<Regex>,
    known: Known,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, alias = "issue", alias = "issues")]
    known: Vec<toml::Spanned<Written>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    fingerprint: Option<String>,
    rule: Option<String>,
    pattern: Option<String>,
    label: String,
    link: Option<String>,
}

const ADVICE: &str =
    "each [[known]] has a label, maybe a link, and a fingerprint or a rule with a pattern";

impl KnownIssues {
    /// Reads TOML text. `name` is what an error calls it.
    pub fn parse(name: &str, toml: &str) -> Result<Self, InputError> {
        let refuse = |at: usize, problem: &str| {
            let line = toml.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1;
            Refusal::new(format!("line {line}: {}", problem.trim()), ADVICE).at(name)
        };
        let file: File = toml::from_str(toml)
            .map_err(|error| refuse(error.span().map_or(0, |span| span.start), error.message()))?;
        let entries = file.known.into_iter().map(|written| {
            let at = written.span().start;
            Entry::try_from(written.into_inner()).map_err(|problem| refuse(at, &problem))
        });
        entries.collect::<Result<_, _>>().map(Self)
    }

    /// Labels the findings of one conversation that match, and those that such a one explains.
    pub(super) fn label(&self, findings: &mut [Finding]) {
        if self.0.is_empty() {
            return;
        }
        for finding in findings.iter_mut() {
            finding.known =
                self.0.iter().find(|entry| entry.matches(finding)).map(|entry| entry.known.clone());
        }
        // What explains a finding stands at its step, or anywhere in its turn if it has none.
        for turn in findings.chunk_by_mut(|a, b| a.turn == b.turn) {
            let known: Vec<_> =
                turn.iter().filter(|finding| finding.known.is_some()).cloned().collect();
            for finding in
                turn.iter_mut().filter(|it| it.known.is_none() && !it.explained_by.is_empty())
            {
                let near = match finding.step {
                    Some(_) => {
                        &known[known
                            .partition_point(|it| it.step.is_some() && it.step < finding.step)..]
                    }
                    None => &known[..],
                };
                let mut near =
                    near.iter().take_while(|it| finding.step.is_none() || it.step == finding.step);
                finding.known =
                    near.find(|it| finding.is_explained_by(it)).and_then(|it| it.known.clone());
            }
        }
    }
}

impl Entry {
    fn matches(&self, finding: &Finding) -> bool {
        self.fingerprint.as_ref().is_none_or(|it| *it == finding.fingerprint)
            && self.rule.as_ref().is_none_or(|it| it == finding.rule)
            && self.pattern.as_ref().is_none_or(|it| it.is_match(&finding.message))
    }
}

impl TryFrom<Written> for Entry {
    type Error = String;

    fn try_from(
        Written { fingerprint, rule, pattern, label, link }: Written,
    ) -> Result<Self, String> {
        if fingerprint.is_none() && rule.is_none() {
            return Err("the entry has neither a fingerprint nor a rule".into());
        } else if let Some(rule) = rule.as_ref().filter(|rule| !rules::ids().any(|id| id == *rule))
        {
            return Err(format!("there is no rule `{rule}`"));
        }
        let pattern = pattern.map(|it| Regex::new(&it)).transpose();
        let pattern =
            pattern.map_err(|error| format!("the pattern is no regular expression ({error})"))?;
        Ok(Self { fingerprint, rule, pattern, known: Known { label, link } })
    }
}

impl Known {
    /// The link, if a page may lead to it.
    pub(crate) fn web_link(&self) -> Option<&str> {
        self.link
            .as_deref()
            .filter(|link| link.starts_with("https://") || link.starts_with("http://"))
    }
}

impl std::fmt::Display for Known {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "known: {}", self.label)?;
        self.link.iter().try_for_each(|link| write!(f, ", {link}"))
    }
}
