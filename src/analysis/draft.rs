//! What a rule reports, before it gets its rule id, its place and its fingerprint.

use crate::model::{Call, Category, Outcome, Phase, Severity, Side, ToolStep, Turn, quote};

/// How much recorded text a draft keeps. That is more than a message or a fingerprint uses, because
/// masking can shorten the text later.
const RECORDED_BYTES: usize = 8 << 10;

/// The part of a finding that a rule decides.
pub(super) struct Draft {
    pub severity: Severity,
    /// What happened, in our own words. The finding's message is this, followed by `recorded`.
    pub lead: String,
    /// What the recording says about it, such as an error. Empty if it says nothing.
    pub recorded: String,
    pub side: Side,
    pub advice: &'static str,
    /// The position of the step that is the evidence. With `None`, the turn's end is the evidence.
    pub step: Option<usize>,
    pub tool: Option<String>,
    /// The category and the phase go into the fingerprint, as do `tool` and `recorded`.
    pub category: Option<Category>,
    pub phase: Option<Phase>,
}

impl Draft {
    pub(super) fn new(
        severity: Severity,
        lead: impl Into<String>,
        (side, advice): (Side, &'static str),
    ) -> Self {
        Self {
            severity,
            lead: lead.into(),
            recorded: String::new(),
            side,
            advice,
            step: None,
            tool: None,
            category: None,
            phase: None,
        }
    }

    /// An error that quotes the outcome's error text, or says that there is none.
    pub(super) fn of_failure(lead: &str, outcome: &Outcome, advice: (Side, &'static str)) -> Self {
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
        let recorded = recorded.unwrap_or_default().trim();
        let recorded = recorded.strip_prefix("Error: ").unwrap_or(recorded);
        let kept = &recorded[..recorded.floor_char_boundary(RECORDED_BYTES)];
        Self { recorded: kept.to_owned(), ..self }
    }

    /// Points at a tool step, and quotes its result.
    pub(super) fn with_result(self, step: usize, tool: &ToolStep) -> Self {
        self.quoting(tool.result.as_ref().map(|result| result.as_str()))
            .about(&tool.call, Some(step))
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
