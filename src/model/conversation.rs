//! Conversations, turns and steps, with all that the reports need and `conversation.json` omits.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Count, Outcome, SpooledTurns, StoredFindings, UnavailableServer, Usage};
use crate::json::{Text, Value};
use crate::place::Place;

/// The turns of one conversation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Transcript {
    /// In the order in which they began.
    pub turns: Vec<Turn>,
}

/// One chat with one agent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conversation {
    /// Unique in its report: `conv-1`, `conv-2` and so on.
    pub id: String,
    /// The recorded session or thread id.
    pub session_id: Option<Text>,
    /// The name of the format that it was read from.
    pub dialect: &'static str,
    /// The first file that it was read from.
    pub source: Place,
    /// For a sub-agent, the id of the conversation that started it.
    pub parent: Option<String>,
    /// The models that were asked, in order of first use.
    pub models: Vec<String>,
    /// The tools on offer, where the recording lists them.
    pub advertised_tools: Option<Vec<String>>,
    /// In the order in which they began.
    pub turns: Vec<Turn>,
    /// The id of the parent's call that started this sub-agent.
    pub(crate) parent_call: Option<Text>,
    /// The recorded name and version of the program that ran the agent.
    pub(crate) agent: Option<String>,
    pub(crate) version: Option<String>,
    /// The recorder was set to leave text out, so an empty answer says nothing.
    pub(crate) is_content_withheld: bool,
    /// The models whose tokens are in no cost, for want of a price. `None` is one that is not recorded.
    pub(crate) unpriced_models: Vec<Option<String>>,
    pub(crate) failures: Vec<RunFailure>,
    /// Each is listed once.
    pub(crate) unavailable_servers: Vec<UnavailableServer>,
    /// If it comes from a report, the findings that it had there, until it is analysed.
    pub(crate) stored_findings: Option<Box<StoredFindings>>,
    pub(crate) excerpt: Option<Excerpt>,
    pub(crate) spooled: Option<Box<SpooledTurns>>,
}

/// Says that a conversation was cut out of a longer one, or parted from the one that started it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Excerpt {
    /// The position that its first turn had.
    pub first_turn: usize,
    /// How many turns the whole had.
    pub total_turns: usize,
}

/// A failure outside any turn.
#[derive(Clone, Debug)]
pub(crate) struct RunFailure {
    pub outcome: Outcome,
    pub place: Place,
    pub time_ms: Option<i64>,
    /// As [`Turn::version`].
    pub version: Option<String>,
    /// How many turns had begun by then.
    pub after_turns: usize,
}

/// One prompt and all that the agent did about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Turn {
    /// The prompt.
    pub user: Option<Text>,
    /// Model responses and tool results, in the order in which they arrived.
    pub steps: Vec<Step>,
    /// The answer that the turn ended with.
    pub final_answer: Option<Text>,
    /// The recording did not mark this turn's start, so it was inferred.
    pub is_derived: bool,
    /// How it ended.
    pub outcome: Outcome,
    /// This turn's share of the tokens.
    pub usage: Option<Usage>,
    /// The distinct tools that it called, in call order, finished or not.
    pub tools: Vec<String>,
    /// The calls that got no result.
    pub unfinished_calls: Vec<Call>,
    /// Text of a response that never finished.
    pub partial_reply: Option<Text>,
    /// The wall time from its start to its end.
    pub duration_ms: Option<f64>,
    /// Where it starts.
    pub place: Place,
    /// Where its outcome, or else its last event, stands.
    pub(crate) end: Place,
    /// As the source numbers it. Not a position: agentfootprint calls every turn 0.
    pub(crate) index: Count,
    pub(crate) started_ms: Option<i64>,
    pub(crate) ended_ms: Option<i64>,
    /// When each of the unfinished calls began.
    pub(crate) unfinished_since_ms: Vec<Option<i64>>,
    /// The version of the program that ran it. A session can be resumed by a later one.
    pub(crate) version: Option<String>,
    /// Reasoning that no response followed.
    pub(crate) partial_reasoning: Option<Text>,
    pub(crate) retries: Retries,
    /// How many calls the recording reports as denied, and has no step for.
    pub(crate) unlisted_denials: u64,
    /// Model calls that began and were not answered.
    pub(crate) open_requests: usize,
    /// The parallel agent that began it. Such turns hold steps of each other.
    pub(crate) branch: Option<Arc<str>>,
    /// The parallel agent that ended it.
    pub(crate) ending_branch: Option<Arc<str>>,
}

