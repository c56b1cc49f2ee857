//! Several turns on one growing history, as Gaunt Sloth's `runConversation` runs them.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::model::Termination;
use crate::wire::termination::{self, TerminationV1};

/// One entry of the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Who said it.
    pub role: Role,
    /// A prompt or an answer. Tool calls are not carried forward.
    pub content: String,
}

/// Who said something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The person.
    User,
    /// The agent.
    Assistant,
}

/// What [`run_conversation`] talks to.
pub trait Agent {
    /// Why it could not be set up.
    type Error;

    /// Runs once, before the first turn.
    fn set_up(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// The answer to the last message of `history`, or the error that ended the turn.
    fn answer(&mut self, history: &[Message]) -> Result<String, String>;

    /// What the latest turn alone used, also if it failed.
    fn stats(&mut self) -> TurnStats {
        TurnStats::default()
    }

    /// Runs once on every path, a failed set-up and a panic included.
    fn clean_up(&mut self) {}
}

/// What one turn used, and why it ended. What is unknown is `None`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TurnStats {
    /// Tokens that the model read.
    pub tokens_input: Option<u64>,
    /// Tokens that it wrote.
    pub tokens_output: Option<u64>,
    /// The distinct tools that were called, in call order.
    pub tools: Vec<String>,
    /// The tools on offer.
    pub advertised_tools: Option<Vec<String>>,
    /// Why the turn ended.
    #[serialize_always]
    #[serde(serialize_with = "termination::serialize")]
    #[schemars(with = "Option<TerminationV1>")]
    pub termination_reason: Option<Termination>,
}

/// What became of one turn. It serializes to an entry of `turn-results.json`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TurnResult {
    /// The agent answered.
    pub ok: bool,
    /// Empty on a failure.
    pub answer: String,
    /// Why it did not.
    pub error: Option<String>,
    /// What the turn used.
    #[serde(flatten)]
    pub stats: TurnStats,
}

impl TurnResult {
    pub(super) fn new(answer: Result<String, String>, stats: TurnStats) -> Self {
        let (answer, error) = match answer {
            Ok(answer) if !answer.trim().is_empty() => (answer, None),
            Ok(_) => (String::new(), Some("the agent's answer was empty".to_owned())),
            Err(error) => (String::new(), Some(error)),
        };
        Self { ok: error.is_none(), answer, error, stats }
    }
}

/// Runs each prompt on the history so far, and returns a result for each turn attempted.
///
/// It stops after the first turn that fails, as one with an empty answer does, and retries nothing.
///
/// ```
/// use turnscribe::replay::{Agent, Message, run_conversation};
///
/// struct Forgetful;
///
/// impl Agent for Forgetful {
///     type Error = std::convert::Infallible;
///
///     fn answer(&mut self, history: &[Message]) -> Result<String, String> {
///         match history {
///             [only] => Ok(format!("You said: {}", only.content)),
///             _ => Err(format!("{} messages are too many", history.len())),
///         }
///     }
/// }
///
/// let Ok(results) = run_conversation(&mut Forgetful, ["one", "two", "three"]);
/// assert_eq!(results.len(), 2);
/// assert_eq!(results[0].answer, "You said: one");
/// assert_eq!(results[1].error.as_deref(), Some("3 messages are too many"));
/// ```
pub fn run_conversation<A: Agent>(
    agent: &mut A,
    prompts: impl IntoIterator<Item = impl Into<String>>,
) -> Result<Vec<TurnResult>, A::Error> {
    let CleanedUp(agent) = &mut CleanedUp(agent);
    agent.set_up()?;
    let (mut history, mut results) = (Vec::new(), Vec::new());
    for prompt in prompts {
        history.push(Message { role: Role::User, content: prompt.into() });
        let result = TurnResult::new(agent.answer(&history), agent.stats());
        history.push(Message { role: Role::Assistant, content: result.answer.clone() });
        let has_failed = !result.ok;
        results.push(result);
        if has_failed {
            break;
        }
    }
    Ok(results)
}

struct CleanedUp<'a, A: Agent>(&'a mut A);

impl<A: Agent> Drop for CleanedUp<'_, A> {
    fn drop(&mut self) {
        self.0.clean_up();
    }
}
