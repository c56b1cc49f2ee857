//! The rules, one file each. A rule only says what it sees; placing and ranking are done here.

mod answer_truncated;
mod call_never_returned;
mod cancelled;
mod cut_off;
mod empty_answer;
mod limit_reached;
mod paused;
mod permission_denied;
mod refusal;
mod retry_storm;
mod run_failed;
mod tool_error;
mod tool_loop;
mod turn_failed;
mod turn_timed_out;
mod unknown_tool;

use foldhash::{HashMap, HashSet};

use super::blame::blame;
use super::finding::quote;
use super::fingerprint::fingerprint;
use super::{Finding, Severity, Side};
use crate::model::{
    Call, Category, Conversation, Outcome, Phase, RunFailure, Status, ToolStep, Turn,
};
use crate::place::Place;
use crate::words::excerpt;

/// The rules that look at each turn. Of findings at one place, a later rule's counts as later.
const TURN_RULES: &[TurnRule] = &[
    tool_error::RULE,
    unknown_tool::RULE,
    permission_denied::RULE,
    tool_loop::RULE,
    empty_answer::RULE,
    answer_truncated::RULE,
    refusal::RULE,
    retry_storm::RULE,
    limit_reached::RULE,
    cancelled::RULE,
    paused::RULE,
    cut_off::RULE,
    call_never_returned::RULE,
    turn_timed_out::RULE,
    turn_failed::RULE,
];

struct TurnRule {
    id: &'static str,
    explained_by: &'static [&'static str],
    check: fn(&Scene) -> Vec<Sighting>,
}

/// A turn and what surrounds it.
struct Scene<'a> {
    conversation: &'a Conversation,
    offered: Option<&'a HashSet<&'a str>>,
    turn: &'a Turn,
    is_last: bool,
    /// The position of each tool's last successful step.
    last_success: HashMap<&'a str, usize>,
}

