//! What is listed of one session. It is also a line of `list --json`.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::order::Dated;
use super::project;
use super::search::short_id;
use crate::error::{InputError, Refusal};
use crate::input::shown;
use crate::model::Verdict;
use crate::privacy::Scrubber;
use crate::read::{Reader, SubAgentIndex};
use crate::words::excerpt;

const PROMPT_CHARS: usize = 200;

/// A session that an agent keeps on this machine.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Session {
    /// The file or folder that reads as the whole session, with its sub-agents.
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    /// The name of its format.
    pub dialect: &'static str,
    /// When it or one of its sub-agents last recorded something, in UTC.
    #[serde(serialize_with = "as_time")]
    #[schemars(with = "String")]
    pub(super) time: Timestamp,
    /// The folder that the agent worked in.
    pub project: Option<String>,
    /// The start of its first prompt, on one line, with likely secrets masked.
    pub prompt: Option<String>,
    /// How many turns it has, without those of its sub-agents.
    pub turns: usize,
    /// The verdict on it and its sub-agents.
    pub verdict: Verdict,
    /// A short name of the program that wrote it.
    pub agent: &'static str,
    /// The end of its name, which is usually the end of the agent's own id for it.
    pub id: String,
}

impl Session {
    /// When it or one of its sub-agents last recorded something, in milliseconds since 1970.
    pub fn time_ms(&self) -> i64 {
        self.time.as_millisecond()
    }

    /// `None` if nothing happened in it.
    pub(super) fn read(
        Dated { found, time }: &Dated,
        reader: &Reader,
        sub_agents: &SubAgentIndex,
    ) -> Option<Result<Self, InputError>> {
        let report = reader.read_with_index([&found.path], sub_agents);
        let own = || report.conversations.iter().filter(|it| it.parent.is_none());
        if own().next().is_none() && report.cause().is_none() {
            let damage = Refusal::new("it is damaged, and no turn is left", "`show` says where");
            let damage = report.manifest.is_damaged.then(|| damage.at(&shown(&found.path)));
            return report.manifest.errors.first().cloned().or(damage).map(Err);
        }
        let turns = || own().flat_map(|conversation| &conversation.turns);
        let mut prompts = turns().filter_map(|turn| turn.user.as_deref());
        let mut scrubber = report.secrets_to_mask().map(Scrubber::new);
        let mut masked =
            |text: &str| scrubber.as_mut().map_or(text.to_owned(), |it| it.label(text));
        Some(Ok(Self {
            path: found.path.clone(),
            dialect: own().next().map_or(found.home.dialect, |first| first.dialect),
            time: *time,
            project: project::of(found).map(|project| masked(&project)),
            // It is masked before it is cut, since half a secret is not recognised.
            prompt: (prompts.find(|prompt| !prompt.trim().is_empty()))
                .map(|prompt| excerpt(&masked(prompt), PROMPT_CHARS)),
            turns: turns().count(),
            verdict: report.verdict(),
            agent: found.home.agent,
            id: short_id(&found.name()).to_owned(),
        }))
    }
}

fn as_text<S: Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// To the second, so that the texts sort as the times do.
fn as_time<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.0}"))
}
