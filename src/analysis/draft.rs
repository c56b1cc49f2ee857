//! What a rule reports, before it gets its rule id, its place and its fingerprint.

use super::errors::Diagnosis;
use crate::error_text::{telling_part, traced_exception};
use crate::model::{
    Call, Category, Outcome, Phase, QuotedArguments, Retry, Severity, Side, ToolStep, Turn, quote,
};

/// How much recorded text a draft keeps. That is more than a message or a fingerprint uses, because
/// masking can shorten the text later.
const RECORDED_BYTES: usize = 8 << 10;

/// The part of a finding that a rule decides.
pub(super) struct Draft {
    pub severity: Severity,
    /// What happened, in our own words. The finding's message is this, followed by the quote.
    pub lead: String,
    /// What stands between the lead and the quote.
    pub arguments: Vec<QuotedArguments>,
    pub quote: Quote,
    pub advice: Advice,
    /// The position of the step that is the evidence. With `None`, the turn's end is the evidence.
    pub step: Option<usize>,
    pub origin: Option<Planted>,
    pub origin_left_out: Option<String>,
    /// The tool, the variant and the quote go into the fingerprint.
    pub tool: Option<String>,
    /// A fixed word for each of a rule's faults, if no quote tells them apart.
    pub variant: &'static str,
    pub category: Option<Category>,
    pub phase: Option<Phase>,
}

/// What the recording says about a fault, such as an error. Empty if it says nothing.
#[derive(Default)]
pub(super) struct Quote {
    pub recorded: String,
    pub telling: String,
    pub exception: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Advice {
    pub side: Side,
    pub next: &'static str,
    pub retry: Option<Retry>,
}

/// The turn and the step in which a fault was planted. With no step, it is the turn's prompt.
#[derive(Clone)]
pub(super) struct Planted {
    pub turn: usize,
    pub step: Option<usize>,
    pub description: String,
}

impl From<(Side, &'static str)> for Advice {
    fn from((side, next): (Side, &'static str)) -> Self {
        Self { side, next, retry: None }
    }
}

impl From<Diagnosis> for Advice {
    fn from(Diagnosis { side, advice, retry, .. }: Diagnosis) -> Self {
        Self { side, next: advice, retry }
    }
}

impl Quote {
    /// `body` is the part of `recorded` in which to look for what went wrong.
    fn new(recorded: &str, body: &str) -> Self {
        let recorded = recorded.trim();
        let recorded = recorded.strip_prefix("Error: ").unwrap_or(recorded);
        Self {
            recorded: recorded[..recorded.floor_char_boundary(RECORDED_BYTES)].to_owned(),
            telling: telling_part(body).to_owned(),
            exception: traced_exception(body),
        }
    }
}

impl Draft {
    pub(super) fn new(
        severity: Severity,
        lead: impl Into<String>,
        advice: impl Into<Advice>,
    ) -> Self {
        Self {
            severity,
            lead: lead.into(),
            arguments: Vec::new(),
            quote: Quote::default(),
            advice: advice.into(),
            step: None,
            origin: None,
            origin_left_out: None,
            tool: None,
            variant: "",
            category: None,
            phase: None,
        }
    }

    /// An error that quotes the outcome's error text, or says that there is none.
    pub(super) fn of_failure(lead: &str, outcome: &Outcome, advice: impl Into<Advice>) -> Self {
        let error = outcome.best_error().or(outcome.error_code.as_ref());
        let lead = match error {
            Some(_) => lead.to_owned(),
            None => format!("{lead}, and no error was recorded"),
        };
        let draft = Self::new(Severity::Error, lead, advice).quoting(error.map(|it| it.as_str()));
        Self { category: outcome.category(), phase: outcome.phase, ..draft }
    }

    /// Adds the recorded text that says what went wrong, if there is any.
    pub(super) fn quoting(self, recorded: Option<&str>) -> Self {
        let recorded = recorded.unwrap_or_default();
        Self { quote: Quote::new(recorded, recorded), ..self }
    }

    /// Points at a tool step, and quotes its result.
    pub(super) fn with_result(self, step: usize, tool: &ToolStep) -> Self {
        let recorded = tool.result.as_ref().map_or("", |result| result.as_str());
        Self { quote: Quote::new(recorded, tool.output()), ..self }.about(&tool.call, Some(step))
    }

    /// Names the call's tool, and points at the call's step. A call that never returned has no step.
    pub(super) fn about(self, call: &Call, step: Option<usize>) -> Self {
        Self { step, tool: Some(call.name.to_string()), ..self }
    }

    /// Points at the turn's last response, if it has one.
    pub(super) fn at_last_response(self, turn: &Turn) -> Self {
        Self { step: turn.last_response().map(|(position, _)| position), ..self }
    }
}

/// The name of the call's tool as a message shows it: on one line, and cut if it is very long.
pub(super) fn tool_name(call: &Call) -> String {
    quote(&call.name)
}