impl<'a> Scene<'a> {
    fn tool_steps(&self) -> impl Iterator<Item = (usize, &'a ToolStep)> + use<'a> {
        self.turn.tool_steps()
    }

    /// Whether the tool of the step at `position` succeeded later in the turn.
    fn recovers(&self, position: usize, tool: &ToolStep) -> bool {
        self.last_success.get(tool.call.name.as_str()).is_some_and(|&last| last > position)
    }

    fn ever_works(&self, tool: &ToolStep) -> bool {
        self.last_success.contains_key(tool.call.name.as_str())
    }
}

/// What a rule saw.
struct Sighting {
    severity: Severity,
    message: String,
    side: Side,
    advice: &'static str,
    /// The step that shows it. Without one, the turn's end does.
    step: Option<usize>,
    tool: Option<String>,
    /// What makes its fingerprint, with the rule and the tool.
    category: Option<Category>,
    phase: Option<Phase>,
    recorded: String,
}

impl Sighting {
    fn new(severity: Severity, message: String, (side, advice): (Side, &'static str)) -> Self {
        Self {
            severity,
            message,
            side,
            advice,
            step: None,
            tool: None,
            category: None,
            phase: None,
            recorded: String::new(),
        }
    }

    /// Adds the recorded text that says what went wrong, if there is any.
    fn quoting(self, recorded: Option<&str>) -> Self {
        let recorded = recorded.unwrap_or_default().trim();
        let recorded = recorded.strip_prefix("Error: ").unwrap_or(recorded);
        // Masking can shorten text, so more is kept than a message or a fingerprint takes.
        Self { recorded: recorded[..recorded.floor_char_boundary(8 << 10)].to_owned(), ..self }
    }

    /// An error about an outcome, in the outcome's own words.
    fn of_failure(what: &str, outcome: &Outcome, blamed: (Side, &'static str)) -> Self {
        let error = outcome.best_error().or(outcome.error_code.as_ref());
        let message =
            error.map_or_else(|| format!("{what}, and no error was recorded"), |_| what.to_owned());
        let (category, phase) = (outcome.category(), outcome.phase);
        Self {
            category,
            phase,
            ..Self::new(Severity::Error, message, blamed).quoting(error.map(|it| it.as_str()))
        }
    }

    /// A finding at the step of a call that failed, in the tool's own words.
    fn with_result(self, position: usize, tool: &ToolStep) -> Self {
        self.quoting(tool.result.as_ref().map(|result| result.as_str()))
            .about(&tool.call, Some(position))
    }

    fn about(self, call: &Call, step: Option<usize>) -> Self {
        Self { step, tool: Some(call.name.to_string()), ..self }
    }

    fn at_last_response(self, turn: &Turn) -> Self {
        Self { step: turn.last_response().map(|(position, _)| position), ..self }
    }

    fn into_finding(
        self,
        rule: &'static str,
        conversation: &Conversation,
        source: &Place,
    ) -> Finding {
        let Self { severity, message, side, advice, step, tool, category, phase, recorded } = self;
        let mut finding = Finding {
            rule,
            severity,
            message: String::new(),
            lead: message,
            side,
            advice,
            conversation: (!conversation.turns.is_empty()).then(|| conversation.id.clone()),
            turn: None,
            step,
            tool,
            source: source.clone(),
            explained_by: &[],
            fingerprint: String::new(),
            known: None,
            time_ms: None,
            category,
            phase,
            recorded,
        };
        finding.compose_message();
        Finding { fingerprint: fingerprint(&finding), ..finding }
    }
}

pub(super) fn ids() -> impl Iterator<Item = &'static str> {
    TURN_RULES.iter().map(|rule| rule.id).chain([run_failed::ID])
}

pub(super) fn apply(conversation: &Conversation) -> Vec<Finding> {
    let of_run = |failure: &RunFailure| {
        let finding = run_failed::check(&failure.outcome).into_finding(
            run_failed::ID,
            conversation,
            &failure.place,
        );
        Finding { time_ms: failure.time_ms, ..finding }
    };
    let offered = conversation
        .advertised_tools
        .as_ref()
        .map(|tools| tools.iter().map(String::as_str).collect());
    let mut failures = conversation.failures.iter().peekable();
    let mut findings = Vec::new();
    for (position, turn) in conversation.turns.iter().enumerate() {
        let earlier = std::iter::from_fn(|| failures.next_if(|f| f.after_turns <= position));
        findings.extend(earlier.map(of_run));

        let successes = turn.tool_steps().filter(|(_, tool)| tool.has_succeeded());
        let scene = Scene {
            conversation,
            offered: offered.as_ref(),
            turn,
            is_last: position + 1 == conversation.turns.len(),
            last_success: successes.map(|(at, tool)| (tool.call.name.as_str(), at)).collect(),
        };
        let first = findings.len();
        for rule in TURN_RULES {
            findings.extend((rule.check)(&scene).into_iter().map(|seen| {
                let source = seen.step.map_or(&turn.end, |step| &turn.steps[step].place);
                let finding = seen.into_finding(rule.id, conversation, source);
                Finding { turn: Some(position), explained_by: rule.explained_by, ..finding }
            }));
        }
        findings[first..].sort_by_key(|finding| finding.step.unwrap_or(usize::MAX));
    }
    findings.extend(failures.map(of_run));
    findings
}

/// The start of a tool's result in lower case. Further on, an error mostly quotes other output.
fn error_head(tool: &ToolStep) -> String {
    excerpt(tool.result.as_ref().map_or("", |result| result.as_str()), 160).to_lowercase()
}

/// A note on a turn that has a status which is no fault.
fn on_status(scene: &Scene, status: Status, message: &str) -> Vec<Sighting> {
    let outcome = &scene.turn.outcome;
    let note = || Sighting::new(Severity::Info, message.to_owned(), blame(outcome.category()));
    (outcome.status == status).then(note).into_iter().collect()
}
