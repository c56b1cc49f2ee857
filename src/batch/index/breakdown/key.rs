//! The key to break an index down by, and the value to hold the others against.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::batch::index::Row;
use crate::batch::labels::{LabelSet, PASSED, TASK};
use crate::privacy::{Scrubber, Secrets};

/// The keys of a row that say nothing of its recording.
const BOOKKEEPING: [&str; 4] = ["labels", "report", "shard", "format"];
/// An error names at most this many choices.
const CHOICES: usize = 60;

/// A key that is neither a label nor in the index, or a baseline that no recording has as its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
#[non_exhaustive]
pub struct UnknownChoice {
    /// What is wrong.
    pub problem: String,
    /// What to choose instead.
    pub advice: String,
}

#[derive(Clone, Debug)]
pub(in crate::batch) struct Question {
    pub key: String,
    is_label: bool,
    pub baseline: Option<String>,
}

impl Question {
    /// A label goes before an index key of the same name, and `model` may stand for `models`.
    pub(in crate::batch) fn new<'a>(
        key: &str,
        baseline: Option<&str>,
        labels: impl Iterator<Item = &'a LabelSet>,
    ) -> Result<Self, UnknownChoice> {
        let labels: BTreeSet<_> = labels.flat_map(LabelSet::iter).map(|(key, _)| key).collect();
        let schema = schemars::schema_for!(Row).to_value();
        let keys = schema["properties"].as_object().into_iter().flat_map(|it| it.keys());
        let keys: Vec<_> =
            keys.map(String::as_str).filter(|it| !BOOKKEEPING.contains(it)).collect();

        let label = labels.iter().find(|it| it.eq_ignore_ascii_case(key));
        let named = |name: &str| keys.iter().find(|it| it.eq_ignore_ascii_case(name));
        let Some(found) = label.or_else(|| named(key)).or_else(|| named(&format!("{key}s"))) else {
            let label = match labels.is_empty() {
                true => "pass --labels, or choose".to_owned(),
                false => format!("choose a label ({}) or", choices(labels)),
            };
            return Err(UnknownChoice {
                problem: format!("\"{key}\" is neither a label nor a key of the index"),
                advice: format!(
                    "{label} a key of the index ({})",
                    choices(keys.into_iter().collect())
                ),
            });
        };
        let (key, baseline) = (found.to_string(), baseline.map(String::from));
        Ok(Self { key, is_label: label.is_some(), baseline })
    }

    /// For rows that `scrubber` has scrubbed, in which a value has the same placeholder.
    pub(in crate::batch) fn scrubbed(&self, scrubber: &mut Scrubber) -> Self {
        let baseline = self.baseline.as_ref().map(|value| scrubber.label(value));
        Self { key: scrubber.label(&self.key), is_label: self.is_label, baseline }
    }

    /// Whether the key is a free label, such as the model, and not the task or a result.
    pub(super) fn is_of_setup(&self) -> bool {
        self.is_label && ![PASSED, TASK].contains(&&*self.key)
    }

    /// A list is one value, so that each recording counts once.
    pub(in crate::batch) fn value_of(&self, row: &Row) -> Option<String> {
        match self.is_label {
            true => row.labels.get(&self.key).map(String::from),
            false => text_of(&serde_json::to_value(row).ok()?[&self.key]),
        }
    }

    /// The values of an index key are only known once the recordings are read, so those pass.
    pub(in crate::batch) fn check_labels<'a>(
        &self,
        labels: impl Iterator<Item = &'a LabelSet>,
    ) -> Result<(), UnknownChoice> {
        if self.is_label { self.check(labels.filter_map(|it| it.get(&self.key))) } else { Ok(()) }
    }

    pub(in crate::batch) fn check_rows(&self, rows: &[Row]) -> Result<(), UnknownChoice> {
        self.check(rows.iter().filter_map(|row| self.value_of(row)))
    }

    fn check<T: AsRef<str> + Ord>(
        &self,
        values: impl Iterator<Item = T>,
    ) -> Result<(), UnknownChoice> {
        let Self { key, baseline: Some(baseline), .. } = self else { return Ok(()) };
        let values: BTreeSet<_> = values.collect();
        let values: BTreeSet<_> = values.iter().map(T::as_ref).collect();
        if values.contains(&**baseline) {
            return Ok(());
        }
        let advice = match values.is_empty() {
            true => format!("choose another key, as no recording has any {key}"),
            false => format!("choose one of its values as the baseline ({})", choices(values)),
        };
        Err(UnknownChoice {
            problem: format!("no recording has \"{baseline}\" as its {key}"),
            advice,
        })
    }
}

fn text_of(value: &Json) -> Option<String> {
    match value {
        Json::Null => None,
        Json::String(text) => Some(text.clone()),
        Json::Array(items) => items.iter().filter_map(text_of).reduce(|a, b| format!("{a}, {b}")),
        // A known issue goes by its label.
        Json::Object(members) => text_of(members.get("label")?),
        Json::Bool(_) | Json::Number(_) => Some(value.to_string()),
    }
}

fn choices(all: BTreeSet<&str>) -> String {
    let more = if all.len() > CHOICES {
        format!(" and {} more", all.len() - CHOICES)
    } else {
        String::new()
    };
    let names = Vec::from_iter(all.into_iter().take(CHOICES)).join(", ");
    Scrubber::new(Secrets::default()).label(&names) + &more
}
