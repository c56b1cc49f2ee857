//! What a rule found, and the verdict that findings add up to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Known, Phase, QuotedArguments, RuleId};
use crate::error_text::gist;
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
    /// Whether sending the same request again helps, where that is known.
    pub retry: Option<Retry>,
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
    /// The earlier place at which the fault was planted.
    pub origin: Option<Origin>,
    /// When it happened, in milliseconds since 1970.
    pub time_ms: Option<i64>,
    /// The version of the agent's program at that time.
    pub version: Option<String>,
    /// The same for every occurrence of this failure, in any recording and any release.
    pub fingerprint: String,
    /// The known issue that it matches.
    pub known: Option<Known>,
    /// Where its origin was, if that is in a turn which an excerpt leaves out.
    pub(crate) origin_left_out: Option<String>,
    /// The category and the phase of the ending that it reports.
    pub(crate) category: Option<Category>,
    pub(crate) phase: Option<Phase>,
    /// The start of the recorded text that it is about, such as an error.
    pub(crate) recorded: String,
    /// The telling part of that text, whose gist the message quotes. It is kept as it was, because a secret
    /// that has been cut short or put in lower case can no longer be recognised.
    pub(crate) telling: String,
    /// The type of the exception, if that text is a traceback.
    pub(crate) exception: Option<String>,
    /// What the message says before the quote.
    pub(crate) lead: String,
    pub(crate) arguments: Vec<QuotedArguments>,
    /// Which of its rule's several faults it is, if the recorded text does not tell them apart.
    pub(crate) variant: &'static str,
    /// The same rule as `rule`, for use inside the crate.
    pub(crate) rule_id: RuleId,
    /// A finding of these rules in the same turn, or with the same origin, is the likelier cause.
    pub(crate) explained_by: &'static [RuleId],
}

/// Where a fault was planted that only showed later.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin {
    /// The id of the conversation.
    pub conversation: String,
    /// The position of the turn, from 0.
    pub turn: usize,
    /// The position of the step in that turn, from 0. `None` stands for the turn's prompt.
    pub step: Option<usize>,
    /// What stands there, such as "the call to Bash, which got no result".
    pub description: String,
    /// Where that was recorded.
    pub source: Place,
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
        self.message = self.message_quoting(&gist(&self.telling));
    }

    pub(crate) fn message_quoting(&self, text: &str) -> String {
        let lead = self.arguments.iter().fold(self.lead.clone(), |lead, it| lead + &it.text());
        match text {
            "" => lead,
            text => format!("{lead}{BEFORE_QUOTE}{}", quote(text)),
        }
    }

    /// The inverse of [`Self::compose_message`]: the recorded text that `message` quotes, if any.
    ///
    /// It is exact for a lead without the separator, such as one that names no tool.
    pub(crate) fn quoted_in(message: &str) -> Option<&str> {
        Some(Self::lead_and_quote(message).1).filter(|quote| !quote.is_empty())
    }

    pub(crate) fn lead_and_quote(message: &str) -> (&str, &str) {
        message.split_once(BEFORE_QUOTE).unwrap_or((message, ""))
    }

    /// The message, and what it is known as.
    pub(crate) fn labelled(&self) -> String {
        self.with_label(self.message.clone())
    }

    pub(crate) fn with_label(&self, text: String) -> String {
        self.known.iter().fold(text, |text, known| format!("{text} [{known}]"))
    }

    /// The type of its exception, unless masking has taken that out of the message.
    pub(crate) fn shown_exception(&self) -> Option<&str> {
        self.exception.as_deref().filter(|name| self.message.contains(name))
    }

    /// A finding about a call can only be explained by another about the same tool.
    pub(crate) fn is_explained_by(&self, other: &Self) -> bool {
        let is_about_call = self.step.is_some() && self.tool.is_some();
        self.explained_by.contains(&other.rule_id)
            && self.conversation == other.conversation
            && (self.turn == other.turn || self.has_origin_of(other))
            && (!is_about_call || self.tool == other.tool)
    }

    pub(crate) fn has_origin_of(&self, other: &Self) -> bool {
        self.conversation == other.conversation
            && match (&self.origin, &other.origin) {
                (Some(a), Some(b)) => (a.turn, a.step) == (b.turn, b.step),
                _ => {
                    self.origin_left_out.is_some() && self.origin_left_out == other.origin_left_out
                }
            }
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

/// Whether sending the same request again helps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Retry {
    /// It mostly does, at once.
    Yes,
    /// It does after a short wait.
    Later,
    /// It does once a limit has been reset, which can take hours or days.
    AtReset,
    /// It does if the fault was a passing one.
    Maybe,
    /// Something has to change first.
    No,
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
