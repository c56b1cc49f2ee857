//! One step of a trajectory.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::dialect::time::Time;
use crate::json::{Text, TextOr, Value};
use crate::model::{Outcome, Phase, Status, Usage};

#[derive(Deserialize)]
pub(super) struct Step {
    pub source: Speaker,
    pub message: Option<TextOr<Part>>,
    pub timestamp: Option<Time>,
    pub model_name: Option<String>,
    pub reasoning_content: Option<Text>,
    #[serde(default)]
    pub tool_calls: Vec<ToolCall>,
    pub observation: Option<Observation>,
    pub metrics: Option<Metrics>,
    pub llm_call_count: Option<u64>,
    #[serde(default)]
    pub is_copied_context: bool,
    pub extra: Option<Extra>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Speaker {
    System,
    User,
    #[serde(alias = "assistant")]
    Agent,
}

/// Images and audio have no text, and their paths are never opened.
#[derive(Deserialize)]
pub(super) struct Part {
    #[expect(dead_code, reason = "tells a part from any other object")]
    r#type: IgnoredAny,
    text: Option<Text>,
}

#[derive(Deserialize)]
pub(super) struct ToolCall {
    pub tool_call_id: Option<Text>,
    pub function_name: Option<Text>,
    pub arguments: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Observation {
    pub results: Vec<Observed>,
}

#[derive(Deserialize)]
pub(super) struct Observed {
    pub source_call_id: Option<Text>,
    content: Option<Value>,
    pub subagent_trajectory_ref: Option<Vec<Reference>>,
    extra: Option<Flags>,
}

#[derive(Deserialize)]
struct Flags {
    #[serde(default)]
    is_error: bool,
    #[serde(default)]
    tool_result_is_error: bool,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    pub trajectory_id: Option<String>,
    pub trajectory_path: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Metrics {
    /// The cached tokens included.
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    cost_usd: Option<f64>,
}

#[derive(Default, Deserialize)]
pub(super) struct Extra {
    pub stop_reason: Option<Text>,
    pub context_management: Option<IgnoredAny>,
    pub turnscribe: Option<Box<Marker>>,
}

/// What turnscribe writes on a turn's first step, as ATIF has neither turns nor statuses.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Marker {
    pub turn: Option<f64>,
    status: Option<Status>,
    phase: Option<Phase>,
    error: Option<Text>,
    error_code: Option<Text>,
}

impl Step {
    pub(super) fn has_marker(&self) -> bool {
        self.extra.as_ref().is_some_and(|extra| extra.turnscribe.is_some())
    }

    pub(super) fn results(&self) -> &[Observed] {
        self.observation.as_ref().map_or(&[], |observation| &observation.results)
    }
}

/// The string, or the text parts a line each. `None` if there are no such parts.
pub(super) fn text_of(content: TextOr<Part>) -> Option<Text> {
    match content {
        TextOr::Text(text) => Some(text),
        TextOr::Parts(parts) => {
            let mut texts = parts.into_iter().filter_map(|part| part.text).peekable();
            texts.peek().is_some().then(|| Text::join(texts, "\n"))
        }
    }
}

impl Observed {
    pub(super) fn is_error(&self) -> bool {
        self.extra.as_ref().is_some_and(|flags| flags.is_error || flags.tool_result_is_error)
    }

    /// Content that is neither a string nor parts is against the format, and is kept as its JSON.
    pub(super) fn into_text(self) -> Option<Text> {
        let content = self.content?;
        let parts = content.as_text().is_none().then(|| content.parse()).flatten();
        parts.map_or_else(|| Some(content.as_str().into()), text_of)
    }
}

impl Marker {
    pub(super) fn into_outcome(self) -> Option<Outcome> {
        let Self { status, phase, error, error_code, .. } = self;
        let outcome = Outcome::from(status?);
        Some(Outcome { phase: phase.or(outcome.phase), error, error_code, ..outcome })
    }
}

impl From<Metrics> for Usage {
    fn from(metrics: Metrics) -> Self {
        Self {
            input_tokens: metrics.prompt_tokens,
            output_tokens: metrics.completion_tokens,
            cache_read_tokens: metrics.cached_tokens,
            cost_usd: metrics.cost_usd,
            ..Self::default()
        }
    }
}
