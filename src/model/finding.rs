//! What a rule found, and the verdict that findings add up to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Known, RuleId};
use crate::place::Place;
use crate::words::excerpt;

/// One thing that went wrong, or is worth knowing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it, such as `turn-failed`.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What happened.
    pub message: String,
    /// Whose side it is on.
    pub side: Side,
    /// What to do next.
    pub advice: &'static str,
    /// The id of the conversation that it is in.
    pub conversation: Option<String>,
    /// The position of its turn, from 0.
    pub turn: Option<usize>,
    /// The position of its step in that turn, from 0.
    pub step: Option<usize>,
    /// The tool that it is about.
    pub tool: Option<String>,
    /// The evidence.
    pub source: Place,
    /// When it happened, in milliseconds since 1970.
    pub time_ms: Option<i64>,
    /// The version of the agent's program at that time.
    pub version: Option<String>,
    /// The same for every occurrence of this failure, in any recording and any release.
    pub fingerprint: String,
    /// The known issue that it matches.
    pub known: Option<Known>,
    /// The category of the ending that it reports, where that is part of its fingerprint.
    pub(crate) category: Option<Category>,
    /// The start of the recorded text that the message quotes. It is kept as it was, because a secret
    /// that has been cut short or put in lower case can no longer be recognised.
    pub(crate) recorded: String,
    /// What the message says before that.
    pub(crate) lead: String,
    /// The same rule as `rule`, for use inside the crate.
    pub(crate) rule_id: RuleId,
    /// If one of these rules has a finding in the same turn, that finding is the likelier cause.
    pub(crate) explained_by: &'static [RuleId],
}

/// How many characters of recorded text a one-line message carries.
const QUOTED: usize = 300;
/// What separates a message's lead from the recorded text that it quotes.
const BEFORE_QUOTE: &str = ": ";

pub(crate) fn quote(text: &str) -> String {
    excerpt(text, QUOTED)
}

impl Finding {
    /// Makes the message from its parts, also after they have been masked.
    pub(crate) fn compose_message(&mut self) {
        self.message = match self.recorded.as_str() {
            "" => self.lead.clone(),
            recorded => format!("{}{BEFORE_QUOTE}{}", self.lead, quote(recorded)),
        };
    }

    /// The inverse of [`Self::compose_message`]: the recorded text that `message` quotes, if any.
    ///
    /// It is exact for a lead without the separator, such as one that names no tool.
    pub(crate) fn quoted_in(message: &str) -> Option<&str> {
        message.split_once(BEFORE_QUOTE).map(|(_lead, quoted)| quoted)
    }

    /// The message, and what it is known as.
    pub(crate) fn labelled(&self) -> std::borrow::Cow<'_, str> {
        self.known
            .as_ref()
            .map_or((&self.message).into(), |known| format!("{} [{known}]", self.message).into())
    }

    pub(crate) fn is_explained_by(&self, other: &Self) -> bool {
        self.explained_by.contains(&other.rule_id)
            && (&self.conversation, self.turn) == (&other.conversation, other.turn)
    }
}

/// How much a [`Finding`] matters, least first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// No fault.
    Info,
    /// The run may have gone wrong.
    Warning,
    /// The run failed.
    Error,
}

/// Whose side a fault is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Side {
    /// The model's provider, or the way to it.
    Provider,
    /// A tool.
    Tool,
    /// Credentials, permissions, limits and other configuration.
    Setup,
    /// The agent: its prompt, its loop, or the model's choices.
    Agent,
    /// The person using it.
    User,
    /// The recording does not tell.
    Unknown,
}

/// A report in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// There is an error.
    Failed,
    /// There is a warning, and no error.
    Suspect,
    /// There is a conversation, and neither.
    Ok,
    /// There is no conversation, and neither.
    Empty,
}

impl Severity {
    /// The word that `analysis.json` uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Side {
    /// The word that `analysis.json` uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Provider => "provider",
            Self::Tool => "tool",
            Self::Setup => "setup",
            Self::Agent => "agent",
            Self::User => "user",
            Self::Unknown => "unknown",
        }
    }
}

impl Verdict {
    /// The word that `analysis.json` uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Suspect => "suspect",
            Self::Ok => "ok",
            Self::Empty => "empty",
        }
    }
}