/// The model calls of a turn that were tried again.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Retries {
    pub count: u64,
    /// The last error that was recorded for one of them.
    pub last_error: Option<Text>,
}

/// One thing that happened in a turn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// A response or a result.
    pub kind: StepKind,
    /// Where it was recorded.
    pub place: Place,
    /// When it ended, in milliseconds since 1970.
    pub time_ms: Option<i64>,
    /// How long it took.
    pub duration_ms: Option<f64>,
    /// The parallel agent that it came from.
    pub(crate) branch: Option<Arc<str>>,
}

/// What a [`Step`] holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum StepKind {
    /// A model's response.
    Assistant(Box<AssistantStep>),
    /// A tool's result.
    Tool(Box<ToolStep>),
}

/// One response of a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssistantStep {
    /// Its visible text.
    pub content: Text,
    /// Why the model stopped, in the provider's word.
    pub stop_reason: Option<Text>,
    /// What it thought first.
    pub reasoning: Option<Text>,
    /// The model that gave it.
    pub model: Option<String>,
    /// Its own tokens.
    pub usage: Option<Usage>,
    pub(crate) tool_call_count: Option<Count>,
    /// It thought first, though the report that it was read from does not keep the text.
    pub(crate) has_unrecorded_reasoning: bool,
}

/// A request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The tool.
    pub name: Text,
    /// What ties a result to it.
    pub id: Option<Text>,
    /// Its arguments.
    pub args: Option<Value>,
}

/// A call and what came back.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ToolStep {
    /// The call, as far as it is known.
    pub call: Call,
    /// What the tool returned, or its error.
    pub result: Option<Value>,
    /// The recording marks the result as an error.
    pub is_error: bool,
    /// The call was closed without being run, and why.
    pub not_dispatched: Option<Value>,
    /// How the command ended, where the recording says so apart from the result's text, or in words
    /// that its format fixes.
    pub exit_code: Option<i64>,
    /// What the recording says about a failure beyond the flag.
    pub(crate) fault: Option<ToolFault>,
}

/// Why a call failed, where the format itself says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolFault {
    /// A policy or sandbox did not let it run.
    Denied,
    /// A person was asked and said no, or interrupted it.
    RefusedByUser,
    /// The tool reported a failure without the error flag.
    Failed,
}

impl Conversation {
    /// The dialect of one that was read from a report.
    pub(crate) const READ_BACK: &str = "transcript";

    /// With those that are spooled.
    pub(crate) fn turn_count(&self) -> usize {
        self.spooled.as_ref().map_or(self.turns.len(), |spooled| spooled.count)
    }
}

impl Step {
    /// The response, if that is what this step is.
    pub fn assistant(&self) -> Option<&AssistantStep> {
        match &self.kind {
            StepKind::Assistant(response) => Some(response),
            StepKind::Tool(_) => None,
        }
    }

    /// The call and its result, if that is what this step is.
    pub fn tool(&self) -> Option<&ToolStep> {
        match &self.kind {
            StepKind::Tool(tool) => Some(tool),
            StepKind::Assistant(_) => None,
        }
    }

    pub(crate) fn assistant_mut(&mut self) -> Option<&mut AssistantStep> {
        match &mut self.kind {
            StepKind::Assistant(response) => Some(response),
            StepKind::Tool(_) => None,
        }
    }

    pub(crate) fn tool_mut(&mut self) -> Option<&mut ToolStep> {
        match &mut self.kind {
            StepKind::Tool(tool) => Some(tool),
            StepKind::Assistant(_) => None,
        }
    }

    fn is_written_as(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (StepKind::Assistant(a), StepKind::Assistant(b)) => {
                (&a.content, &a.stop_reason, a.tool_call_count)
                    == (&b.content, &b.stop_reason, b.tool_call_count)
            }
            (StepKind::Tool(a), StepKind::Tool(b)) => {
                (&a.call, &a.result, a.is_error) == (&b.call, &b.result, b.is_error)
            }
            _ => false,
        }
    }
}

impl AssistantStep {
    pub(crate) fn has_reasoned(&self) -> bool {
        self.reasoning.is_some() || self.has_unrecorded_reasoning
    }

    /// How many calls it is recorded to have made.
    pub(crate) fn call_count(&self) -> u64 {
        self.tool_call_count.map_or(0, Count::get)
    }
}

