//! The labels of one recording.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Refusal;
use crate::privacy::{Scrubber, Secrets};
use crate::words::excerpt;

pub(in crate::batch) const PASSED: &str = "passed";
pub(in crate::batch) const TASK: &str = "task";

/// With the words that spreadsheets write in German, French, Spanish, Italian and Portuguese.
const TRUE: &str = "true 1 1.0 yes y pass passed wahr vrai verdadero vero verdadeiro";
const FALSE: &str = "false 0 0.0 no n fail failed falsch faux falso";

/// What a labels file says of one recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Labels")]
pub(crate) struct LabelSet {
    /// Whether the run did its task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<bool>,
    #[serde(flatten)]
    others: BTreeMap<String, String>,
}

impl LabelSet {
    pub(crate) fn is_empty(&self) -> bool {
        self.passed.is_none() && self.others.is_empty()
    }

    pub(crate) fn task(&self) -> Option<&str> {
        self.get(TASK)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let passed = self.passed.map(|passed| (PASSED, if passed { "true" } else { "false" }));
        passed.into_iter().chain(self.free())
    }

    /// All but `passed`.
    pub(crate) fn free(&self) -> impl Iterator<Item = (&str, &str)> {
        self.others.iter().map(|(key, value)| (&**key, &**value))
    }

    /// The case of `key` does not matter.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    /// An empty value is no label, and neither is a column without a name, such as of row numbers.
    pub(super) fn add(&mut self, key: &str, value: &str) -> Result<(), Refusal> {
        if key.is_empty() || value.is_empty() {
            return Ok(());
        }
        let is_passed = key.eq_ignore_ascii_case(PASSED);
        let value = if is_passed { truth(value)? } else { value };
        match self.get(key) {
            Some(earlier) if earlier == value => {}
            Some(earlier) => {
                let [key, value, earlier] = [key, value, earlier].map(shown);
                let problem =
                    format!("`{key}` is \"{value}\", but this path has \"{earlier}\" too");
                return Err(Refusal::new(problem, "give each recording one value for a label"));
            }
            None if is_passed => self.passed = Some(value == "true"),
            None => {
                let key = if key.eq_ignore_ascii_case(TASK) { TASK } else { key };
                self.others.insert(key.to_owned(), value.to_owned());
            }
        }
        Ok(())
    }

    pub(crate) fn scrubbed(&self, scrubber: &mut Scrubber) -> Self {
        if self.others.is_empty() {
            return self.clone();
        }
        // As JSON, a value that only its key shows to be a secret is found too.
        let others = match scrubber.label_if_changed(&serde_json::json!(self.others).to_string()) {
            Some(clean) => serde_json::from_str(&clean).unwrap_or_else(|_| {
                self.others.keys().map(|key| (scrubber.label(key), "[REDACTED]".into())).collect()
            }),
            None => self.others.clone(),
        };
        Self { passed: self.passed, others }
    }
}

fn truth(word: &str) -> Result<&'static str, Refusal> {
    let is_in = |words: &str| words.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    is_in(TRUE).then_some("true").or(is_in(FALSE).then_some("false")).ok_or_else(|| {
        let problem = format!("`passed` is \"{}\", which is neither true nor false", shown(word));
        Refusal::new(problem, "write true or false, or leave it empty where it is not known")
    })
}

fn shown(text: &str) -> String {
    excerpt(&Scrubber::new(Secrets::default()).label(text), 60)
}
