//! Records and content blocks of kinds that a dialect does not know.
//!
//! Producers add kinds all the time, and most are bookkeeping, so an unknown kind is only a note. It
//! is a warning if it looks like part of the conversation, because then the report may be wrong.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::json::{Peek, Value};
use crate::log::Log;
use crate::words::{counted, excerpt, listed};

/// Words in the name of a kind that may be a prompt, a call, a result or an ending.
#[rustfmt::skip]
const TELLING_WORDS: [&str; 31] = [
    "prompt", "user", "message", "answer", "reply", "call", "use", "invocation", "execution",
    "result", "output", "error", "exception", "failed", "failure", "aborted", "cancelled",
    "canceled", "interrupted", "refusal", "refused", "denied", "rejected", "blocked", "stopped",
    "halted", "timeout", "end", "ended", "finished", "completed",
];

/// Keys that such a thing has, in lower case and without underscores.
#[rustfmt::skip]
const TELLING_KEYS: [&str; 19] = [
    "role", "prompt", "content", "text", "callid", "toolcallid", "tooluseid", "toolname",
    "arguments", "args", "input", "command", "result", "output", "exitcode", "error", "iserror",
    "stopreason", "finishreason",
];

/// How far below a record its keys are searched. That reaches an item inside a payload.
const DEPTH: usize = 3;

/// One record or block that was not read.
///
/// An enum that is tagged by `type` gets one from the variant
/// `#[serde(rename = "$unknown")] Unknown(UnknownKind)`.
#[derive(Clone, Debug)]
pub(crate) struct UnknownKind {
    name: String,
    may_matter: bool,
}

impl UnknownKind {
    /// `value` is the record or block, or the part of it that differs from kind to kind.
    pub(super) fn new(name: &str, value: Peek) -> Self {
        let may_matter = has_telling_word(name) || has_telling_key(value, DEPTH);
        Self { name: excerpt(name, 60), may_matter }
    }

    /// As [`Self::new`], for a value that has been parsed already.
    pub(super) fn holding(name: &str, has_content: bool) -> Self {
        let by_name = Self::new(name, Peek::default());
        Self { may_matter: by_name.may_matter || has_content, ..by_name }
    }

    /// For a value that gives its kind under `type`, or for a message, under `role`.
    pub(super) fn of(value: Peek) -> Self {
        let name = value.get("type").str().or_else(|| value.get("role").str());
        Self::new(name.unwrap_or("no type"), value)
    }

    /// The items of `list` that have a `type` other than the `known` ones.
    pub(super) fn among(list: Peek, known: &[&str]) -> Vec<Self> {
        let is_unknown =
            |item: &Peek| item.get("type").str().is_some_and(|it| !known.contains(&it));
        list.items().filter(is_unknown).map(Self::of).collect()
    }
}

impl<'de> Deserialize<'de> for UnknownKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Ok(match value.as_text() {
            Some(name) => Self::new(name, Peek::default()),
            None => Self::of(Peek::new(value.as_str().as_bytes())),
        })
    }
}

fn has_telling_word(name: &str) -> bool {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && spaced.ends_with(|it: char| it.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let mut words = spaced.split(|letter: char| !letter.is_ascii_alphabetic());
    words.any(|word| TELLING_WORDS.iter().any(|telling| word.eq_ignore_ascii_case(telling)))
}

fn has_telling_key(value: Peek, depth: usize) -> bool {
    let is_telling = |key: &[u8]| {
        let plain = || key.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase);
        TELLING_KEYS.iter().any(|telling| plain().eq(telling.bytes()))
    };
    let is_blank = |value: Peek| matches!(value.bytes(), b"null" | b"false" | b"\"\"" | b"[]");
    depth > 0
        && value.members().any(|(key, member)| {
            (is_telling(key) && !is_blank(member)) || has_telling_key(member, depth - 1)
        })
}

/// Counts the unknown kinds of one file by name.
#[derive(Debug, Default)]
pub(crate) struct UnknownKinds {
    kinds: BTreeMap<String, Count>,
    /// These are known, but a report has no place for them either.
    pub(super) attachments: usize,
}

#[derive(Debug, Default)]
struct Count {
    times: usize,
    may_matter: bool,
}

impl UnknownKinds {
    pub(super) fn add(&mut self, UnknownKind { name, may_matter }: UnknownKind) {
        let count = self.kinds.entry(name).or_default();
        count.times += 1;
        count.may_matter |= may_matter;
    }

    /// Makes at most one warning and one note. `producer` is the program that wrote the file, with
    /// its version, such as "Codex 0.177.3".
    pub(super) fn report(self, path: &str, producer: Option<&str>, log: &mut Log) {
        let (loud, quiet): (Vec<_>, Vec<_>) = self.kinds.iter().partition(|(_, it)| it.may_matter);
        let writer =
            producer.map(|name| format!(" from {}", excerpt(name, 60))).unwrap_or_default();
        let passed_over = |kinds: &[(&String, &Count)]| {
            let all = counted(kinds.iter().map(|(_, it)| it.times).sum::<usize>(), "item");
            let names = kinds.iter().map(|(name, it)| format!("{name} ({})", it.times));
            format!("passed over {all} of an unknown kind{writer}: {}", listed(names, kinds.len()))
        };
        if !loud.is_empty() {
            let risk = "A prompt, a call, a result or an ending may be missing";
            log.warn(path, format!("{}. {risk}; try a newer turnscribe", passed_over(&loud)));
        }
        if !quiet.is_empty() {
            log.note(path, passed_over(&quiet));
        }
        if self.attachments > 0 {
            let attachments = counted(self.attachments, "attachment");
            log.note(path, format!("left out the content of {attachments}"));
        }
    }
}

impl Extend<UnknownKind> for UnknownKinds {
    fn extend<I: IntoIterator<Item = UnknownKind>>(&mut self, kinds: I) {
        kinds.into_iter().for_each(|kind| self.add(kind));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_matters_if_its_name_or_its_keys_are_those_of_a_conversation() {
        for (json, may_matter) in [
            (r#"{"type":"mood","level":3}"#, false),
            (r#"{"type":"calendar-usage","error":null}"#, false),
            (r#"{"type":"turn_aborted"}"#, true),
            (r#"{"type":"BrowserCall"}"#, true),
            (r#"{"type":"step","payload":{"item":{"toolUseID":"t1"}}}"#, true),
            (r#"{"type":"aside","text":"Try again."}"#, true),
        ] {
            assert_eq!(
                UnknownKind::of(Peek::new(json.as_bytes())).may_matter,
                may_matter,
                "{json}"
            );
        }
    }
}