impl Call {
    /// Its arguments, unless they are missing or a marker such as `[REDACTED]` stands in their place.
    pub(crate) fn known_args(&self) -> Option<&Value> {
        let is_marker = |text: &Text| text.starts_with('[') || text.contains("REDACTED");
        self.args.as_ref().filter(|args| !args.as_text().is_some_and(is_marker))
    }

    /// The name of a tool that the recording does not name.
    pub(crate) const UNKNOWN_TOOL: &str = "unknown";

    pub(crate) fn new(name: Option<Text>, id: Option<Text>, args: Option<Value>) -> Self {
        Self { name: name.unwrap_or_else(|| Self::UNKNOWN_TOOL.into()), id, args }
    }
}

impl ToolStep {
    /// A result whose record gives only the id of its call.
    pub(crate) fn answering(id: Option<Text>, result: Option<Value>, is_error: bool) -> Self {
        Self { call: Call::new(None, id, None), result, is_error, ..Self::default() }
    }

    /// Takes the error flag of a format in which a result need not have one. With none, only the
    /// text can say that the call failed.
    pub(crate) fn with_error_flag(self, flag: Option<bool>) -> Self {
        let by_text = (flag.is_none() && self.reads_as_error()).then_some(ToolFault::Failed);
        Self { is_error: flag == Some(true), fault: self.fault.or(by_text), ..self }
    }

    /// The result begins with the word `Error`, and not with a name such as `Error.tsx`.
    pub(crate) fn reads_as_error(&self) -> bool {
        let text = self.result.as_ref().map_or("", Value::as_str);
        text.trim_start().strip_prefix("Error").is_some_and(|rest| {
            let rest = rest.strip_prefix(['.', '-', '/', '\\']).unwrap_or(rest);
            !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_')
        })
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.is_error || self.fault.is_some()
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        !self.has_failed() && self.not_dispatched.is_none()
    }
}

impl Turn {
    /// A derived turn in which nothing has happened yet.
    pub(crate) fn new(place: Place, started_ms: Option<i64>) -> Self {
        Self {
            user: None,
            steps: Vec::new(),
            final_answer: None,
            is_derived: true,
            outcome: Outcome::default(),
            usage: None,
            tools: Vec::new(),
            unfinished_calls: Vec::new(),
            partial_reply: None,
            duration_ms: None,
            end: place.clone(),
            place,
            index: Count::Whole(0),
            started_ms,
            ended_ms: None,
            unfinished_since_ms: Vec::new(),
            version: None,
            partial_reasoning: None,
            retries: Retries::default(),
            unlisted_denials: 0,
            open_requests: 0,
            branch: None,
            ending_branch: None,
        }
    }

    /// The tool steps, each with its position among all the steps.
    pub(crate) fn tool_steps(&self) -> impl DoubleEndedIterator<Item = (usize, &ToolStep)> {
        self.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.tool()?)))
    }

    pub(crate) fn responses(&self) -> impl DoubleEndedIterator<Item = &AssistantStep> {
        self.steps.iter().filter_map(Step::assistant)
    }

    /// Its calls, finished or not.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.tool_steps().map(|(_, tool)| &tool.call).chain(&self.unfinished_calls)
    }

    pub(crate) fn failed_call_count(&self) -> usize {
        self.tool_steps().filter(|(_, tool)| tool.has_failed()).count()
    }

    /// The calls that got no result, each with the time at which it began.
    pub(crate) fn unfinished_calls_since(&self) -> impl Iterator<Item = (&Call, Option<i64>)> {
        let times = self.unfinished_since_ms.iter().copied().chain(std::iter::repeat(None));
        self.unfinished_calls.iter().zip(times)
    }

    /// How long the unfinished call at this position had run when the turn ended.
    pub(crate) fn waited_ms(&self, position: usize) -> Option<f64> {
        let began = (*self.unfinished_since_ms.get(position)?)?;
        Some(self.ended_ms?.saturating_sub(began).max(0) as f64)
    }

    /// The last response, and its position among the steps.
    pub(crate) fn last_response(&self) -> Option<(usize, &AssistantStep)> {
        self.steps.iter().enumerate().rev().find_map(|(at, step)| Some((at, step.assistant()?)))
    }

    /// Whether `conversation.json` tells the same story for both.
    pub(crate) fn is_written_as(&self, other: &Self) -> bool {
        (&self.user, &self.final_answer, self.steps.len())
            == (&other.user, &other.final_answer, other.steps.len())
            && self.steps.iter().zip(&other.steps).all(|(a, b)| a.is_written_as(b))
    }
}
