//! The parts of a message, its tokens and its error, which exports and runs spell alike.

use serde::Deserialize;

use crate::build::Time;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::matching::starts_with_any;
use crate::model::{Basis, Category, Outcome, Status, Termination, ToolFault, ToolStep, Usage};

#[derive(Deserialize)]
#[serde(rename = "type", rename_all = "kebab-case")]
pub(super) enum Part {
    Text {
        text: Option<Text>,
        /// OpenCode wrote it.
        #[serde(default)]
        synthetic: bool,
        /// It was not sent to the model.
        #[serde(default)]
        ignored: bool,
    },
    Reasoning {
        text: Option<Text>,
    },
    Tool(Box<Tool>),
    StepStart,
    StepFinish(Finish),
    File {
        mime: Option<String>,
    },
    Subtask {
        prompt: Option<Text>,
    },
    Retry {
        error: Option<Error>,
    },
    #[serde(rename = "patch", alias = "snapshot", alias = "agent", alias = "compaction")]
    Aside,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

/// A call and its result in one record.
#[derive(Deserialize)]
pub(super) struct Tool {
    #[serde(rename = "tool")]
    pub name: Option<Text>,
    #[serde(rename = "callID")]
    pub id: Option<Text>,
    #[serde(default)]
    pub state: State,
}

#[derive(Default, Deserialize)]
pub(super) struct State {
    pub status: Option<Progress>,
    pub input: Option<Value>,
    output: Option<Value>,
    error: Option<Value>,
    pub metadata: Option<Metadata>,
    time: Option<Span>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Progress {
    #[serde(alias = "pending")]
    Running,
    Completed,
    Error,
    #[serde(rename = "$unknown")]
    Unknown(UnknownKind),
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    exit: Option<i64>,
    /// The sub-agent that the call started.
    #[serde(rename = "sessionId")]
    pub session_id: Option<Text>,
}

/// In milliseconds since 1970.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Span {
    #[serde(alias = "created")]
    start: Option<i64>,
    #[serde(alias = "completed")]
    end: Option<i64>,
}

/// The end of one response.
#[derive(Default, Deserialize)]
pub(super) struct Finish {
    pub reason: Option<Text>,
    pub tokens: Option<Tokens>,
    pub cost: Option<f64>,
}

/// The input count leaves out the cache's reads and writes.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Tokens {
    total: Option<u64>,
    input: Option<u64>,
    output: Option<u64>,
    cache: Option<Cache>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Cache {
    read: Option<u64>,
    write: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Error {
    name: Option<Text>,
    data: Option<Details>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    message: Option<Text>,
    status_code: Option<u16>,
}

impl Span {
    pub(super) fn limits(span: Option<Self>) -> (Option<Time>, Option<Time>) {
        let Self { start, end } = span.unwrap_or_default();
        (start.map(Time), end.map(Time))
    }
}

impl State {
    pub(super) fn times(&self) -> (Option<Time>, Option<Time>) {
        Span::limits(self.time)
    }

    pub(super) fn into_result(self, is_cancelled: bool) -> ToolStep {
        const REFUSALS: [&str; 2] = ["The user rejected permission", "The user dismissed"];
        let error = self.error.as_ref().map_or("", Value::as_str).trim_start_matches("Error: ");
        let is_interrupted = is_cancelled && error == "Tool execution aborted";
        let fault = if is_interrupted || starts_with_any(error, &REFUSALS) {
            Some(ToolFault::RefusedByUser)
        } else {
            error.starts_with("The user has specified a rule").then_some(ToolFault::Denied)
        };
        // A command that fails still counts as `completed`.
        let exit_code = self.metadata.and_then(|metadata| metadata.exit);
        let has_thrown = matches!(self.status, Some(Progress::Error));
        ToolStep {
            result: if has_thrown { self.error } else { self.output },
            is_error: has_thrown || exit_code.is_some_and(|code| code != 0),
            exit_code,
            fault,
            ..ToolStep::default()
        }
    }
}

impl Finish {
    /// OpenCode writes zeros for a request that failed, and for a price that it does not know.
    pub(super) fn usage(&self) -> Option<Usage> {
        let Tokens { total, input, output, cache } = self.tokens?;
        let Cache { read, write } = cache.unwrap_or_default();
        let inputs = [input, read, write].into_iter().flatten();
        // Some versions leave reasoning out of `output`, but `total` always has it.
        let output = output.max(total.map(|total| inputs.fold(total, u64::saturating_sub)));
        let usage = Usage::of_tokens(input, output).with_cache(read, write).with_cache_apart();
        let is_recorded = [input, output, read, write].iter().any(|&count| count > Some(0));
        is_recorded.then(|| usage.with_cost(self.cost.filter(|&cost| cost > 0.0)))
    }
}

impl From<Error> for Outcome {
    fn from(Error { name, data }: Error) -> Self {
        let Details { message, status_code } = data.unwrap_or_default();
        let category = match name.as_deref().unwrap_or_default() {
            "MessageAbortedError" => return Status::Cancelled.into(),
            "ProviderAuthError" => Some(Category::AuthFailed),
            "ContextOverflowError" => Some(Category::ContextOverflow),
            "MessageOutputLengthError" => Some(Category::OutputTruncated),
            "ContentFilterError" => Some(Category::ContentRefusal),
            _ => None,
        };
        let named = |(category, name)| Termination::new(category, Basis::Error).with_detail(name);
        Self {
            termination: category.zip(name.as_ref()).map(named),
            stop_reason: status_code.map(|status| status.to_string().into()),
            ..Self::failed(message.filter(|it| !it.is_empty()).or_else(|| name.clone()), name)
        }
    }
}
